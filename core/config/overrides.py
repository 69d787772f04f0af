"""Application of overrides from TOML files, `--set` and Blender properties to settings, with type conversion."""

import contextlib
import os
import re
import reprlib
import unicodedata
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import msgspec
from msgspec import inspect

from ..errors import InputError
from .schema import Setting, format_suggestion, get_section_schema, iter_leaf_settings

MAX_CACHED_TABLE_COUNT = 4096
# Abbreviates a long value in an error message with an ellipsis.
_format_value = reprlib.Repr(maxstring=80, maxother=80).repr


def _round_floats(value: Any) -> Any:
    """Round to six significant digits, which survive a round trip through Blender's float32 properties."""
    if isinstance(value, tuple):
        return tuple(map(_round_floats, value))
    return float(f"{value:.6g}") if isinstance(value, float) else value


def _normalize_name(name: str) -> str:
    return name.lower().replace("_", " ")


def _update_named_entries(
    setting: Setting, key: str, entries: Any, overrides: Mapping[str, Any], base_directory: Path | None
) -> list[Any]:
    """Update or append entries of an array of tables that are addressed by name, as in `biomes.desert.forest`."""
    entries = list(entries)
    for raw_key, raw_value in overrides.items():
        name, separator, subkey = raw_key.partition(".")
        names = [_normalize_name(entry.name) for entry in entries]
        if _normalize_name(name) not in names:
            hint = format_suggestion(_normalize_name(name), names, 0.8)
            if hint and not (isinstance(raw_value, Mapping) and "name" in raw_value):
                raise InputError(f"{key} has no entry {name}.{hint} To add an entry, set its name key.")
            entries.append(apply_overrides(setting.entry_class(), {"name": name}, f"{key}.{name}."))
            names.append(_normalize_name(name))
        index = names.index(_normalize_name(name))
        entries[index] = apply_overrides(
            entries[index], {subkey: raw_value} if separator else raw_value, f"{key}.{name}.", base_directory
        )
    return entries


def _validate_list_length(setting: Setting, key: str, entry_count: int) -> None:
    minimum, maximum = setting.type_info.min_length, setting.type_info.max_length
    if maximum is not None and entry_count > maximum:
        raise InputError(f"{key} has {entry_count} entries; the limit is {maximum}.")
    if minimum is not None and entry_count < minimum:
        raise InputError(f"{key} has {entry_count} entries; the minimum is {minimum}.")


def _convert_value(setting: Setting, key: str, value: Any, base_directory: Path | None) -> Any:
    """Coerce `value` to the type of `setting`, or raise an InputError that names `key`."""
    is_list = isinstance(setting.type_info, inspect.VarTupleType) and isinstance(value, list | tuple)
    if is_list:
        _validate_list_length(setting, key, len(value))
    if setting.entry_class and is_list:
        value = [
            entry
            if isinstance(entry, setting.entry_class)
            else _apply_table(setting.entry_class(), entry, f"{key}[{index}].", base_directory)
            for index, entry in enumerate(value)
        ]
    elif setting.is_string_list and isinstance(value, str):
        value = [value]
    elif setting.is_file and value and isinstance(value, str | os.PathLike) and value not in setting.built_in_names:
        if re.search(r"[\x00-\x1f]", str(value)):  # In double quotes, TOML reads "maps\new.png" with a newline.
            raise InputError(
                f"{key} = {_format_value(value)} contains a control character. "
                "Use single quotes for a path with backslashes."
            )
        # A recipe written on Windows has backslashes as path separators.
        value = (
            str(base_directory / os.path.expanduser(str(value).replace("\\", "/")))
            if base_directory
            else str(os.fspath(value))  # A plain str, because assigning a BlockedPath allows it.
        )
    elif setting.choices and isinstance(value, str):
        value = unicodedata.normalize("NFKC", value).strip().lower()
    elif isinstance(value, float):
        value = _round_floats(value) if isinstance(setting.type_info, inspect.FloatType) else value
        value = int(value) if isinstance(setting.type_info, inspect.IntType) and value.is_integer() else value
    try:
        return _round_floats(msgspec.convert(value, setting.annotation))
    except msgspec.ValidationError as error:
        message, _, location = str(error).partition(" - at `$")
        if is_list and (match := re.match(r"\[(\d+)\]", location)):
            key, value = key + match[0], value[int(match[1])]
        reason = f"is not valid: {message}."
        max_length = getattr(setting.type_info, "max_length", None)
        if (
            isinstance(setting.type_info, inspect.StrType)
            and isinstance(value, str)
            and max_length
            and len(value) > max_length
        ):
            reason = f"has {len(value)} characters; the limit is {max_length}."
        elif setting.choices:
            reason = f"is not one of {setting.limits_text}.{format_suggestion(str(value), setting.choices)}"
        elif setting.limits_text:
            is_integer = isinstance(setting.type_info, inspect.IntType)
            reason = f"is not {'an integer' if is_integer else 'a number'} from {setting.limits_text}."
            if isinstance(value, str):
                reason += " Write it without quotes, and with a point as the decimal separator."
            elif type(value) in (int, float) and value == value:  # Excludes NaN.
                nearest = min(max(value, setting.type_info.ge), setting.type_info.le)
                reason += f" The nearest valid value is {round(nearest) if is_integer else nearest:.10g}."
        raise InputError(f"{key} = {_format_value(value)} {reason}") from None


