"""The point symbols: settlements, peaks and trees. Each is defined once, centered on its position."""

from xml.etree.ElementTree import Element

from .styles import MapStyle
from .svg import add_element

SYMBOL_RADII = {"town": 13.0, "castle": 11.0, "village": 9.5, "hamlet": 7.0, "site": 4.0, "peak": 7.0}
PICTORIAL_SCALE = 1.35  # Of the settlement symbols on the map.
PLAIN_SYMBOL_SCALE = 0.5  # Of the topographic settlement symbols, relative to the pictorial ones.

# Each layer is a fill and its path data, from back to front.
type Layers = list[tuple[str, str]]


def _make_house(x: float, y: float, width: float, height: float) -> Layers:
    """Return a house whose wall has its lower left corner at `x` and `y`."""
    return [
        ("wall", f"M{x} {y}v{-height}h{width}v{height}z"),
        ("roof", f"M{x - 0.6} {y - height}l1.6 -2.8h{width - 2}l1.6 2.8z"),
        ("ink", f"M{x + width / 2 - 0.3} {y}v-1.4h.6v1.4z"),
    ]


def _make_tower(x: float, y: float, width: float, height: float, spire_height: float) -> Layers:
    return [
        ("wall", f"M{x} {y}v{-height}h{width}v{height}z"),
        ("roof", f"M{x - 0.6} {y - height}l{width / 2 + 0.6} {-spire_height}l{width / 2 + 0.6} {spire_height}z"),
        ("ink", f"M{x + width / 2 - 0.15} {y - height + 1.5}v1.2h.3v-1.2z"),
    ]


def _make_circle(radius: float) -> str:
    return f"M{-radius} 0a{radius} {radius} 0 1 0 {2 * radius} 0a{radius} {radius} 0 1 0 {-2 * radius} 0z"


GATED_WALL: Layers = [
    ("wall", "M-7 7v-5.6h2v1.2h1v-1.2h2v1.2h1v-1.2h2v1.2h1v-1.2h2v1.2h1v-1.2h2v5.6z"),
    ("ink", "M-1.2 7v-1.8a1.2 1.3 0 0 1 2.4 0v1.8z"),
]
PICTORIAL_SYMBOLS: dict[str, Layers] = {
    "hamlet": [*_make_house(-0.5, 2, 6, 3), *_make_house(-6, 4, 6.5, 3.2)],
    "village": [
        *_make_house(0, 3, 7.5, 3.8),
        *_make_tower(-2.6, 3, 3.2, 7.5, 5.5),
        *_make_house(-8.5, 5.5, 6.5, 3.2),
        *_make_house(1.5, 7, 6, 3),
    ],
    "town": [
        *_make_tower(-1.8, 2, 3.6, 9, 6.5),
        *_make_house(-8.5, 2, 6.5, 4.5),
        *_make_house(1.8, 2, 7, 5.5),
        *GATED_WALL,
        *_make_tower(-11, 7, 4, 7.5, 4),
        *_make_tower(7, 7, 4, 7.5, 4),
    ],
    "castle": [
        ("roof", "M0 -8v-5l4.5 1.2l-4.5 1.3z"),
        ("wall", "M-3.5 3v-11.5h1.6v1.3h1.1v-1.3h1.6v1.3h1.1v-1.3h1.6v11.5z"),
        ("ink", "M-.3 -4.5v2h.6v-2z"),
        *GATED_WALL,
        *_make_tower(-9, 7, 3.6, 9, 4.5),
        *_make_tower(5.4, 7, 3.6, 9, 4.5),
    ],
    "site": [("wall", _make_circle(2.8)), ("ink", _make_circle(0.8))],
    "peak": [
        ("wall", "M-8 4.5l4.2 -6l1.3 1l2.5 -5.5l3.2 5.2l1.1 -.6l3.7 5.9z"),
        ("slope", "M0 -6l3.2 5.2l1.1 -.6l3.7 5.9h-6.2l-1.6 -3.4l.9 -2.6z"),
    ],
    "broadleaf": [
        ("shade", "M0 4v-3"),
        ("leaves", "M-1.6 1.8a1.9 1.9 0 0 1 -.9 -3.4a2.55 2.55 0 0 1 5 0a1.9 1.9 0 0 1 -.9 3.4z"),
        ("shade", "M2.4 -.6q.3 1.6 -1.6 1.7"),
    ],
    "conifer": [
        ("shade", "M0 4v-3"),
        ("needles", "M0 -5l1.7 3.4h-.7l1.8 3.8h-5.6l1.8 -3.8h-.7z"),
        ("shade", "M.5 -1.2l1 2.7"),
    ],
    "palm": [("shade", "M0 4q1 -3 0 -6q-2 -2 -3.6 .4M0 -2q2 -2 3.6 .4M0 -2q-2 0 -2.4 2.4M0 -2q2.2 0 2.6 2.4M0 -2v-2")],
}
PLAIN_SYMBOLS: dict[str, Layers] = {
    "hamlet": [("wall", _make_circle(2.4))],
    "village": [("wall", _make_circle(3.8)), ("ink", _make_circle(1.3))],
    "town": [("wall", _make_circle(5.8)), ("accent", _make_circle(3.7))],
    "castle": [("accent", "M-3.8 4v-8h2v1.8h.9v-1.8h1.8v1.8h.9v-1.8h2v8z")],
    "site": [("wall", "M0 -2.6l2.6 2.6l-2.6 2.6l-2.6 -2.6z")],
    "peak": [("ink", "M0 -3l2.9 5h-5.8z")],
}


def get_symbol_radius(style: MapStyle, name: str) -> float:
    if name == "peak":
        return SYMBOL_RADII[name] * (1.0 if style.is_antique else PLAIN_SYMBOL_SCALE)
    return max(SYMBOL_RADII[name] * (PICTORIAL_SCALE if style.is_antique else PLAIN_SYMBOL_SCALE), 3.4)


def define_symbols(definitions: Element, style: MapStyle) -> None:
    fills = {"wall": "#fbf3dc" if style.is_antique else "#ffffff", "roof": style.roof, "ink": style.ink}
    fills |= {"accent": style.roads["main"].color, "leaves": "#b4ba7a", "needles": "#8a9c6a", "shade": "none"}
    fills["slope"] = "#8a6a45"
    for name, layers in (PICTORIAL_SYMBOLS if style.is_antique else PLAIN_SYMBOLS).items():
        stroke, width = (style.ink, 0.7) if name in SYMBOL_RADII else (style.forest_ink, 0.5)
        group = add_element(definitions, "g", id=f"symbol-{name}", stroke=stroke, stroke_width=width)
        if name in SYMBOL_RADII:  # A halo separates it from the roads and the relief.
            add_element(
                group, "path", d="".join(data for _, data in layers), fill="none", stroke=style.paper, stroke_width=2.4
            )
        for fill, data in layers:
            add_element(group, "path", d=data, fill=fills[fill])


def add_symbol(parent: Element, name: str, x: float, y: float, scale: float = 1.0) -> None:
    add_element(parent, "use", href=f"#symbol-{name}", transform=f"translate({x:.1f} {y:.1f}) scale({scale:.2f})")
