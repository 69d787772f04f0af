"""Operators that load and save recipe files."""

from bpy.props import BoolProperty, StringProperty
from bpy.types import Context, Operator
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ..addon import live_preview, scene_inputs, session
from ..addon.properties import presets
from ..core import Recipe
from ..core.config import outside_files
from ..core.pipeline import input_files
from ..core.storage.backups import write_files_with_backup
from ..scene.data import loaded_paths
from .base import run_with_error_report


class RecipeFileMixin:
    """Restricts an operator's file browser to TOML files."""

    filename_ext = ".toml"
    filter_glob: StringProperty(default="*.toml", options={"HIDDEN"})  # type: ignore[valid-type]


class LANDWRIGHT_OT_load_recipe(RecipeFileMixin, ImportHelper, Operator):
    """Replace all settings with those of a recipe file"""

    bl_idname = "landwright.load_recipe"
    bl_label = "Load Recipe"
    bl_options = {"UNDO"}

    allow_outside_files: BoolProperty(  # type: ignore[valid-type]
        name="Allow Outside Files",
        description="Let the recipe use files outside its directory. They are copied into exports and the .blend file",
        options={"SKIP_SAVE"},
    )

    def execute(self, context: Context) -> set[str]:
        def load_recipe() -> None:
            recipe_path = scene_inputs.resolve_blender_path(self.filepath)
            recipe = Recipe.load(recipe_path, allow_outside_files=self.allow_outside_files)
            if replaced_kinds := presets.apply_recipe(context.scene, recipe):
                self.report({"WARNING"}, f"The recipe has replaced: {', '.join(replaced_kinds)}. Undo restores them.")
            for key, path in outside_files.get_blocked_paths(recipe).items():
                self.report({"WARNING"}, outside_files.format_blocked_message(key, path))

        return run_with_error_report(self, load_recipe)


class LANDWRIGHT_OT_allow_outside_files(Operator):
    """Use the listed files. They are copied into exports, saved recipes and the .blend file"""

    bl_idname = "landwright.allow_outside_files"
    bl_label = "Allow Outside Files"
    bl_options = {"UNDO"}

    def execute(self, context: Context) -> set[str]:
        loaded_paths.allow_blocked_paths(context.scene)
        session.state.error = ""
        live_preview.stop_preview()  # Live mode then starts again, although no setting has changed.
        return {"FINISHED"}


class LANDWRIGHT_OT_save_recipe(RecipeFileMixin, ExportHelper, Operator):
    """Save all settings as a recipe file, with copies of its masks next to it. The command line can read it too"""

    bl_idname = "landwright.save_recipe"
    bl_label = "Save Recipe"

    def execute(self, context: Context) -> set[str]:
        def write_files() -> None:
            path, recipe = scene_inputs.resolve_blender_path(self.filepath), scene_inputs.collect_recipe(context.scene)
            embedded_inputs = input_files.flatten_input_files(input_files.read_input_files(recipe))
            files = input_files.bundle_recipe(
                recipe, embedded_inputs, path.name, f"{path.stem} {input_files.INPUT_DIRECTORY}"
            )
            obsolete_paths = input_files.find_obsolete_inputs(path.parent, files)
            write_files_with_backup(
                path.parent, files, lambda message: self.report({"WARNING"}, message), obsolete_paths
            )

        return run_with_error_report(self, write_files)
