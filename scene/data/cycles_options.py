"""Cycles' options on a data-block."""

from typing import Any


def set_cycles_options(data_block: Any, **values: Any) -> None:
    """Set the options that exist: the Cycles add-on may be disabled, and its options differ between versions."""
    for name, value in values.items():
        if hasattr(getattr(data_block, "cycles", None), name):
            setattr(data_block.cycles, name, value)
