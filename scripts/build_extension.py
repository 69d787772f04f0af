"""Build the Blender extension with its wheels: dist/landwright-<version>-<platform>[-py314].zip."""

import argparse
import importlib.util
import platform
import shutil
import subprocess
import sys
import tempfile
import tomllib
from pathlib import Path

import tomli_w

ROOT = Path(__file__).resolve().parents[1]
# The Python version of a Blender build, and its zip's suffix. Official builds run 3.13, and distribution builds 3.14.
PYTHON_SUFFIXES = {"3.13": "", "3.14": "-py314"}
# Blender's name for each platform, and the wheel tags that run wherever Blender does.
WHEEL_TAGS = {
    "linux-x64": ["manylinux_2_28_x86_64", "manylinux_2_27_x86_64", "manylinux2014_x86_64"],
    "windows-x64": ["win_amd64"],
    "macos-arm64": ["macosx_15_0_arm64"],  # rasterio's wheels need macOS 15.
}
HOST_PLATFORMS = {
    ("Linux", "x86_64"): "linux-x64",
    ("Windows", "AMD64"): "windows-x64",
    ("Darwin", "arm64"): "macos-arm64",
}


def run_extension_command(*arguments: str | Path) -> None:
    """Run Blender's `extension` command, which the bpy wheel contains as a script."""
    spec = importlib.util.find_spec("bpy")
    assert spec and spec.origin, "Run this with `uv run`, which installs bpy."
    script = next(Path(spec.origin).parent.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))
    subprocess.run([sys.executable, script, *arguments], check=True)


def list_package_files() -> list[Path]:
    """Return the files of the Python package, from the patterns in pyproject.toml."""
    setuptools = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]
    return [path for pattern in ("*.py", *setuptools["package-data"]["landwright"]) for path in ROOT.glob(pattern)]


def download_wheels(platform_name: str, python_version: str, wheel_directory: Path) -> None:
    options = ["--quiet", "--no-deps", "--only-binary=:all:", f"--python-version={python_version}"]
    options += [f"--platform={tag}" for tag in WHEEL_TAGS[platform_name]]
    options += ["--requirement", str(ROOT / "scripts/wheels.txt"), "--dest", str(wheel_directory)]
    subprocess.run([sys.executable, "-m", "pip", "download", *options], check=True)


def build_archive(platform_name: str, python_version: str, output_directory: Path) -> Path:
    with tempfile.TemporaryDirectory() as temporary_directory:
        source_directory = Path(temporary_directory)
        for path in (*list_package_files(), ROOT / "LICENSE"):
            destination = source_directory / path.relative_to(ROOT)
            destination.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(path, destination)
        download_wheels(platform_name, python_version, source_directory / "wheels")
        wheels = sorted(f"./wheels/{wheel.name}" for wheel in (source_directory / "wheels").iterdir())
        manifest = tomllib.loads((ROOT / "blender_manifest.toml").read_text("utf-8"))
        manifest |= {"platforms": [platform_name], "wheels": wheels}
        (source_directory / "blender_manifest.toml").write_text(tomli_w.dumps(manifest), "utf-8")
        output_directory.mkdir(parents=True, exist_ok=True)
        name = f"landwright-{manifest['version']}-{platform_name}{PYTHON_SUFFIXES[python_version]}.zip"
        run_extension_command("build", "--source-dir", source_directory, "--output-filepath", output_directory / name)
    run_extension_command("validate", output_directory / name)
    return output_directory / name


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    host = HOST_PLATFORMS.get((platform.system(), platform.machine()))
    parser.add_argument("--platform", choices=[*WHEEL_TAGS, "all"], default=host, required=host is None)
    parser.add_argument("--python", choices=PYTHON_SUFFIXES, default="3.13", help="3.14 for distribution builds")
    parser.add_argument("--out", type=Path, default=ROOT / "dist", help="the output directory")
    arguments = parser.parse_args()
    for platform_name in WHEEL_TAGS if arguments.platform == "all" else [arguments.platform]:
        print(build_archive(platform_name, arguments.python, arguments.out.resolve()))


if __name__ == "__main__":
    main()
