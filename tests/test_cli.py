"""The command-line interface, and the determinism of the default world."""

import hashlib
import json
import tomllib

import numpy as np
import pytest
from helpers.export_readers import read_directory_files
from helpers.processes import run_landwright, run_python
from helpers.recipes import make_small_recipe
from landwright.cli import main
from landwright.core import Recipe
from PIL import Image

# Identical on every supported Python version. Update it only when the generator's output changes on purpose.
DEFAULT_WORLD_CHECKSUM = "fbd0fceaee4b6613"


def compute_checksum(directory):
    files = sorted(
        item for item in read_directory_files(directory).items() if item[0].endswith((".r16", ".csv", "Water.json"))
    )
    return hashlib.sha256(b"".join(content for _, content in files)).hexdigest()[:16]


@pytest.fixture
def recipe_file(tmp_path):
    (tmp_path / "r.toml").write_text(make_small_recipe(samples=65).to_toml(), "utf-8")
    return tmp_path / "r.toml"


@pytest.mark.slow
def test_default_world_matches_pinned_checksum(tmp_path):
    result = run_landwright("generate", "--out", tmp_path, "--json")
    summary = json.loads(result.stdout)
    assert summary["instances"] == {"tree": 15_000, "bush": 8000, "rock": 2500}
    assert {"erode", "scatter", "export"} <= summary["stages_s"].keys()
    assert compute_checksum(tmp_path) == DEFAULT_WORLD_CHECKSUM


@pytest.mark.slow
def test_single_thread_on_generic_cpu_matches_checksum_and_reports_compilation(tmp_path):
    code = "from landwright.cli import run; run()"
    result = run_python(
        code,
        "generate",
        "--out",
        tmp_path / "w",
        PYTHON_CPU_COUNT="1",
        NUMBA_CPU_NAME="generic",
        NUMBA_CACHE_DIR=str(tmp_path / "c"),
    )
    assert "Compiling" in result.stderr
    assert compute_checksum(tmp_path / "w") == DEFAULT_WORLD_CHECKSUM


def test_later_recipe_sources_override_earlier_ones(tmp_path, capsys):
    (tmp_path / "r.toml").write_text("version = 2\nseed = 3\n[cover]\nforest = 0.1\nmoisture = 0.2")
    arguments = ["--preset", "hills", "--seed", "9", "--set", "cover.forest=0.9", "--set", "shape.basis=perlin"]
    assert main(["recipe", str(tmp_path / "r.toml"), *arguments]) == 0
    expected = Recipe.preset("hills").changed(
        {"seed": 9, "cover.forest": 0.9, "cover.moisture": 0.2, "shape.basis": "perlin"}
    )
    assert Recipe().changed(tomllib.loads(capsys.readouterr().out)) == expected


@pytest.mark.parametrize(
    ("arguments", "expected_message"),
    [
        ("generate --out w --set grid.sample=3", "Did you mean grid.samples"),
        ("generate --out w --set export.tiles=3", "nearest valid value is 2"),
        ("generate --out w --set seed", "KEY=VALUE"),
        ("generate --out w --preset alpin", "Did you mean alpine"),
        ("generate --out w --target generik", "Did you mean generic"),
        ("generate missing.toml --out w", "Cannot read missing.toml"),
        ("generate --out file/w", "Cannot write to file"),
        ("generate", "--out"),
        ("render --out p.png --size big", "WxH"),
        ("blend --out file", "ends in .blend"),
    ],
)
def test_invalid_input_prints_one_error_line_and_exits_with_status_2(
    arguments, expected_message, tmp_path, monkeypatch, capsys
):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "file").touch()
    assert main(arguments.split()) == 2
    stdout, stderr = capsys.readouterr()
    assert expected_message in stderr and stderr.count("\n") == 1 and not stdout
    assert list(read_directory_files(tmp_path)) == ["file"]


@pytest.mark.blender
@pytest.mark.slow
def test_export_of_blend_file_matches_generate_output(recipe_file, tmp_path):
    assert run_landwright("blend", recipe_file, "--out", tmp_path / "w.blend").returncode == 0
    assert json.loads(run_landwright("export", tmp_path / "w.blend", "--out", tmp_path / "a", "--json").stdout)["files"]
    assert main(["generate", str(recipe_file), "--out", str(tmp_path / "b")]) == 0
    assert read_directory_files(tmp_path / "a") == read_directory_files(tmp_path / "b")


@pytest.mark.blender
@pytest.mark.render
@pytest.mark.parametrize("engine", ["cycles", pytest.param("eevee", marks=pytest.mark.extended)])
def test_render_shows_green_terrain_and_blue_sky(engine, tmp_path):
    (tmp_path / "r.toml").write_text(
        make_small_recipe(samples=65, look__haze=0.3, scatter__trees__count=40).to_toml(), "utf-8"
    )
    options = ["--engine", engine, "--size", "64x36", "--samples", "1"]
    result = run_landwright("render", tmp_path / "r.toml", "--out", tmp_path / "p.png", *options)
    assert result.returncode == 0, result.stderr
    image = Image.open(tmp_path / "p.png").convert("RGB")
    sky_rgb, terrain_rgb = (image.resize((1, 6), Image.Resampling.BOX).getpixel((0, row)) for row in (0, 4))
    assert image.size == (64, 36) and sky_rgb[2] > sky_rgb[0] + 10 and terrain_rgb[1] > terrain_rgb[2] + 5


def test_seeds_command_writes_contact_sheet(tmp_path):
    assert main(["seeds", "--count", "2", "--set", "grid.aspect=0.5", "--out", str(tmp_path / "s.png")]) == 0
    left, right = np.split(np.asarray(Image.open(tmp_path / "s.png")), 2, axis=1)
    assert left.shape == (133, 261, 3) and (left != right).mean() > 0.5
