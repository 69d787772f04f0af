"""The file name suffixes that a recipe may refer to, and those of the printed map."""

TIFF_SUFFIXES = (".tif", ".tiff")
IMAGE_SUFFIXES = (".png", *TIFF_SUFFIXES, ".exr", ".jpg", ".jpeg", ".tga", ".webp")
RAW_SUFFIXES = (".r16", ".raw", ".r32")
ESRI_BINARY_SUFFIXES = (".bil", ".flt")
DTED_SUFFIXES = (".dt0", ".dt1", ".dt2")
# Formats that can state their location without a sidecar file.
GIS_SUFFIXES = (*TIFF_SUFFIXES, *ESRI_BINARY_SUFFIXES, *DTED_SUFFIXES, ".asc", ".xyz", ".hgt")
ELEVATION_SUFFIXES = tuple(dict.fromkeys((*IMAGE_SUFFIXES, *RAW_SUFFIXES, ".npy", *GIS_SUFFIXES, ".zip")))

# By the raster's suffix, in order of precedence.
WORLD_FILE_SUFFIXES = {
    **dict.fromkeys(TIFF_SUFFIXES, (".tfw", ".tifw", ".tiffw", ".wld")),
    **dict.fromkeys((".jpg", ".jpeg"), (".jgw", ".jpgw", ".jpegw", ".wld")),
    ".png": (".pgw", ".pngw", ".wld"),
    ".bil": (".blw", ".bilw", ".wld"),
}
SIDECAR_SUFFIXES = (
    *(".prj", ".hdr", ".aux.xml", ".msk"),
    *(suffix for suffixes in WORLD_FILE_SUFFIXES.values() for suffix in suffixes),
)
EMBEDDABLE_SUFFIXES = (*ELEVATION_SUFFIXES, *SIDECAR_SUFFIXES, ".json")
MAP_SUFFIXES = (".svg", ".png")

# In the import summary of a file whose values `heightmap.range_m` scales.
NORMALIZED_HEIGHTS_TEXT = "with black (0) at"
