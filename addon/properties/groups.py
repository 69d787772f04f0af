"""Blender property groups generated from the recipe schema. Their RNA paths match the recipe's keys."""

import csv
import io
import json
import zlib
from collections.abc import Callable
from typing import Any

import bpy
from bpy import props
from msgspec import inspect

from ...core import Recipe
from ...core.config.color_ramps import RAMP_LIBRARY
from ...core.config.recipe import PRESET_DIRECTORY, list_presets
from ...core.config.schema import Setting, get_section_schema
from ...core.config.sections.inputs import HeightmapSettings
from ...core.config.sections.landmarks import Landmark
from ...core.config.sections.modifiers import Modifier
from ...core.config.sections.settlements import SettlementSite
from ...scene.data.packed_inputs import EDIT_FILE_NAMES
from .. import session
from .concept_settings import ConceptSettings
from .control_objects import HANDLE_BINDINGS, LANDMARK_TRANSFORM_FIELDS, make_transform_accessors
from .modifier_handles import make_region_accessors
from .modifier_regions import Region

LABEL_SUFFIX_BY_UNIT = {"million years": " (Myr)", "mm a year": " (mm)", "degrees": " (°)", "°C": " (°C)"}
IMPLICIT_UNITS = ("", "m", "share", "file", "mask file", "ramp", "sRGB")  # Not shown in tooltips.
ENUM_LABELS = {"fbm": "fBm", "opensimplex": "OpenSimplex", "eevee": "EEVEE", "gltf": "glTF", "usd": "USD"}
_preset_items: list[tuple[str, str, str, int, int]] = []


def _build_enum_items(descriptions: dict[str, str]) -> list[tuple[str, str, str, int]]:
    """Return EnumProperty items. A .blend file stores an item's number, so that is a hash of its name, not an index."""
    return [
        (name, ENUM_LABELS.get(name, name.replace("_", " ").title()), description, zlib.crc32(name.encode()) >> 8)
        for name, description in descriptions.items()
    ]


def _get_preset_items(_: Any, __: Any) -> list[tuple[str, str, str, int, int]]:
    """Return the preset enum's items. Blender does not copy the strings, so `_preset_items` keeps them alive."""
    if not (icons := session.get_icons("presets")):
        _preset_items[:] = [
            (
                name,
                label,
                description.rstrip("."),
                icons.load(name, str(PRESET_DIRECTORY / f"{name}.jpg"), "IMAGE").icon_id,
                number,
            )
            for name, label, description, number in _build_enum_items(list_presets())
        ]
    return _preset_items


def join_names(names: tuple[str, ...]) -> str:
    """Join `names` into one comma-separated line, with CSV quoting."""
    cells = []
    for name in names:
        csv.writer(buffer := io.StringIO(), lineterminator="").writerow([name])
        cells.append(buffer.getvalue())
    return ", ".join(cells)


def split_names(line: str) -> list[str]:
    """Parse a line in the format of `join_names`, omitting empty names."""
    cells = next(csv.reader([" ".join(line.splitlines())], skipinitialspace=True), [])
    return [cell.strip() for cell in cells if cell.strip()]


def is_stored_in_handle(section_type: Any, setting: Setting) -> bool:
    """Return whether a curve or ramp holds the value of `setting`. Other lists of tuples are stored as JSON text."""
    return setting.is_tuple_list and section_type in HANDLE_BINDINGS


def _list_ramp_names(_: Any, context: bpy.types.Context, __: str) -> list[str]:
    return list(dict.fromkeys([*(ramp.name for ramp in context.scene.landwright.ramps), *RAMP_LIBRARY]))


def _create_value_property(setting: Setting, default: Any, keywords: dict[str, Any]) -> Any:
    """Create the property of a `setting` that is not a section or a list of entries. `keywords` go to `bpy.props`."""
    type_info = setting.type_info
    if setting.is_string_list:
        return props.StringProperty(
            default=join_names(default), **keywords | {"description": f"{setting.help}, separated by commas"}
        )
    if setting.is_tuple_list or setting.is_number_list:
        return props.StringProperty(default=json.dumps(default), **keywords)
    if setting.is_file:
        return props.StringProperty(
            default=default, subtype="FILE_PATH", **keywords | {"options": {"PATH_SUPPORTS_BLEND_RELATIVE"}}
        )
    if setting.choices:
        descriptions = {choice: setting.choice_descriptions.get(choice, "") for choice in setting.choices}
        return props.EnumProperty(items=_build_enum_items(descriptions), default=default, **keywords)
    if isinstance(type_info, inspect.FloatType):
        subtype = {"m": "DISTANCE", "share": "FACTOR"}.get(setting.unit, "NONE")
        precision, step = (0, 100) if abs(default) >= 20 or setting.type_info.ge <= -100 else (2, 3)
        return props.FloatProperty(
            default=default,
            min=type_info.ge,
            max=type_info.le,
            subtype=subtype,
            precision=precision,
            step=step,
            **keywords,
        )
    if isinstance(type_info, inspect.IntType):
        return props.IntProperty(default=default, min=type_info.ge, max=type_info.le, **keywords)
    if isinstance(type_info, inspect.TupleType):
        item_type: Any = type_info.item_types[0]
        subtype = {"linear RGB": "COLOR", "sRGB": "COLOR_GAMMA"}.get(setting.unit, "NONE")
        keywords |= {"subtype": subtype, "unit": "LENGTH" if setting.unit == "m" else "NONE"}
        return props.FloatVectorProperty(
            default=default, size=len(default), min=item_type.ge, max=item_type.le, **keywords
        )
    if setting.unit == "ramp":
        keywords |= {"search": _list_ramp_names, "search_options": {"SUGGESTION"}}
    return (props.BoolProperty if isinstance(type_info, inspect.BoolType) else props.StringProperty)(
        default=default, **keywords
    )


