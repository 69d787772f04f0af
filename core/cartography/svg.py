"""SVG elements, path data and embedded images. ElementTree escapes all text and attribute values."""

import base64
import io
from collections.abc import Iterable
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from ..numerics.array_types import IntArray

NAMESPACES = {"xmlns": "http://www.w3.org/2000/svg", "xmlns:xlink": "http://www.w3.org/1999/xlink"}


def add_element(parent: Element, tag: str, **attributes: object) -> Element:
    """Append an element. Underscores in attribute names become hyphens, and attributes that are None are omitted."""
    return SubElement(
        parent,
        tag,
        {
            "xlink:href" if name == "href" else name.replace("_", "-"): (
                f"{round(value, 2):g}" if isinstance(value, float | np.floating) else str(value)
            )
            for name, value in attributes.items()
            if value is not None
        },
    )


def format_path(lines: Iterable[ArrayLike], is_closed: bool = False) -> str:
    """Return the path data of polylines, each an array of rows of x and y."""
    ending = "z" if is_closed else ""
    coordinates = (np.asarray(line, float).round(2).ravel().tolist() for line in lines)
    return "".join(f"M{' '.join(map(str, values))}{ending}" for values in coordinates if values)


def add_lines(parent: Element, lines: Iterable[ArrayLike], color: str, width: float, **attributes: object) -> None:
    if data := format_path(lines):
        add_element(parent, "path", d=data, fill="none", stroke=color, stroke_width=width, **attributes)


def add_polygons(parent: Element, rings: Iterable[ArrayLike], fill: str, **attributes: object) -> None:
    if data := format_path(rings, is_closed=True):
        add_element(parent, "path", d=data, fill=fill, **attributes)


def encode_data_uri(media_type: str, content: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(content).decode()}"


def encode_image(image: Image.Image) -> str:
    """Return the data URI of an RGB image as JPEG, or of an RGBA image as PNG."""
    file, image_format = io.BytesIO(), "jpeg" if image.mode == "RGB" else "png"
    image.save(file, image_format, quality=90)
    return encode_data_uri(f"image/{image_format}", file.getvalue())


def decode_image(uri: str) -> Image.Image:
    return Image.open(io.BytesIO(base64.b64decode(uri.partition(",")[2])))


def add_image(parent: Element, pixels: IntArray, size: tuple[float, float]) -> None:
    """Embed `pixels`, stretched from the origin to `size`."""
    uri = encode_image(Image.fromarray(pixels))
    add_element(parent, "image", width=size[0], height=size[1], preserveAspectRatio="none", href=uri)


def serialize_document(document: Element) -> str:
    return tostring(document, "unicode")
