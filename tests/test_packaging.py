"""Consistency of the manifest, the pinned wheels and the generated settings page with the source."""

import runpy
import tomllib

from helpers.processes import REPOSITORY_ROOT
from landwright.core.version import VERSION


def test_manifest_and_wheels_match_project_metadata():
    assert tomllib.loads((REPOSITORY_ROOT / "blender_manifest.toml").read_text())["version"] == VERSION
    project = tomllib.loads((REPOSITORY_ROOT / "pyproject.toml").read_text())
    bundled_with_blender = {"bpy", "numpy", "openimageio"}
    unused_in_blender = {"numcodecs", "zarr"}
    required = {line.split(">")[0] for line in project["project"]["dependencies"]}
    required -= bundled_with_blender | unused_in_blender
    pinned = {line.split("==")[0] for line in (REPOSITORY_ROOT / "scripts/wheels.txt").read_text().splitlines()[1:]}
    assert pinned == required | {"attrs", "certifi", "click", "llvmlite", "pyparsing"}  # Indirect dependencies.


def test_package_patterns_include_every_module_and_data_file():
    packaged = set(runpy.run_path(str(REPOSITORY_ROOT / "scripts/build_extension.py"))["list_package_files"]())
    packages = [path.parent for path in REPOSITORY_ROOT.glob("*/__init__.py")]
    files = {path for package in packages for path in package.rglob("*.*") if "__pycache__" not in path.parts}
    assert packaged == files | {REPOSITORY_ROOT / "__init__.py", REPOSITORY_ROOT / "cli.py"}


def test_settings_documentation_is_up_to_date():
    script_globals = runpy.run_path(str(REPOSITORY_ROOT / "scripts/generate_settings_docs.py"))
    assert script_globals["PAGE_PATH"].read_text("utf-8") == script_globals["render_page"]()
