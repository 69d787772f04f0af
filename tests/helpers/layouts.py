"""Records what the sidebar draws. Blender creates a UILayout only in a window, which the bpy module lacks."""

from dataclasses import dataclass
from types import SimpleNamespace

CONTAINER_FUNCTIONS = ("row", "column", "split", "box", "grid_flow")


@dataclass
class Widget:
    function: str
    arguments: tuple
    keywords: dict
    layout: "RecordingLayout"

    @property
    def text(self):
        return self.keywords.get("text")

    @property
    def key(self):
        """The dotted key of a field of the recipe, else None."""
        if self.function != "prop" or self.arguments[0].id_data.id_type != "SCENE":
            return None
        path = self.arguments[0].path_from_id(self.arguments[1])
        return path.removeprefix("landwright.").replace("[", ".").replace("]", "")


class RecordingLayout:
    """Checks each call against UILayout's RNA and the real properties and operators. Every sub-panel is expanded."""

    def __init__(self, widgets, parent=None):
        self.widgets, self.parent, self.active, self.enabled = widgets, parent, True, True

    @property
    def is_active(self):
        return self.active and self.enabled and (self.parent is None or self.parent.is_active)

    def panel(self, *_, **__):
        return RecordingLayout(self.widgets, self), RecordingLayout(self.widgets, self)

    def __getattr__(self, function):
        import bpy

        parameters = bpy.types.UILayout.bl_rna.functions[function].parameters

        def record_call(*arguments, **keywords):
            assert set(keywords) <= set(parameters.keys()), (function, keywords)
            assert "icon" not in keywords or keywords["icon"] in parameters["icon"].enum_items
            if function in CONTAINER_FUNCTIONS:
                return RecordingLayout(self.widgets, self)
            if function == "prop":
                assert arguments[1] in arguments[0].bl_rna.properties
            elif function.startswith("operator"):
                module_name, name = arguments[0].split(".")
                getattr(getattr(bpy.ops, module_name), name).get_rna_type()
            self.widgets.append(Widget(function, arguments, keywords, self))
            return SimpleNamespace()

        return record_call


class _SidebarContext:
    region = SimpleNamespace(width=280)
    preferences = SimpleNamespace(system=SimpleNamespace(ui_scale=1.0))  # It is 0 without a window.

    def __getattr__(self, name):
        import bpy

        return getattr(bpy.context, name)


def record_sidebar(*panel_names):
    """Return the widgets of the named panels, or of all panels of the sidebar, in drawing order."""
    from landwright import panels

    widgets = []
    for panel in panels.CLASSES:
        if panel.__name__ in panel_names or (not panel_names and getattr(panel, "bl_region_type", "") == "UI"):
            panel.draw(SimpleNamespace(layout=RecordingLayout(widgets)), _SidebarContext())
    return widgets
