"""Per-asset model overrides, stored at `scene.landwright_models`. They are not part of the recipe."""

import bpy
from bpy import props

from ...scene.data.registry import DataBlockRegistry
from ...scene.objects import instances


def _on_override_changed(override: bpy.types.PropertyGroup, _: bpy.types.Context) -> None:
    instances.apply_model_override(DataBlockRegistry(override.id_data), override)


def _poll_model(override: bpy.types.PropertyGroup, model: bpy.types.ID) -> bool:
    return instances.can_instance_model(DataBlockRegistry(override.id_data), model)


class LANDWRIGHT_PG_model(bpy.types.PropertyGroup):
    """The object or collection that replaces the proxy model of the asset `name`."""

    __annotations__ = {
        "object": props.PointerProperty(
            type=bpy.types.Object,
            name="Object",
            description="Instance this object on the asset's points, with its own rotation and scale",
            poll=_poll_model,
            update=_on_override_changed,
        ),
        "collection": props.PointerProperty(
            type=bpy.types.Collection,
            name="Collection",
            description="Instance this collection on the asset's points, instead of the object",
            poll=_poll_model,
            update=_on_override_changed,
        ),
        "pick_one": props.BoolProperty(
            name="Pick One",
            description="Instance one random member of the collection on each point, instead of all members",
            update=_on_override_changed,
            options=set(),
        ),
    }

    @classmethod
    def register(cls) -> None:
        bpy.types.Scene.landwright_models = props.CollectionProperty(type=cls)

    @classmethod
    def unregister(cls) -> None:
        del bpy.types.Scene.landwright_models
