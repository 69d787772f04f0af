"""Blender operators. Each reads the settings, runs a job, and passes the result to the `scene` package."""

from .color_ramps import LANDWRIGHT_OT_edit_ramp, LANDWRIGHT_OT_ramp_from_photo
from .concept_image import LANDWRIGHT_OT_open_concept, LANDWRIGHT_OT_pick_color, LANDWRIGHT_OT_trace
from .export import LANDWRIGHT_OT_export, LANDWRIGHT_OT_export_map
from .freeze import LANDWRIGHT_OT_freeze, LANDWRIGHT_OT_unfreeze
from .generate import LANDWRIGHT_OT_generate
from .landmarks import LANDWRIGHT_OT_add_landmark
from .list_items import LANDWRIGHT_OT_edit_list
from .manual_edits import LANDWRIGHT_OT_discard_edits, LANDWRIGHT_OT_hand_edit
from .mask_painting import LANDWRIGHT_OT_paint, LANDWRIGHT_OT_rebuild_base, LANDWRIGHT_OT_stop_painting
from .modifiers import MODIFIER_OPERATORS
from .recipe_io import LANDWRIGHT_OT_allow_outside_files, LANDWRIGHT_OT_load_recipe, LANDWRIGHT_OT_save_recipe
from .render import LANDWRIGHT_OT_render
from .roads import LANDWRIGHT_OT_add_path, LANDWRIGHT_OT_draw_path
from .seeds import LANDWRIGHT_OT_browse_seeds, LANDWRIGHT_OT_new_seed, LANDWRIGHT_OT_use_seed
from .settlements import LANDWRIGHT_OT_add_settlement, LANDWRIGHT_OT_edit_settlement
from .tile_directory import LANDWRIGHT_OT_choose_tile_directory

CLASSES = (
    LANDWRIGHT_OT_generate,
    LANDWRIGHT_OT_export,
    LANDWRIGHT_OT_export_map,
    LANDWRIGHT_OT_render,
    LANDWRIGHT_OT_freeze,
    LANDWRIGHT_OT_unfreeze,
    LANDWRIGHT_OT_new_seed,
    LANDWRIGHT_OT_browse_seeds,
    LANDWRIGHT_OT_use_seed,
    LANDWRIGHT_OT_load_recipe,
    LANDWRIGHT_OT_allow_outside_files,
    LANDWRIGHT_OT_save_recipe,
    LANDWRIGHT_OT_choose_tile_directory,
    LANDWRIGHT_OT_edit_list,
    LANDWRIGHT_OT_add_landmark,
    LANDWRIGHT_OT_add_path,
    LANDWRIGHT_OT_add_settlement,
    LANDWRIGHT_OT_edit_settlement,
    LANDWRIGHT_OT_draw_path,
    *MODIFIER_OPERATORS,
    LANDWRIGHT_OT_edit_ramp,
    LANDWRIGHT_OT_ramp_from_photo,
    LANDWRIGHT_OT_paint,
    LANDWRIGHT_OT_stop_painting,
    LANDWRIGHT_OT_rebuild_base,
    LANDWRIGHT_OT_open_concept,
    LANDWRIGHT_OT_pick_color,
    LANDWRIGHT_OT_trace,
    LANDWRIGHT_OT_hand_edit,
    LANDWRIGHT_OT_discard_edits,
)
