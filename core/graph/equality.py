"""Comparison of stage arguments by content."""

import operator
from collections.abc import Callable
from dataclasses import fields, is_dataclass
from functools import cache, partial
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from ..raster.grid import Grid


def is_equal(old: Any, new: Any) -> bool:
    """Return whether two values are interchangeable. Arrays compare bit for bit, and functions by code and closure."""
    return old is new or (old.__class__ is new.__class__ and bool(_get_comparison(old.__class__)(old, new)))


@cache
def _get_comparison(value_type: type) -> Callable[[Any, Any], Any]:
    if issubclass(value_type, np.ndarray):
        return _has_equal_bits
    if issubclass(value_type, (list, tuple)):
        return _has_equal_items
    list_components = _find_component_getter(value_type)
    if not list_components:
        return operator.eq
    return lambda old, new: _has_equal_items(list_components(old), list_components(new))


def _find_component_getter(value_type: type) -> Callable[[Any], Any] | None:
    if issubclass(value_type, dict):
        return lambda value: [*value, *value.values()]
    if issubclass(value_type, partial):
        return operator.attrgetter("func", "args", "keywords")
    if value_type is MethodType:
        return operator.attrgetter("__func__", "__self__")
    if value_type is FunctionType:
        return lambda value: [value.__code__, value.__defaults__, *(c.cell_contents for c in value.__closure__ or ())]
    if is_dataclass(value_type) and value_type is not Grid:
        names = [field.name for field in fields(value_type)]
        return lambda value: [getattr(value, name) for name in names]
    return None


def _has_equal_items(old: Any, new: Any) -> bool:
    return len(old) == len(new) and all(map(is_equal, old, new))


def _has_equal_bits(old: np.ndarray, new: np.ndarray) -> bool:
    if old.shape != new.shape or old.dtype != new.dtype:
        return False
    if old.base is new.base is not None and old.__array_interface__ == new.__array_interface__:  # The same memory.
        return True
    if old.dtype.kind == "f":  # NaN differs from itself as a float.
        old, new = (values.view(f"u{values.itemsize}") for values in (old, new))
    return bool((old == new).all())
