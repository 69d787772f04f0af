"""Serialization of settings as TOML with comments, which tomli_w cannot write."""

from collections.abc import Iterator
from typing import Any

import tomli_w

from .fields import Section
from .schema import Setting, get_section_schema


def format_toml_value(value: Any) -> str:
    """Format `value` on one line; tomli_w would write an array on several."""
    if isinstance(value, tuple):
        return f"[{', '.join(map(format_toml_value, value))}]"
    return tomli_w.dumps({"v": value}).removeprefix("v = ").rstrip("\n")


def iter_toml_lines(section: Section, prefix: str = "", include_comments: bool = True) -> Iterator[str]:
    """Yield the key/value pairs of `section`, then its tables. Only an array's first table has comments."""
    settings, unused_keys = get_section_schema(type(section)).values(), section.list_unused_keys(section)
    for setting in sorted(settings, key=_is_table):
        value, key = getattr(section, setting.name), prefix + setting.name
        if setting.section_class:
            yield f"\n[{key}]"
            yield from iter_toml_lines(value, f"{key}.")
        elif setting.entry_class:
            yield f"\n# [[{key}]]: {setting.help}"
            for index, entry in enumerate(value):
                yield "\n" * bool(index) + f"[[{key}]]"
                yield from iter_toml_lines(entry, f"{key}.", not index)
        elif value is not None and setting.name not in unused_keys:
            if include_comments:
                constraints = ", ".join(filter(None, (setting.unit, setting.limits_text)))
                yield f"# {setting.help}" + (f" ({constraints})" if constraints else "")
            yield f"{setting.name} = {format_toml_value(value)}"


def _is_table(setting: Setting) -> bool:
    """Return whether `setting` is written as a table or as an array of tables."""
    return bool(setting.section_class or setting.entry_class)
