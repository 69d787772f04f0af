"""Settings that reference the user's input files: elevation, masks and manual edits."""

from typing import Annotated, Literal

from msgspec import Meta

from ..fields import Section, define_field, define_file_path, define_mask_path, describe_choices, enable_when
from ..file_types import ELEVATION_SUFFIXES, RAW_SUFFIXES

NON_RAW_SUFFIXES = tuple(set(ELEVATION_SUFFIXES) - {*RAW_SUFFIXES, ".zip"})  # A directory may contain RAW tiles.
RAW_FILES_ONLY = enable_when(
    "for RAW files", lambda section: section.file and not section.file.lower().endswith(NON_RAW_SUFFIXES)
)
HeightEncoding = Literal["auto", "gray", "terrain_rgb", "terrarium"]
type HeightM = Annotated[float, Meta(ge=-20_000, le=65_535)]  # 0 to 65535 reads 16-bit levels as meters.


class HeightmapSettings(Section, frozen=True):
    file: Annotated[
        str,
        define_file_path(
            "Heightmap", "Elevation to start from: a GIS raster, an image, a RAW file, or a directory of tiles"
        ),
    ] = ""
    range_m: Annotated[
        tuple[HeightM, HeightM],
        define_field("Height Range", "Heights of black and white, for files that hold no meters", unit="m"),
    ] = (0.0, 300.0)
    scale: Annotated[
        float, define_field("Scale", "Resize a file that knows its own size, heights too", 0.001, 1000)
    ] = 1.0
    encoding: Annotated[
        HeightEncoding,
        define_field("Encoding", "How the channels of an image hold its heights"),
        describe_choices(
            auto="Recognize Terrain-RGB and Terrarium, and read any other image as gray",
            gray="The brightest channel is the height",
            terrain_rgb="Mapbox Terrain-RGB: steps of 0.1 m from -10,000 m",
            terrarium="Mapzen Terrarium: steps of 1/256 m from -32,768 m",
        ),
    ] = "auto"
    detect_sea: Annotated[
        bool,
        define_field(
            "Detect Sea", "In a georeferenced file, flood a sea floor or a plane at 0 m that touches the border"
        ),
    ] = True
    byte_order: Annotated[
        Literal["little", "big"],
        define_field("Byte Order", "Whether the low byte of a sample comes first (little) or last"),
        RAW_FILES_ONLY,
    ] = "little"
    raw_columns: Annotated[
        int, define_field("RAW Width", "Samples in a row. 0 is square", 0, 16_385), RAW_FILES_ONLY
    ] = 0


class MaskSettings(Section, frozen=True):
    land: Annotated[str, define_mask_path("Land Mask", "White is land, and black is ocean")] = ""
    mountains: Annotated[str, define_mask_path("Mountain Mask", "Gray is height; white reaches the full relief")] = ""
    lakes: Annotated[str, define_mask_path("Lake Mask", "Each white patch becomes a level lake")] = ""
    rivers: Annotated[str, define_mask_path("River Mask", "Each white stroke becomes a river toward its lower end")] = (
        ""
    )
    clearing: Annotated[str, define_mask_path("Exclusion Mask", "White removes trees, bushes and rocks")] = ""


class ManualEditSettings(Section, frozen=True):
    sculpt: Annotated[str, define_file_path("Sculpting", "A float image of the meters to add to the heights")] = ""
    instances: Annotated[str, define_file_path("Instances", "A JSON list of instances removed and placed by hand")] = ""
    frozen: Annotated[
        str, define_file_path("Frozen World", "A stored world (.npz) to edit in place of a generated one")
    ] = ""
