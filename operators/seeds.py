"""Operators that randomize, browse and select the seed."""

import secrets

from bpy.props import IntProperty
from bpy.types import Context, Operator

from ..addon import seed_browser
from ..core.config.limits import MAX_SEED
from .base import run_with_error_report


class LANDWRIGHT_OT_new_seed(Operator):
    """Choose a different seed at random"""

    bl_idname = "landwright.new_seed"
    bl_label = "New Seed"
    bl_options = {"UNDO"}

    def execute(self, context: Context) -> set[str]:
        settings = context.scene.landwright
        settings.seed = (settings.seed + 1 + secrets.randbelow(99_999)) % 100_000
        return {"FINISHED"}


class LANDWRIGHT_OT_browse_seeds(Operator):
    """Show preview maps of the next seeds with these settings"""

    bl_idname = "landwright.browse_seeds"
    bl_label = "Browse Seeds"

    def execute(self, context: Context) -> set[str]:
        first_seed = seed_browser.state.seeds[-1] + 1 if seed_browser.state.seeds else context.scene.landwright.seed
        return run_with_error_report(
            self,
            lambda: seed_browser.browse_seeds(context.scene, first_seed % (MAX_SEED - seed_browser.SEEDS_PER_PAGE)),
        )


class LANDWRIGHT_OT_use_seed(Operator):
    """Use this seed"""

    bl_idname = "landwright.use_seed"
    bl_label = "Use Seed"
    bl_options = {"UNDO", "INTERNAL"}

    seed: IntProperty()  # type: ignore[valid-type]

    def execute(self, context: Context) -> set[str]:
        context.scene.landwright.seed = self.seed
        return {"FINISHED"}
