"""Validation of the constraints between settings. Single values are validated when they are converted."""

import math
from collections.abc import Iterable

from ..errors import InputError
from ..raster.grid import find_nearest_divisor
from . import color_ramps
from .fields import Section
from .limits import MAX_INSTANCES, MAX_SAMPLES, MIN_SAMPLES
from .schema import format_suggestion
from .sections.land_cover import ROAD_LAYER, WEIGHT_LAYERS
from .sections.root import RecipeSettings
from .sections.scatter import ExtraLayerSettings


def validate_recipe(recipe: RecipeSettings) -> None:
    """Raise InputError for the first constraint that `recipe` violates."""
    _validate_grid(recipe)
    _validate_scatter(recipe)
    _validate_biomes(recipe)
    _validate_modifiers(recipe)
    _validate_settlements(recipe)
    if (radius_m := recipe.planet.radius_m) and recipe.grid.samples:
        # The corners must not pass the equator, and the minimum height must stay above the sphere's center.
        min_radius_m = math.ceil(
            1.00001 * max(math.hypot(*recipe.sample_grid.size_m) / math.pi, 1.0 - recipe.shape.base_m)
        )
        if radius_m < min_radius_m / 1.00001:
            raise InputError(
                f"planet.radius_m = {radius_m:g} is too small for this world. "
                f"The nearest valid value is {min_radius_m}."
            )
    black_m, white_m = recipe.heightmap.range_m
    if black_m == white_m:
        raise InputError(f"heightmap.range_m = [{black_m:g}, {white_m:g}] has zero extent. The two values must differ.")
    for index, road in enumerate(recipe.paths):
        if len(road.points_m) < 2:
            raise InputError(f"paths[{index}].points_m requires at least two points.")