@lru_cache(maxsize=MAX_CACHED_TABLE_COUNT)
def _apply_encoded_table(section: Any, encoded_overrides: bytes) -> Any:
    return apply_overrides(section, msgspec.msgpack.decode(encoded_overrides))


def _apply_table(section: Any, overrides: Any, prefix: str, base_directory: Path | None) -> Any:
    """Call `apply_overrides` through a cache, because live mode converts the same tables many times for each edit."""
    if base_directory is None:
        # The uncached call handles other types of values, and names the whole key in an error.
        with contextlib.suppress(InputError, TypeError, ValueError, OverflowError, RecursionError):
            return _apply_encoded_table(section, msgspec.msgpack.encode(overrides))
    return apply_overrides(section, overrides, prefix, base_directory)


def apply_overrides(section: Any, overrides: Any, prefix: str = "", base_directory: Path | None = None) -> Any:
    """Return a copy of `section` with `overrides` applied, validating each value individually.

    Keys are case-insensitive, and may be nested or dotted. `prefix` is prepended to keys in error messages.
    Relative file paths are resolved against `base_directory`.
    """
    if not isinstance(overrides, Mapping):
        raise InputError(f"{prefix.rstrip('.')} is a table of settings, not {_format_value(overrides)}.")
    settings = get_section_schema(section.__class__)
    for raw_key, raw_value in overrides.items():
        name, separator, _ = str(raw_key).strip().lower().partition(".")
        setting = settings.get(name)
        has_named_entries = setting is not None and hasattr(setting.entry_class, "name")
        if setting is None or (separator and not setting.section_class and not has_named_entries):
            leaf_names = {key: key.rpartition(".")[2] for key, _ in iter_leaf_settings(type(section), prefix)}
            requested_name = str(raw_key).lower().rpartition(".")[2]
            matching_keys = [key for key, leaf_name in leaf_names.items() if leaf_name == requested_name]
            hint = format_suggestion(
                f"{prefix}{raw_key}", [*leaf_names, *(prefix + field_name for field_name in settings)]
            )
            if matching_keys:
                hint = f" Did you mean {' or '.join(matching_keys)}?"
            raise InputError(f"Unknown setting {prefix}{raw_key}.{hint}")
        if separator:
            raw_value = {str(raw_key).strip().partition(".")[2]: raw_value}
        if setting.section_class:
            value = _apply_table(getattr(section, name), raw_value, f"{prefix}{name}.", base_directory)
        else:
            if has_named_entries and isinstance(raw_value, Mapping):
                raw_value = _update_named_entries(
                    setting, prefix + name, getattr(section, name), raw_value, base_directory
                )
            value = _convert_value(setting, prefix + name, raw_value, base_directory)
        section = msgspec.structs.replace(section, **{name: value})
    return _reset_unused_keys(section, [str(raw_key).strip().lower() for raw_key in overrides], prefix)


def _reset_unused_keys(section: Any, assigned_names: list[str], prefix: str) -> Any:
    """Return `section` without the values of its previous kind. Assigning a key that its kind lacks is an error."""
    unused_keys = section.list_unused_keys(section)
    if name := next((name for name in assigned_names if name in unused_keys), None):
        used_keys = ", ".join(key for key in section.__struct_fields__ if key not in unused_keys)
        raise InputError(f"{prefix}{name} has no effect with kind = {section.kind!r}, whose keys are {used_keys}.")
    if not (unused_keys and "kind" in assigned_names):
        return section
    defaults = type(section)()
    return msgspec.structs.replace(section, **{key: getattr(defaults, key) for key in unused_keys})
