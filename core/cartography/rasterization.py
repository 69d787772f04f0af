"""Rasterize the SVG document with resvg."""

import io
import unicodedata
from xml.etree.ElementTree import Element

import numpy as np
import resvg_py
from PIL import Image
from PIL.PngImagePlugin import PngImageFile

from ..errors import InputError
from .svg import NAMESPACES, add_element, decode_image, encode_image, serialize_document
from .typography import FONT_FAMILY, FONT_PATHS, UNASSIGNED_CHARACTER, has_glyph

MM_PER_INCH = 25.4
MAX_SIDE_PX = 15_000  # A0 at 300 dpi has 14,043.
PROBE_CELL_PX = 48


def _render_document(document: Element, dpi: float, use_system_fonts: bool) -> Image.Image:
    content = resvg_py.svg_to_bytes(
        serialize_document(document),
        dpi=dpi,
        font_files=list(map(str, FONT_PATHS.values())),
        image_rendering="optimize_speed",
        skip_system_fonts=not use_system_fonts,
    )
    # Unlike `Image.open`, the plugin does not treat a poster's pixel count as a decompression bomb.
    return PngImageFile(io.BytesIO(content))


def _resample_relief(document: Element, pixels_per_unit: float) -> None:
    """Resample the relief image to the output's pixels. Pillow does that many times faster than resvg."""
    for element in document.findall(".//g[@id='relief']/image"):
        size_px = [round(float(element.attrib[name]) * pixels_per_unit) + 1 for name in ("width", "height")]
        image = decode_image(element.attrib["xlink:href"]).resize((size_px[0], size_px[1]), Image.Resampling.BICUBIC)
        element.set("xlink:href", encode_image(image))


def _find_unsupported_characters(characters: list[str]) -> set[str]:
    """Return those of `characters` that no installed font has: they render as the placeholder box."""
    cells = [UNASSIGNED_CHARACTER, *characters]
    document = Element("svg", NAMESPACES, width=str(PROBE_CELL_PX), height=str(PROBE_CELL_PX * len(cells)))
    for index, character in enumerate(cells):
        y = PROBE_CELL_PX * index + 32
        add_element(document, "text", x=12, y=y, font_size=20, font_family=FONT_FAMILY).text = character
    placeholder, *glyphs = np.asarray(_render_document(document, 96.0, True), int).reshape(len(cells), -1)
    return {
        character for character, glyph in zip(characters, glyphs, strict=True) if np.abs(glyph - placeholder).max() < 32
    }


def rasterize_map(document: Element, dpi: int) -> bytes:
    """Return a PNG of the document's print size. This modifies `document`.

    Raises InputError if the PNG would be too large, or no font can draw a name.
    """
    size_mm = max(float(document.attrib[name].removesuffix("mm")) for name in ("width", "height"))
    if size_mm / MM_PER_INCH * dpi > MAX_SIDE_PX:
        raise InputError(
            f"map.size_mm = {size_mm:g} at map.dpi = {dpi} exceeds {MAX_SIDE_PX} pixels. Lower either, or write an SVG."
        )
    texts = ["".join(element.itertext()) for element in document.iter("text")]
    foreign_characters = sorted(
        character
        for character in set("".join(texts))
        if not has_glyph(character) and unicodedata.category(character) != "Cf"  # Format characters are invisible.
    )
    if foreign_characters and (unsupported := _find_unsupported_characters(foreign_characters)):
        text = next(text for text in texts if unsupported & set(text))
        code_point = next(ord(character) for character in text if character in unsupported)
        raise InputError(
            f"Cannot draw {text!r} in a PNG: no installed font has U+{code_point:04X}. "
            "Install a font for that script, or write an SVG, which keeps names as text."
        )
    pixels_per_unit = size_mm / MM_PER_INCH * dpi / max(map(float, document.attrib["viewBox"].split()))
    _resample_relief(document, pixels_per_unit)
    file = io.BytesIO()
    image = _render_document(document, dpi, use_system_fonts=bool(foreign_characters))
    image.convert("RGB").save(file, "PNG", dpi=(dpi, dpi), compress_level=3)
    return file.getvalue()
