"""Which settings have no effect because of other settings, and why.

A condition within one table is declared with `enable_when` instead. A test changes every setting that these rules
name, and requires the same world.
"""

from collections.abc import Callable
from dataclasses import dataclass
from fnmatch import fnmatchcase

from .derived_settings import has_prescribed_coast
from .sections.root import RecipeSettings


@dataclass(frozen=True)
class InactivityRule:
    reason: str  # At most 34 characters, which fit the sidebar.
    applies: Callable[[RecipeSettings], object]
    key_patterns: tuple[str, ...]  # Dotted keys, with `*` as a wildcard.


def _list_keys(section_name: str, names: str) -> tuple[str, ...]:
    return tuple(f"{section_name}.{name}" for name in names.split())


def _has_sea(recipe: RecipeSettings) -> bool:
    return recipe.water.sea or has_prescribed_coast(recipe)


def _can_have_rivers(recipe: RecipeSettings) -> bool:
    return bool(recipe.water.rivers or recipe.masks.rivers or recipe.modifiers)


def _make_empty_layer_rule(name: str) -> InactivityRule:
    """The limits still act on an empty layer, through its density map."""
    keys = _list_keys(f"scatter.{name}", "density_km2 split split_blend tilt scale_min scale_max sink_m radius_m")
    return InactivityRule("Count is 0", lambda recipe: not getattr(recipe.scatter, name).count, keys)


RANGE_LAYOUT_KEYS = _list_keys("mountains", "bearing_deg distance width massif variety")
VALLEY_KEYS = _list_keys("erosion", "age_myr plateau rugged_fraction glaciation river_grading")
SLOPE_KEYS = _list_keys("erosion", "ruggedness rock_hardness talus_deg sediment grain")
# The first rule that applies gives the reason.
# fmt: off
RULES = (
    InactivityRule("Only with a heightmap", lambda recipe: not recipe.heightmap.file,
                   _list_keys("heightmap", "range_m scale encoding detect_sea byte_order raw_columns")),
    InactivityRule("The heightmap gives the shape", lambda recipe: recipe.heightmap.file and not recipe.masks.mountains,
                   ("shape.*", "mountains.*")),
    InactivityRule("Set by the heightmap", lambda recipe: recipe.heightmap.file,
                   ("grid.aspect", "grid.exact_aspect")),
    InactivityRule("Not with a heightmap", lambda recipe: recipe.heightmap.file,
                   ("water.ocean", "water.anchors_m", "water.coast", *VALLEY_KEYS)),
    InactivityRule("Set by the land mask", lambda recipe: recipe.masks.land,
                   ("water.sea", "water.ocean", "water.anchors_m", "shape.falloff", "shape.falloff_width")),
    InactivityRule("Set by Ocean Area", has_prescribed_coast,
                   ("water.sea", "shape.falloff", "shape.falloff_width")),
    InactivityRule("Set by the mountain mask", lambda recipe: recipe.masks.mountains,
                   (*RANGE_LAYOUT_KEYS, "mountains.chains")),
    InactivityRule("Amount is 0", lambda recipe: not (recipe.mountains.amount or recipe.masks.mountains),
                   (*RANGE_LAYOUT_KEYS, "mountains.peak_spacing_m")),
    InactivityRule("Amount is 0", lambda recipe: not (recipe.mountains.amount or recipe.erosion.strength),
                   ("mountains.chains",)),
    InactivityRule("Not with Chains", lambda recipe: recipe.mountains.chains, RANGE_LAYOUT_KEYS),
    InactivityRule("Only with a noise offset",
                   lambda recipe: not (recipe.shape.offset_east_m or recipe.shape.offset_north_m),
                   ("mountains.follow_offset",)),
    InactivityRule("Only with a sea", lambda recipe: not _has_sea(recipe), ("water.sea_level_m", "water.coast")),
    InactivityRule("Only with a sea", lambda recipe: not (_has_sea(recipe) or recipe.heightmap.file),
                   ("planet.cut_ocean",)),
    InactivityRule("Erosion strength is 0", lambda recipe: not recipe.erosion.strength,
                   (*VALLEY_KEYS, "water.coast", "water.meander")),
    InactivityRule("Erosion strength is 0",
                   lambda recipe: not (recipe.erosion.strength or recipe.modifiers or recipe.landmarks), SLOPE_KEYS),
    InactivityRule("Only with rivers", lambda recipe: not _can_have_rivers(recipe),
                   ("water.meander", "water.river_width_m")),
    *(_make_empty_layer_rule(name) for name in ("trees", "bushes", "rocks")),
    InactivityRule("Only with an aspect other than 1",
                   lambda recipe: recipe.grid.aspect == 1 and not recipe.heightmap.file,
                   ("grid.snap_aspect", "grid.exact_aspect")),
    InactivityRule("Only with Climate Biomes or a mask", lambda recipe: not recipe.has_biomes,
                   ("biomes.*.by_*", *_list_keys("biomes.*", "temperature_c moisture ground_ramp rock_ramp layer bare "
                                                 "dunes_m forest bush_cover rock_cover trees bushes rocks"))),
    InactivityRule("Only with settlements or paths",
                   lambda recipe: not (recipe.paths or recipe.settlements.count or recipe.settlements.sites),
                   ("roads.max_grade", "roads.min_radius_m", "colors.road")),
    InactivityRule("Not with an overcast sky", lambda recipe: recipe.look.light == "overcast", ("look.cloud_cover",)),
    InactivityRule("Only with clouds", lambda recipe: recipe.look.clouds == "none", ("look.cloud_cover",)),
    InactivityRule("This target has no 16-bit heights", lambda recipe: recipe.export.target in ("godot", "gltf", "usd"),
                   _list_keys("export", "fixed_range range_low_m range_high_m")),
    InactivityRule("Always written for Godot", lambda recipe: recipe.export.target == "godot", ("export.exr",)),
    InactivityRule("Always written for Unreal", lambda recipe: recipe.export.target == "unreal",
                   ("export.maps.color", "export.maps.normal")),
)
# fmt: on


def get_inactive_reason(recipe: RecipeSettings, key: str) -> str:
    """Return why the setting `key` has no effect in `recipe`, or "" if no rule applies."""
    for rule in RULES:
        if any(fnmatchcase(key, pattern) for pattern in rule.key_patterns) and rule.applies(recipe):
            return rule.reason
    return ""
