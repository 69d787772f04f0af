"""The panels of the Landwright sidebar tab, in their order. They contain drawing code only."""

from . import main, modifier_stack, overlays, recipe_sections, status

CLASSES = (
    status.LANDWRIGHT_PT_messages,
    main.LANDWRIGHT_MT_resolution,
    main.LANDWRIGHT_PT_main,
    *modifier_stack.CLASSES,
    recipe_sections.LANDWRIGHT_PT_modifiers,
    recipe_sections.LANDWRIGHT_PT_paint,
    recipe_sections.LANDWRIGHT_PT_roads,
    recipe_sections.LANDWRIGHT_PT_heightmap,
    overlays.LANDWRIGHT_PT_overlays,
    recipe_sections.LANDWRIGHT_PT_advanced,
)
