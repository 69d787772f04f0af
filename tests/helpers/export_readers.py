"""Readers of the generic export that share no code with the exporter."""

import csv
import json
from itertools import pairwise

import numpy as np
from PIL import Image


def read_directory_files(directory):
    """Return the bytes of every file under `directory`, keyed by relative POSIX path."""
    return {
        path.relative_to(directory).as_posix(): path.read_bytes() for path in directory.rglob("*") if path.is_file()
    }


def read_json(path):
    return json.loads(path.read_text("utf-8"))


def read_heights(directory):
    """Return the heightmap of a generic export as (raw uint16 values, heights in meters)."""
    metadata = read_json(directory / "height/Height.json")
    low_m, high_m = metadata["range_scaled"]
    raw = np.fromfile(directory / "height/Height_full.r16", "<u2").reshape(metadata["source_size"][::-1])
    return raw, low_m + raw / 65535 * (high_m - low_m)


def stitch_tiles(directory, stem):
    """Join the tiles of the map `stem`, asserting that adjacent tiles have identical edge samples."""
    column_count, row_count = read_json(directory / "height/Height.json")["tiles"]
    rows = []
    for tile_y in range(row_count):
        tiles = [
            np.asarray(Image.open(directory / f"{stem}_x{tile_x}_y{tile_y}.png")) for tile_x in range(column_count)
        ]
        assert all((west[:, -1] == east[:, 0]).all() for west, east in pairwise(tiles))
        rows.append(np.hstack([tiles[0]] + [tile[:, 1:] for tile in tiles[1:]]))
    assert all((north[-1] == south[0]).all() for north, south in pairwise(rows))
    return np.vstack([rows[0]] + [row[1:] for row in rows[1:]])


def read_instances(directory):
    """Return the asset names and the 13 numeric columns of a generic export's instance tables."""
    rows = []
    for entry in read_json(directory / "instances/Instances_index.json")["files"]:
        with (directory / "instances" / entry["file"]).open(encoding="utf-8", newline="") as file:
            rows += list(csv.reader(file))[1:]
    return np.array([row[0] for row in rows], str), np.array([row[1:] for row in rows], float).reshape(-1, 13)
