"""Runs the documentation's commands, recipes and scripts on small worlds, and checks its links."""

import re
import shlex
import shutil
import subprocess

import pytest
from helpers.processes import REPOSITORY_ROOT, run_landwright, run_python
from helpers.recipes import SMALL_SCATTER_COUNTS, make_small_recipe
from landwright.cli import main
from landwright.core.config.recipe import PRESET_DIRECTORY, list_presets
from landwright.core.exporters.formats.tiff import encode_float_tiff

PAGES = [REPOSITORY_ROOT / "README.md", *sorted((REPOSITORY_ROOT / "docs").glob("*.md"))]


def find_code_blocks(language):
    """Return a `pytest.param` with the text of each fenced code block in `language`."""
    pattern = re.compile(rf"^```{language}\n(.*?)^```", re.DOTALL | re.MULTILINE)
    return [
        pytest.param(text, id=f"{page.stem}-{index}")
        for page in PAGES
        for index, text in enumerate(pattern.findall(page.read_text("utf-8")))
    ]


COMMANDS = [
    shlex.split(line, comments=True)
    for block in find_code_blocks("sh")
    for line in re.findall(r"^(?:uv run )?landwright (.*)", block.values[0], re.MULTILINE)
]
COMMAND_MARKS = {"render": (pytest.mark.blender, pytest.mark.render), "blend": (pytest.mark.blender,)}


@pytest.mark.parametrize(
    "arguments", [pytest.param(command, marks=COMMAND_MARKS.get(command[0], ())) for command in COMMANDS], ids=" ".join
)
def test_documented_command_writes_its_output_path(arguments, world, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "valley.tif").write_bytes(encode_float_tiff(world.height_m[::4, ::4], 32.0))
    size_overrides = [f"--set={key}={value}" for key, value in (SMALL_SCATTER_COUNTS | {"grid.samples": 65}).items()]
    if arguments[0] in ("render", "blend"):  # These replace the open .blend file, so they run in a subprocess.
        size_overrides += ["--set=picture.width=32", "--set=picture.height=18", "--set=picture.samples=1"]
        assert run_landwright(*arguments, *size_overrides).returncode == 0
    else:
        assert main([*arguments, *size_overrides]) == 0
    assert (tmp_path / arguments[arguments.index("--out") + 1]).exists()


@pytest.mark.parametrize("text", find_code_blocks("toml"))
def test_documented_recipe_differs_from_base_recipe(text, tmp_path, pipeline):
    (tmp_path / "r.toml").write_text(text, "utf-8")
    recipe = make_small_recipe(samples=65).with_toml_file(tmp_path / "r.toml")
    assert pipeline.run(recipe).recipe != make_small_recipe(samples=65)


@pytest.mark.parametrize("text", find_code_blocks("python"))
@pytest.mark.slow
def test_documented_script_exports_or_sets_model_override(text, blender, tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    if "My Spruce" in text:
        request.getfixturevalue("fine_scene")
        blender.data.objects.new("My Spruce", blender.data.meshes.new("Spruce"))
    exec(text, {"bpy": blender, "scene": blender.context.scene})
    overrides = blender.context.scene.landwright_models
    output_paths = [*tmp_path.glob("*/Files.json"), *tmp_path.glob("*.npy")]
    assert output_paths or any(override.object for override in overrides)


@pytest.mark.parametrize("patch", find_code_blocks("diff"))
def test_documented_patch_adds_pipeline_stage(patch, tmp_path):
    shutil.copytree(REPOSITORY_ROOT / "core", tmp_path / "landwright/core")
    subprocess.run(["git", "apply", "--unidiff-zero"], input=patch.encode(), cwd=tmp_path / "landwright", check=True)
    code = """
import importlib.util, sys

class PatchedModuleFinder:
    def find_spec(self, name, *_):
        if (path := name.replace(".", "/") + ".py") in sys.argv[2:]:
            return importlib.util.spec_from_file_location(name, f"{sys.argv[1]}/{path}")

sys.meta_path.insert(0, PatchedModuleFinder())
from landwright.core import Recipe
from landwright.core.pipeline.graph import Pipeline
pipeline = Pipeline()
baseline, frosted = (pipeline.run(Recipe().changed({"grid.samples": 33, "colors.frost": n})) for n in (0, 1))
print(frosted.color.mean() > baseline.color.mean() + 0.02, "frost" in frosted.stages_s)"""
    # Only the patched modules load from the copy, because numba caches kernels by the path of their file.
    result = run_python(code, tmp_path, *(f"landwright/{path}" for path in re.findall(r"(?m)^\+{3} b/(.*)", patch)))
    assert result.stdout == "True True\n", result.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_link_targets_and_anchors_exist(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        assert (target := page.parent / path if path else page).exists()
        if anchor:
            assert f"# {anchor.replace('-', ' ')}\n" in target.read_text("utf-8").lower()


def test_every_preset_has_a_thumbnail():
    assert {path.stem for path in PRESET_DIRECTORY.glob("*.jpg")} == set(list_presets())
