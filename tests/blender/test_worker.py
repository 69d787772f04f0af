"""Isolation of the worker process, and recovery from its failures."""

import shutil
import sys
import sysconfig
from pathlib import Path

import pytest
from helpers.processes import REPOSITORY_ROOT, run_python
from helpers.recipes import make_small_recipe
from landwright.core import LandwrightError
from landwright.core.numerics.jit import CACHE_DIRECTORY
from landwright.core.worker.client import WorkerClient
from landwright.core.worker.worker_backend import WorkerBackend


def generate_in_worker(worker):
    return WorkerBackend(worker).generate_world(make_small_recipe(samples=33))


@pytest.mark.blender
@pytest.mark.slow
def test_numba_and_scipy_are_not_imported_in_blender_process():
    code = """
import sys, bpy, landwright
landwright.register()
bpy.context.scene.landwright.grid.samples = 33
print(bpy.ops.landwright.generate(), "numba" in sys.modules or "scipy" in sys.modules)
landwright.unregister()"""
    assert "{'FINISHED'} False" in run_python(code).stdout


@pytest.mark.slow
def test_worker_ignores_broken_user_site_and_writes_only_to_cache_directory(world, tmp_path, monkeypatch):
    def list_package_files():
        return {path for path in (REPOSITORY_ROOT / "core").rglob("*.*") if path.suffix != ".pyc"}

    site_directory = Path(
        sysconfig.get_path("purelib", sysconfig.get_preferred_scheme("user"), {"userbase": str(tmp_path)})
    )
    site_directory.mkdir(parents=True)
    (site_directory / "numpy.py").write_text("raise ImportError")
    monkeypatch.setenv("PYTHONUSERBASE", str(tmp_path))
    monkeypatch.setenv("PYTHONPATH", str(site_directory))
    # The `world` fixture has compiled the kernels. Reuse all but one, which the worker must compile and cache.
    kernel_pattern = "*_propagate_front*"
    shutil.copytree(
        CACHE_DIRECTORY, tmp_path / "cache" / CACHE_DIRECTORY.name, ignore=shutil.ignore_patterns(kernel_pattern)
    )
    initial_files, worker = list_package_files(), WorkerClient(["-I"], str(tmp_path / "cache"))
    assert generate_in_worker(worker).height_m.shape == (33, 33)
    worker.stop_process()
    assert any((tmp_path / "cache").rglob(f"{kernel_pattern}.nbc")) and any((tmp_path / "cache").rglob("graph*.pyc"))
    assert list_package_files() == initial_files


@pytest.mark.parametrize(
    ("faulty_source", "expected_message"), [("import os; os.abort()", "status"), ("import llvm_gone", "llvm_gone")]
)
@pytest.mark.slow
def test_worker_failure_is_reported_and_next_job_succeeds(faulty_source, expected_message, tmp_path, monkeypatch):
    (tmp_path / "numba.py").write_text(faulty_source)
    worker = WorkerClient(["-I"])
    with monkeypatch.context() as patch:
        patch.setattr(sys, "path", [str(tmp_path), *sys.path])
        with pytest.raises(LandwrightError, match=expected_message):
            generate_in_worker(worker)
    worker.start_job(make_small_recipe(samples=4097))
    worker.cancel_job()
    assert generate_in_worker(worker).height_m.shape == (33, 33)
    worker.stop_process()
