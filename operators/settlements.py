"""The operators that add a settlement, and that move, rename or delete an automatic one."""

from bpy.props import EnumProperty, StringProperty
from bpy.types import Context, Event, Operator
from msgspec import structs

from ..addon.properties import handle_parent, modifier_handles, recipe_binding
from ..core import InputError
from ..core.config.fields import MAX_NAME_LENGTH
from ..core.config.schema import get_section_schema
from ..core.config.sections.settlements import SettlementSite
from ..scene.data import settlement_index
from .base import enter_object_mode, run_with_error_report

SITE_SCHEMA = get_section_schema(SettlementSite)


def _add_site(context: Context, site: SettlementSite) -> None:
    enter_object_mode(context)
    if handle := recipe_binding.add_entry(context.scene.landwright.settlements.sites, site).handle:
        modifier_handles.snap_to_terrain(context.scene, [handle])
        modifier_handles.select_object(context, handle)


class LANDWRIGHT_OT_add_settlement(Operator):
    """Add a settlement at the 3D cursor. Move its handle, then generate"""

    bl_idname = "landwright.add_settlement"
    bl_label = "Add Settlement"
    bl_options = {"UNDO"}

    kind: EnumProperty(name="Type", items=[(kind, kind.title(), "") for kind in SITE_SCHEMA["kind"].choices])  # type: ignore[valid-type]

    def execute(self, context: Context) -> set[str]:
        east_m, north_m = handle_parent.get_cursor_position_m(context.scene)
        _add_site(context, SettlementSite(kind=self.kind, east_m=east_m, north_m=north_m))
        return {"FINISHED"}


class LANDWRIGHT_OT_edit_settlement(Operator):
    """Move, rename or delete an automatic settlement"""

    bl_idname = "landwright.edit_settlement"
    bl_label = "Edit Settlement"
    bl_options = {"UNDO", "INTERNAL"}

    name: StringProperty(options={"HIDDEN"})  # type: ignore[valid-type]
    action: EnumProperty(items=[(action, action, "") for action in SITE_SCHEMA["action"].choices], options={"HIDDEN"})  # type: ignore[valid-type]
    new_name: StringProperty(name="Name", options={"SKIP_SAVE"})  # type: ignore[valid-type]

    @classmethod
    def description(cls, _: Context, properties: "LANDWRIGHT_OT_edit_settlement") -> str:
        if properties.action == "place":
            return "Give this settlement a handle, with which you can move it"
        return f"{properties.action.title()} this settlement"

    def invoke(self, context: Context, _: Event) -> set[str]:
        if self.action != "rename":
            return self.execute(context)
        self.new_name = self.name
        return set(context.window_manager.invoke_props_dialog(self, title="Rename Settlement"))

    def execute(self, context: Context) -> set[str]:
        def add_entry() -> None:
            sites = {site.name: site for site in settlement_index.list_automatic_sites(context.scene)}
            if self.name not in sites:
                raise InputError(f"The world has no unedited automatic settlement named {self.name!r}.")
            name = self.new_name.strip() if self.action == "rename" else self.name
            if not 0 < len(name) <= MAX_NAME_LENGTH:
                raise InputError(f"A settlement's name must have 1 to {MAX_NAME_LENGTH} characters.")
            _add_site(context, structs.replace(sites[self.name], name=name, action=self.action, replaces=self.name))

        return run_with_error_report(self, add_entry)
