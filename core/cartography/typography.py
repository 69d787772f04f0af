"""The bundled typeface: measuring text, and setting it as SVG."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from xml.etree.ElementTree import Element

from PIL import ImageFont

from .svg import add_element, encode_data_uri

FONT_FAMILY = "Alegreya"
FONT_PATHS = {
    "normal": Path(__file__).parent / "fonts/Alegreya-Medium.ttf",
    "italic": Path(__file__).parent / "fonts/Alegreya-MediumItalic.ttf",
}
UNASSIGNED_CHARACTER = "\U0003fffd"  # No font has a glyph for it.
MEASURING_SIZE_PX = 100
FALLBACK_ADVANCE_EM = 1.1  # Reserved for a character that another font must supply.
BASELINE_OFFSET_EM, LINE_HEIGHT_EM = 0.3, 1.2  # From the middle of a line to its baseline; the height reserved for it.
# XML cannot represent these, even as character references.
INVALID_CHARACTERS = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


@dataclass(frozen=True)
class TextStyle:
    size: float
    color: str
    slant: str = "normal"
    tracking_em: float = 0.0
    halo: str | None = None


@cache
def _load_font(slant: str) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(FONT_PATHS[slant], MEASURING_SIZE_PX)


@cache
def has_glyph(character: str) -> bool:
    """Return whether the bundled typeface has `character`."""
    font = _load_font("normal")
    return bytes(font.getmask(character)) != bytes(font.getmask(UNASSIGNED_CHARACTER))


def _clean_text(text: str) -> str:
    return " ".join(INVALID_CHARACTERS.sub(" ", text).split())


def measure_text(text: str, style: TextStyle) -> float:
    """Return the width of `text`. It is an upper estimate if the bundled typeface lacks a character."""
    text = _clean_text(text)
    covered = "".join(filter(has_glyph, text))
    width_em = _load_font(style.slant).getlength(covered) / MEASURING_SIZE_PX
    width_em += FALLBACK_ADVANCE_EM * (len(text) - len(covered)) + style.tracking_em * max(len(text) - 1, 0)
    return width_em * style.size


def add_font_faces(definitions: Element) -> None:
    add_element(definitions, "style").text = "".join(
        f"@font-face{{font-family:{FONT_FAMILY};font-style:{slant};font-weight:500;"
        f"src:url({encode_data_uri('font/ttf', path.read_bytes())})}}"
        for slant, path in FONT_PATHS.items()
    )


def _add_text_element(parent: Element, text: str, style: TextStyle, **attributes: object) -> Element:
    if style.halo:
        halo_width = min(0.28 * style.size, 3.2)
        attributes |= {
            "stroke": style.halo,
            "stroke_width": halo_width,
            "stroke_opacity": 0.85,
            "paint_order": "stroke",
        }
    # Tracking would disconnect the letters of a joined script.
    tracking = style.tracking_em * style.size if all(map(has_glyph, text)) else 0.0
    attributes |= {"font_size": style.size, "font_style": style.slant, "letter_spacing": tracking or None}
    return add_element(parent, "text", fill=style.color, text_anchor="middle", **attributes)


def add_text(parent: Element, text: str, style: TextStyle, x: float, y: float, angle_deg: float = 0.0) -> None:
    """Set `text` centered on `x` and `y`."""
    text = _clean_text(text)
    # A viewer that ignores the embedded fonts must not make the text wider than was measured.
    length = measure_text(text, style) if all(map(has_glyph, text)) else None
    transform = f"translate({x:.2f} {y:.2f})" + (f" rotate({angle_deg:.1f})" if angle_deg else "")
    baseline = BASELINE_OFFSET_EM * style.size
    _add_text_element(parent, text, style, y=baseline, transform=transform, textLength=length).text = text


def add_curved_text(parent: Element, text: str, style: TextStyle, baseline_data: str) -> None:
    """Set `text` centered on the path `baseline_data`."""
    identifier = f"baseline-{len(parent)}"
    add_element(parent, "path", id=identifier, d=baseline_data, fill="none")
    element = _add_text_element(parent, text, style)
    add_element(element, "textPath", href=f"#{identifier}", startOffset="50%").text = _clean_text(text)
