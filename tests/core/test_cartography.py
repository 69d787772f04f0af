"""The printed map: its content, its labels and its files."""

import io
import re
from dataclasses import replace
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest
import resvg_py
from helpers import synthetic_worlds
from helpers.synthetic_worlds import make_settlement, make_synthetic_world
from landwright.cli import main
from landwright.core import InputError
from landwright.core.cartography import write_map
from landwright.core.cartography.composition import compose_map
from landwright.core.cartography.sheet import MAP_SPAN
from landwright.core.cartography.svg import NAMESPACES, serialize_document
from landwright.core.cartography.typography import FONT_PATHS
from landwright.core.world import Instances, Lake
from PIL import Image

UNITS_PER_M = MAP_SPAN / synthetic_worlds.SIZE_M
SMALL_PRINT = {"map__size_mm": 50.8, "map__dpi": 100}


@pytest.fixture(scope="module")
def documents():
    return {
        style: compose_map(make_synthetic_world(map__style=style, map__grid=grid, map__grid_m=128))[0]
        for style, grid in (("parchment", "hex"), ("topographic", "square"))
    }


def find_layer(document, name):
    return document.find(f".//*[@id='{name}']")


def list_texts(element):
    return ["".join(text.itertext()) for text in element.iter() if text.tag.rpartition("}")[2] == "text"]


def parse_path(element):
    lines = element.get("d").replace("z", "").split("M")[1:]
    return [np.array(line.split(), float).reshape(-1, 2) for line in lines]


def test_both_styles_have_every_layer_and_the_same_names(documents):
    names_by_style = []
    for document in documents.values():
        for layer in ("relief", "waters", "forests", "roads", "settlements", "grid", "compass", "scale-bar", "legend"):
            assert len(find_layer(document, layer)) or find_layer(document, layer).get("d"), layer
        texts = list_texts(find_layer(document, "labels"))
        assert {"Westby", "Eastby", "210 m", "Forest"} <= set(texts)
        assert all(any(text.startswith(word) for text in texts) for word in ("Mount ", "Lake", "River ", "SEA OF"))
        names_by_style.append({text for text in texts if not text.isdigit()})
    assert names_by_style[0] == names_by_style[1]


def test_peak_scale_bar_and_grids_have_true_positions_and_lengths(documents):
    document = documents["parchment"]
    position = re.findall(r"[\d.]+", find_layer(document, "peaks")[0].get("transform"))[:2]
    assert np.array(position, float) / UNITS_PER_M == pytest.approx(synthetic_worlds.PEAK_POSITION_M, abs=3)
    *_, last_tick, unit = (scale_bar := find_layer(document, "scale-bar")).findall("text")
    bar_length = sum(float(part.get("width")) for part in scale_bar.findall("rect"))
    assert unit.text == "meters" and bar_length / UNITS_PER_M == pytest.approx(float(last_tick.text), rel=1e-3)
    hexagons, squares = (parse_path(find_layer(document, "grid")) for document in documents.values())
    assert (hexagons[1] - hexagons[0])[0] / UNITS_PER_M == pytest.approx((0, 128), abs=0.02)
    assert (squares[1] - squares[0])[0] / UNITS_PER_M == pytest.approx((128, 0), abs=0.02)


def test_new_peak_and_lake_rename_no_other_feature(documents):
    world = make_synthetic_world(map__style="topographic")
    z_m, x_m = np.indices(world.grid.shape) * world.grid.cell_m
    height_m = np.maximum(world.height_m, 300 - 3 * np.hypot(x_m - 96, z_m - 752)).astype(np.float32)
    lake = Lake(10.0, 1.1 * (world.lakes[0].outline - (800, 200)) + (380, 740), [])
    document, _ = compose_map(replace(world, height_m=height_m, lakes=[lake, *world.lakes]))
    previous, current = (
        {text for text in list_texts(find_layer(one, "labels")) if text.startswith(("Mount ", "Lake ", "River "))}
        for one in (documents["topographic"], document)
    )
    assert len(previous) == 3 and previous < current and len(current) == 5


def test_buildings_are_drawn_where_their_instances_are():
    world = make_synthetic_world(map__style="topographic")  # Its planned houses have no instances, as if deleted.
    quarter_turns = np.tile([0, 0.5**0.5, 0, 0.5**0.5], (2, 1))
    instances = Instances(np.arange(2), np.array([(300.0, 10, 700), (350, 10, 700)]), quarter_turns, np.full(2, 2.0))
    document, _ = compose_map(replace(world, assets=dict.fromkeys(("Barn", "Fence"), "building"), instances=instances))
    (footprint,) = parse_path(find_layer(document, "settlements").find("path"))
    assert footprint.mean(axis=0) / UNITS_PER_M == pytest.approx((300, 700), abs=0.02)
    assert np.ptp(footprint, axis=0) / UNITS_PER_M == pytest.approx((18, 28), abs=0.02)


