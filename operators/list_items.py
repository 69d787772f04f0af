"""The operator that adds and removes entries of list settings, such as biomes, scatter layers and color bands."""

from functools import reduce

import msgspec
from bpy.props import IntProperty, StringProperty
from bpy.types import Context, Operator

from ..addon.properties import recipe_binding
from ..core import Recipe
from ..core.config.schema import get_section_schema


class LANDWRIGHT_OT_edit_list(Operator):
    """Add or remove an entry of this list"""

    bl_idname = "landwright.edit_list"
    bl_label = "Edit List"
    bl_options = {"UNDO", "INTERNAL"}

    key: StringProperty()  # type: ignore[valid-type]
    remove: IntProperty(default=-1, options={"SKIP_SAVE"})  # type: ignore[valid-type]

    def execute(self, context: Context) -> set[str]:
        *section_names, name = self.key.split(".")
        group, defaults = (reduce(getattr, section_names, root) for root in (context.scene.landwright, Recipe()))
        # An empty collection represents the default entries. The first call only makes those editable.
        uses_defaults = not len(getattr(group, name)) and getattr(defaults, name)
        entries = recipe_binding.ensure_default_entries(group, defaults, name)
        if self.remove >= 0:
            recipe_binding.remove_entry(entries, self.remove)
        elif not uses_defaults:
            new_entry = get_section_schema(defaults.__class__)[name].entry_class()
            entry_name = new_entry.name and recipe_binding.make_unique_name(new_entry.name, entries)
            recipe_binding.add_entry(entries, msgspec.structs.replace(new_entry, name=entry_name))
        return {"FINISHED"}
