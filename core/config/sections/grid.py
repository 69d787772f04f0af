"""Grid settings: the extent and resolution of the heightfield and its meshes."""

from typing import Annotated

from ..fields import Section, define_field
from ..limits import MAX_SAMPLES


class GridSettings(Section, frozen=True):
    size_m: Annotated[
        float,
        define_field("Size", "Extent from west to east: 64 m or more, except with an elevation file", 4, 200_000, "m"),
    ] = 2048.0
    samples: Annotated[
        int,
        define_field(
            "Resolution",
            "Height samples from west to east, 33 or more; in Blender, up to 8193. 0 takes those of the elevation file",
            0,
            MAX_SAMPLES,
        ),
    ] = 1025
    aspect: Annotated[
        float,
        define_field(
            "Aspect Ratio",
            "North-south extent over west-east extent. Cells stay square. An elevation file sets it",
            0.125,
            8,
        ),
    ] = 1.0
    snap_aspect: Annotated[
        bool,
        define_field("Snap Aspect", "Round the aspect to 64ths, so that 65, 129, 193 ... samples have the same extent"),
    ] = True
    exact_aspect: Annotated[
        bool,
        define_field(
            "Exact Aspect",
            "Keep the north-south extent within a cell, even if fewer tile counts divide it. An elevation file sets it",
        ),
    ] = False
    mesh_step: Annotated[
        int, define_field("Mesh Step", "Samples between the vertices of meshes. Heightmaps keep every sample", 1, 512)
    ] = 2
    max_vertices: Annotated[
        int,
        define_field("Max Vertices", "The mesh step is raised until the terrain's mesh has no more", 1000, 70_000_000),
    ] = 1_100_000