def _validate_grid(recipe: RecipeSettings) -> None:
    if not recipe.grid.samples:
        return  # The sample count comes from the elevation file, and is validated once that is read.
    if recipe.grid.samples < MIN_SAMPLES:
        raise InputError(
            f"grid.samples = {recipe.grid.samples} is below the minimum. The nearest valid value is {MIN_SAMPLES}."
        )
    cell_count, tile_count, grid = recipe.grid.samples - 1, recipe.export.tiles, recipe.sample_grid
    if grid.rows > MAX_SAMPLES:
        raise InputError(
            f"grid.aspect = {recipe.grid.aspect:g} gives {grid.rows} samples from north to south; the limit "
            f"is {MAX_SAMPLES}. The nearest valid value is {int(1000 * (MAX_SAMPLES - 1) / cell_count) / 1000:g}."
        )
    if cell_count % tile_count:
        cells_per_tile = min(max(round(cell_count / tile_count), -(-32 // tile_count)), (MAX_SAMPLES - 1) // tile_count)
        raise InputError(
            f"export.tiles = {tile_count} does not divide the grid's {cell_count} cells. The nearest valid value is "
            f"{find_nearest_divisor(cell_count, tile_count)}; or set grid.samples to {cells_per_tile * tile_count + 1}."
        )
    if 0 < recipe.export.instance_tile_m < (min_tile_m := grid.span_m / 128):
        raise InputError(
            f"export.instance_tile_m = {recipe.export.instance_tile_m:g} gives more than 128 tiles per side. "
            f"The nearest valid value is {min_tile_m:g}."
        )


def _validate_unique_names(key: str, names: Iterable[str]) -> None:
    """Reject duplicate names, ignoring case because some file systems are case-insensitive."""
    seen_names = set()
    for name in names:
        if name.lower() in seen_names:
            raise InputError(f"{key}: the name {name!r} is taken. Names must be unique, ignoring case.")
        seen_names.add(name.lower())


def _validate_limits(key: str, section: Section, templates: Iterable[str]) -> None:
    """Reject a minimum above its maximum. Each of `templates` gives both names, with "min" and "max" for %s."""
    for template in templates:
        minimum, maximum = getattr(section, template % "min"), getattr(section, template % "max")
        if minimum > maximum and (maximum or template != "water_%s_m"):  # water_max_m = 0 means no limit.
            raise InputError(
                f"{key}.{template % 'min'} = {minimum:g} exceeds {template % 'max'}. "
                f"The nearest valid value is {maximum:g}."
            )


def _validate_modifiers(recipe: RecipeSettings) -> None:
    for index, modifier in enumerate(recipe.modifiers):
        _validate_limits(f"modifiers[{index}]", modifier, ("slope_%s_deg", "height_%s_m"))
        if modifier.closed and not modifier.mask and len(modifier.points_m) < 3:
            raise InputError(f"modifiers[{index}].points_m requires at least three points with closed = true.")
        if not modifier.file:
            raise InputError(f"modifiers[{index}].file is empty. Name an elevation file, or a built-in stamp.")
        if len(modifier.elevations_m) not in (0, len(modifier.points_m)):
            raise InputError(
                f"modifiers[{index}].elevations_m has {len(modifier.elevations_m)} values "
                f"for {len(modifier.points_m)} points. Give one for each point, or none."
            )


def _validate_settlements(recipe: RecipeSettings) -> None:
    sites = recipe.settlements.sites
    _validate_unique_names("settlements.sites", (site.name for site in sites if site.name))
    for index, site in enumerate(sites):
        key = f"settlements.sites[{index}]"
        if site.action == "rename" and not (site.name and site.replaces):
            raise InputError(f"{key}: action = 'rename' requires the new name, and the generated one in replaces.")
        if site.action == "delete" and not (site.name or site.replaces):
            raise InputError(f"{key}: action = 'delete' requires the name of an automatic settlement.")
        if site.name.startswith("junction:"):
            raise InputError(
                f"{key}.name = {site.name!r} may not start with 'junction:', as the names of junctions do."
            )


def _validate_scatter(recipe: RecipeSettings) -> None:
    first_uses: dict[str, tuple[str, str]] = {}  # Asset name -> (kind, setting key).
    _validate_unique_names("scatter.extra", ["tree", "bush", "rock", *(layer.name for layer in recipe.scatter.extra)])
    asset_lists = []
    for name, layer in recipe.scatter_layers.items():
        key, kind = (
            recipe.get_layer_keys("")[name].rstrip("."),
            layer.kind if isinstance(layer, ExtraLayerSettings) else name,
        )
        if not name.replace(" ", "").isalnum():
            raise InputError(f"scatter.extra: the name {name!r} may contain only letters, digits and spaces.")
        if len(name.encode()) > 55:  # It is part of a mesh attribute name, which is limited to 63 bytes.
            raise InputError(f"scatter.extra: the name {name!r} is over 55 bytes long. Choose a shorter name.")
        _validate_limits(key, layer, ("scale_%s", "slope_%s_deg", "height_%s_m", "water_%s_m"))
        if layer.count and not layer.assets + layer.high_assets:
            raise InputError(f"{key}.assets is empty. Add an asset name, or set {key}.count to 0.")
        asset_lists.append((key, kind, layer.assets + layer.high_assets))
    for biome in recipe.biomes if recipe.has_biomes else ():
        asset_lists += [(f"biomes.{biome.name}", kind, assets) for kind, assets in biome.assets.items()]
    for key, kind, assets in asset_lists:
        for asset in assets:
            validate_asset_name(key, asset)
            if first_uses.setdefault(asset, (kind, key))[0] != kind:
                raise InputError(
                    f"{key}: the asset name {asset!r} is also in {first_uses[asset][1]}, with a different kind."
                )
    if (instance_count := sum(layer.count for layer in recipe.scatter_layers.values())) > MAX_INSTANCES:
        raise InputError(f"The scatter layers' counts sum to {instance_count}; the limit is {MAX_INSTANCES}.")


def _validate_biomes(recipe: RecipeSettings) -> None:
    _validate_unique_names("biomes", (biome.name for biome in recipe.biomes))
    _validate_unique_names("ramps", (color_ramp.name for color_ramp in recipe.ramps))
    layer_names = dict.fromkeys([*WEIGHT_LAYERS, ROAD_LAYER, *(biome.layer for biome in recipe.biomes if biome.layer)])
    _validate_unique_names("biomes.layer", layer_names)
    ramp_names = [*color_ramps.RAMP_LIBRARY, *(color_ramp.name.lower() for color_ramp in recipe.ramps)]
    for biome in recipe.biomes:
        key, layer = f"biomes.{biome.name}", biome.layer
        # A layer name becomes a file name and a mesh attribute name. Blender's built-in attributes are lowercase.
        if layer and (not layer.isalnum() or layer[0].islower() or layer in ("Water", ROAD_LAYER, "UVMap")):
            raise InputError(
                f"{key}.layer = {layer!r} must consist of letters and digits, start with an uppercase letter, "
                "and not be Water, Road or UVMap."
            )
        if len(layer.encode()) > 63:
            raise InputError(f"{key}.layer = {layer!r} is over 63 bytes long. Choose a shorter name.")
        for name in (biome.ground_ramp, biome.rock_ramp):
            if name.lower() not in ramp_names:
                raise InputError(f"{key}: unknown ramp {name!r}.{format_suggestion(name, ramp_names)}")


def validate_asset_name(key: str, asset: str) -> None:
    """Prevent CSV injection: a spreadsheet would evaluate such a name in an instance table as a formula."""
    if asset[0] in "=+-@" or asset != asset.strip() or not asset.isprintable():
        raise InputError(
            f"{key}: the asset name {asset!r} may not start with = + - or @, "
            "start or end with a space, or contain control characters."
        )
