"""Tests that the caches of an extension installed on Windows fit in MAX_PATH."""

import sys
import sysconfig
from pathlib import Path, PureWindowsPath

import landwright
import platformdirs
import platformdirs.windows
import pytest
from landwright.core.numerics import cache_paths, jit
from numba.core.dispatcher import Dispatcher

MAX_PATH = 260  # Includes the terminating null character.
APP_DATA = PureWindowsPath(r"C:\Users\alexander\AppData")
EXTENSIONS = APP_DATA / r"Roaming\Blender Foundation\Blender\5.2\extensions"


@pytest.fixture
def cache_directory(monkeypatch, world):
    """The cache directory on Windows. `world` is requested so that the generator's modules are imported."""
    monkeypatch.setattr(platformdirs, "PlatformDirs", platformdirs.windows.Windows)
    monkeypatch.setattr(platformdirs.windows, "get_win_folder", lambda _: str(APP_DATA / "Local"))
    directory = PureWindowsPath(cache_paths.get_cache_directory())
    assert directory.is_relative_to(APP_DATA)
    return directory


def test_bytecode_paths_fit_in_max_path(cache_directory):
    package_root, site_packages = Path(landwright.__file__).parent, Path(sysconfig.get_path("purelib"))
    sources = [
        EXTENSIONS / "blender_org/landwright" / path.relative_to(package_root)
        for path in (package_root / "core").rglob("*.py")
    ]
    for module in list(sys.modules.values()):
        path = Path(getattr(module, "__dict__", {}).get("__file__") or "")
        if path.suffix == ".py" and path.is_relative_to(site_packages) and "bpy" not in path.parts:
            sources.append(EXTENSIONS / ".local/lib/python3.13/site-packages" / path.relative_to(site_packages))
    assert any("numba" in source.parts for source in sources)
    # Python mirrors the source's path without its drive, and first writes a file whose name ends in an object's id.
    prefix = cache_directory / cache_paths.BYTECODE_DIRECTORY_NAME
    paths = [f"{prefix.joinpath(*source.parts[1:]).with_suffix('')}.cpython-313.pyc.{2**47}" for source in sources]
    assert len(max(paths, key=len)) < MAX_PATH


def test_kernel_cache_paths_fit_in_max_path(cache_directory):
    modules = [module for name, module in list(sys.modules.items()) if name.startswith("landwright.core.")]
    kernels = [value for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)]
    paths = [
        # numba first writes a file whose name ends in 16 random digits.
        f"{cache_directory / Path(cache.cache_path).relative_to(jit.CACHE_DIRECTORY.parent)}"
        f"\\{cache._impl.filename_base}.99.nbc.tmp.{'0' * 16}"
        for kernel in kernels
        if (cache := kernel._cache).cache_path
    ]
    assert len(max(paths, key=len)) < MAX_PATH