def test_river_widens_downstream(documents):
    outlines = [ring for path in find_layer(documents["topographic"], "waters") for ring in parse_path(path)]
    outline = next(ring for ring in outlines if np.ptp(ring[:, 0]) < 50)
    widths = np.linalg.norm(outline - outline[::-1], axis=1)[: len(outline) // 2]
    assert (np.diff(widths) > -0.03).all() and widths[-1] > 8 * widths[10]


def test_rendered_labels_of_a_crowded_map_do_not_overlap():
    positions_m = np.random.default_rng(1).uniform((620, 480), (760, 580), (22, 2)).tolist()
    settlements = [make_settlement(f"Wÿj{'m' * (index % 9)} {index}", *xz) for index, xz in enumerate(positions_m)]
    document, notes = compose_map(replace(make_synthetic_world(map__style="topographic"), settlements=settlements))
    labels = find_layer(document, "labels")
    labeled_count = sum(text.startswith("Wÿj") for text in list_texts(labels))
    assert 10 < labeled_count < 22 and f"names of {22 - labeled_count} settlements" in notes[0]
    inked_pixels = []
    for text in labels.findall("text"):
        page = ElementTree.Element("svg", NAMESPACES | {"viewBox": "0 0 1100 1100", "font-family": "Alegreya"})
        page.extend([*labels.findall("path"), text])
        text.attrib.pop("stroke", None)
        options = {"width": 550, "font_files": list(map(str, FONT_PATHS.values())), "skip_system_fonts": True}
        image = Image.open(io.BytesIO(resvg_py.svg_to_bytes(serialize_document(page), **options)))
        inked_pixels.append(set(np.flatnonzero(np.asarray(image)[..., 3] > 64).tolist()))
    assert all(inked_pixels) and not any(first & second for first, second in combinations(inked_pixels, 2))


def test_names_stay_text_in_any_script(tmp_path):
    names = ['<b>"A" & B</b>', "東京", "القاهرة", "Київ"]
    settlements = [make_settlement(name, 100.0 + 250 * index, 700.0) for index, name in enumerate(names)]
    world = replace(make_synthetic_world(map__title="Line\x01break </svg>"), settlements=settlements)
    assert write_map(world, tmp_path / "map.svg") == []
    assert {*names, "Line break </svg>"} <= set(list_texts(ElementTree.parse(tmp_path / "map.svg").getroot()))


def test_png_has_the_print_size_and_shows_the_sea_in_the_south(tmp_path):
    write_map(make_synthetic_world(map__style="topographic", map__title="Κρήτη", **SMALL_PRINT), tmp_path / "map.PNG")
    with Image.open(tmp_path / "map.PNG") as image:
        assert image.height == 200 and image.info["dpi"] == pytest.approx((100, 100), abs=0.01)
        (_, land_green, land_blue), (sea_red, _, sea_blue) = image.getpixel((30, 85)), image.getpixel((60, 172))
    assert land_green > land_blue and sea_blue > sea_red + 30


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        ({"map__title": "A\U0003fff0"}, r"no installed font has U\+3FFF0"),
        ({"map__grid": "hex", "map__grid_m": 1}, "map.grid_m = 1"),
        ({"map__size_mm": 1200, "map__dpi": 600}, "map.dpi = 600"),
    ],
)
def test_failure_names_its_cause_and_keeps_the_existing_file(overrides, message, tmp_path):
    (path := tmp_path / "map.png").write_bytes(b"previous")
    with pytest.raises(InputError, match=message):
        write_map(make_synthetic_world(map__style="topographic", **overrides), path)
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"previous"


@pytest.mark.parametrize(("style", "water_m"), [("parchment", 1.0), ("topographic", np.nan)])
def test_featureless_world_has_a_map(style, water_m):
    world = make_synthetic_world(map__style=style)
    rasters = {"height_m": np.zeros_like(world.height_m), "water_m": np.full_like(world.height_m, water_m)}
    features = {"rivers": [], "lakes": [], "roads": [], "settlements": [], "instances": world.instances[np.s_[:0]]}
    document, notes = compose_map(replace(world, sea_level_m=1.0, **rasters, **features))
    assert notes == [] and find_layer(document, "compass") is not None and not len(find_layer(document, "peaks"))


@pytest.mark.parametrize(("option", "message"), [("--out=map.pdf", ".svg or .png"), ("--style=satellite", "map.style")])
def test_command_rejects_bad_option_before_generating(option, message, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["map", "--out=map.svg", option]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line and not any(tmp_path.iterdir())
