"""Writer for JSON files that declare their coordinate convention."""

import json
from collections.abc import Callable
from typing import Any

from ...geometry.coordinate_systems import EXPORT_CONVENTION


def make_json_file(**content: Any) -> Callable[[], bytes]:
    """Return a function that encodes `content` as JSON. The key "convention" defaults to CONVENTION."""
    return lambda: json.dumps({"convention": EXPORT_CONVENTION, **content}, ensure_ascii=False).encode() + b"\n"