def create_property_groups(
    on_change: Callable[[Any, str], None], on_preset_change: Callable[[Any, Any], None]
) -> list[type]:
    """Return the PropertyGroup classes in registration order, with the root class last.

    `on_change` receives the property group and the dotted key of each setting that changes.
    """
    classes: list[type] = []

    def make_update_callback(key: str) -> Callable[[Any, Any], None]:
        return lambda group, _: on_change(group, key)

    def create_group_class(defaults: Any, prefix: str, **annotations: Any) -> type:
        """Create one class per key `prefix`, because sections of one type (trees, rocks) differ in their defaults."""
        section_type = defaults.__class__
        for name, setting in get_section_schema(section_type).items():
            unit_suffix = f" ({setting.unit})" if setting.unit not in IMPLICIT_UNITS else ""
            label, default, key = (
                setting.label + LABEL_SUFFIX_BY_UNIT.get(setting.unit, ""),
                getattr(defaults, name),
                prefix + name,
            )
            keywords = {"name": label, "description": setting.help + unit_suffix, "options": set()}
            if setting.section_class:
                annotations[name] = props.PointerProperty(type=create_group_class(default, f"{key}."), **keywords)
            elif setting.entry_class:
                annotations[name] = props.CollectionProperty(
                    type=create_group_class(setting.entry_class(), f"{key}."), **keywords
                )
            elif not is_stored_in_handle(section_type, setting):
                callbacks = (
                    make_transform_accessors(name, default)
                    if section_type in (Landmark, SettlementSite) and name in LANDMARK_TRANSFORM_FIELDS
                    else {"update": make_update_callback(key)}
                )
                if section_type is Modifier and name in Region._fields:
                    callbacks = make_region_accessors(name)
                if setting.is_optional:  # A property cannot be None, so a checkbox states whether it has a value.
                    annotations[f"use_{name}"], default = props.BoolProperty(**keywords | callbacks), 0.0
                annotations[name] = _create_value_property(setting, default, keywords | callbacks)
            if setting.unit == "mask file" or key in EDIT_FILE_NAMES:
                annotations[f"{name}_image"] = props.PointerProperty(type=bpy.types.Image, **keywords)
        if section_type in HANDLE_BINDINGS:
            annotations["handle"] = props.PointerProperty(**HANDLE_BINDINGS[section_type].pointer_options)
        if section_type is HeightmapSettings:
            annotations["mesh"] = props.PointerProperty(
                type=bpy.types.Object,
                name="Blockout Mesh",
                description="A blockout mesh whose heights, sampled from above, replace the heightmap file",
                poll=lambda _, candidate: candidate.type == "MESH",
            )
        class_name = f"LANDWRIGHT_PG_recipe_{prefix}".replace(".", "_").rstrip("_")
        classes.append(type(class_name, (bpy.types.PropertyGroup,), {"__annotations__": annotations}))
        return classes[-1]

    image_property = props.PointerProperty(
        type=bpy.types.Image,
        name="Image",
        description="A map to trace or paint over",
        update=make_update_callback("concept.image"),
    )
    preset_property = props.EnumProperty(
        name="Preset",
        description="Replace the world's settings with those of a preset",
        items=_get_preset_items,
        default=_build_enum_items(list_presets())[0][3],
        update=on_preset_change,
        options=set(),
    )
    live_property = props.BoolProperty(
        name="Live",
        description="Preview each change at low resolution, and generate when the settings stop changing",
        update=make_update_callback("live"),
        options={"SKIP_SAVE"},
    )
    create_group_class(
        Recipe(),
        "",
        preset=preset_property,
        live=live_property,
        active_modifier_index=props.IntProperty(
            name="Active Modifier", update=make_update_callback("active_modifier_index"), options=set()
        ),
        concept=props.PointerProperty(type=create_group_class(ConceptSettings(), "concept.", image=image_property)),
    )
    return classes
