"""The length units that elevation files declare."""

import re
from typing import Any

FOOT_M, SURVEY_FOOT_M = 0.3048, 1200 / 3937
UNITS_M = {
    **dict.fromkeys(("m", "meter"), 1.0),
    **dict.fromkeys(("km", "kilometer"), 1000.0),
    **dict.fromkeys(("dm", "decimeter"), 0.1),
    **dict.fromkeys(("cm", "centimeter"), 0.01),
    **dict.fromkeys(("mm", "millimeter"), 0.001),
    **dict.fromkeys(("ft", "foot", "international foot", "intl foot"), FOOT_M),
    **dict.fromkeys(("ftus", "ft us", "us ft", "us foot", "foot us", "survey foot", "us survey foot"), SURVEY_FOOT_M),
    **dict.fromkeys(("in", "inch", "inche"), 0.0254),
    **dict.fromkeys(("yd", "yard"), 0.9144),
    **dict.fromkeys(("fath", "fathom"), 1.8288),
}


def parse_length_unit_m(name: str) -> float | None:
    """Return the length of the unit that `name` starts with, as in "Feet (NAVD88)", or None if it is unknown."""
    words = re.findall("[a-z]+", name.lower().replace("metre", "meter").replace("feet", "foot"))
    prefixes = (" ".join(words[:word_count]) for word_count in (3, 2, 1))
    return next(
        (unit_m for text in prefixes if (unit_m := UNITS_M.get(text) or UNITS_M.get(text.removesuffix("s")))), None
    )


def get_height_unit_m(band_unit: str | None, crs: Any) -> float | None:
    """Return the unit of the band, or else of the vertical axis of `crs`. It is negative for an axis of depth."""
    unit_m = parse_length_unit_m(band_unit or "")
    definition = crs.to_dict(projjson=True) if crs else {}
    for component in definition.get("components", [definition]):
        for axis in component.get("source_crs", component).get("coordinate_system", {}).get("axis", ()):
            if axis["direction"] in ("up", "down"):
                axis_unit_m = axis["unit"].get("conversion_factor", 1.0) if isinstance(axis["unit"], dict) else 1.0
                return (unit_m or float(axis_unit_m)) * (-1 if axis["direction"] == "down" else 1)
    return unit_m
