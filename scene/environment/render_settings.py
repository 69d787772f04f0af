"""Render engine, sampling and color management of the preview render. The user's own values take precedence.

A property is assigned only while it has Blender's default or the value last assigned here, or when the `picture`
setting that it follows changes.
"""

from typing import Any

import bpy
from bpy.types import Scene

from ...core import InputError
from ...core.config.sections.rendering import EnvironmentSettings, RenderSettings
from ..data.stored_names import GENERATED_VALUES_KEY, IS_GRADED_KEY
from ..data.user_overrides import is_close
from ..nodes.uniforms import get_uniform
from . import bloom

ENGINE_IDS = {"cycles": "CYCLES", "eevee": "BLENDER_EEVEE"}
# The scene properties that follow each `picture` setting, by RNA path.
PATHS_BY_SETTING = {
    "engine": ("render.engine",),
    "width": ("render.resolution_x",),
    "height": ("render.resolution_y",),
    "samples": ("cycles.samples", "eevee.taa_render_samples"),
}
CYCLES_VALUES: dict[str, Any] = {
    "cycles.denoising_quality": "BALANCED",
    "cycles.max_bounces": 4,
    "cycles.diffuse_bounces": 1,
    "cycles.glossy_bounces": 2,
    "cycles.caustics_reflective": False,
    "cycles.caustics_refractive": False,
    "cycles.filter_width": 1.2,
    "cycles.use_light_tree": False,  # With one light, the light tree is only overhead.
}
EEVEE_VOLUME_VALUES = {
    "eevee.use_volume_custom_range": True,
    "eevee.use_volumetric_shadows": True,
    "eevee.volumetric_tile_size": "4",
    "eevee.volumetric_samples": 128,
}
VOLUME_RANGE_SPANS = {"eevee.volumetric_start": 0.05, "eevee.volumetric_end": 4.0}


def _resolve_path(scene: Scene, path: str) -> tuple[Any, str]:
    """Return the struct that owns the property `path`, and the property's name."""
    struct_name, name = path.split(".")
    return getattr(scene, struct_name), name


def _has_default_value(scene: Scene, path: str) -> bool:
    owner, name = _resolve_path(scene, path)
    if path.startswith("cycles."):  # These also record an assignment of the default value.
        return not owner.is_property_set(name)
    return is_close(getattr(owner, name), owner.bl_rna.properties[name].default)


def _get_setting_values(settings: RenderSettings) -> dict[str, Any]:
    """Return the value of each property that follows a `picture` setting, by path."""
    return {
        path: ENGINE_IDS[settings.engine] if name == "engine" else getattr(settings, name)
        for name, paths in PATHS_BY_SETTING.items()
        for path in paths
    }


def _get_volume_values(scene: Scene) -> dict[str, Any]:
    span_m = get_uniform(scene, "span_m")
    return EEVEE_VOLUME_VALUES | {path: spans * span_m for path, spans in VOLUME_RANGE_SPANS.items()}


def _get_cycles_values(look: EnvironmentSettings) -> dict[str, Any]:
    import _cycles

    has_gpu = bpy.context.preferences.addons["cycles"].preferences.has_active_device()
    # Some distributions build Blender without the denoiser.
    values = CYCLES_VALUES | {"cycles.use_denoising": _cycles.with_openimagedenoise}
    # A prefilter blurs the albedo of grass and stones. Only volumes make that pass noisy enough to need it.
    values["cycles.denoising_prefilter"] = "FAST" if look.clouds == "volumetric" else "NONE"
    return values | ({"cycles.device": "GPU"} if has_gpu else {})


def _estimate_assigned_values(scene: Scene, settings: RenderSettings) -> dict[str, Any]:
    """Return the values that a render of a format 1 file, which does not record them, has assigned to `scene`."""
    values = {"render.resolution_percentage": 100}
    default_values = _get_setting_values(RenderSettings())
    for path, value in _select_available_values(_get_setting_values(settings)).items():
        # A property that has a setting's default predates a change of that setting.
        if scene.path_resolve(path) == default_values[path]:
            values[path] = default_values[path]
        elif not path.endswith("samples"):  # Only one engine's samples were assigned.
            values[path] = value
    if not _has_default_value(scene, "eevee.taa_render_samples"):
        values["eevee.use_raytracing"] = True
    if not all(_has_default_value(scene, path) for path in EEVEE_VOLUME_VALUES):
        values |= _get_volume_values(scene)
    return values


def _get_assigned_values(scene: Scene, settings: RenderSettings) -> Any:
    """Return the scene's mutable record of the values last assigned, by path."""
    if GENERATED_VALUES_KEY not in scene:
        scene[GENERATED_VALUES_KEY] = _estimate_assigned_values(scene, settings) if scene.get(IS_GRADED_KEY) else {}
    return scene[GENERATED_VALUES_KEY]


def _assign_values(scene: Scene, assigned_values: Any, values: dict[str, Any], force: bool = False) -> None:
    """Assign `values` by path. Without `force`, skip the properties that the user has overridden."""
    for path, value in values.items():
        owner, name = _resolve_path(scene, path)
        has_record = path in assigned_values
        if force or (
            is_close(getattr(owner, name), assigned_values[path]) if has_record else _has_default_value(scene, path)
        ):
            setattr(owner, name, value)
            assigned_values[path] = value


def _is_cycles_enabled() -> bool:
    return "cycles" in bpy.context.preferences.addons


def _select_available_values(values: dict[str, Any]) -> dict[str, Any]:
    """Return `values` without those that need the Cycles add-on, if it is disabled."""
    return {
        path: value
        for path, value in values.items()
        if _is_cycles_enabled() or not (path.startswith("cycles.") or value == "CYCLES")
    }


def apply_changed_setting(scene: Scene, settings: RenderSettings, name: str) -> None:
    """Assign the `picture` setting `name`, which has just changed, even to properties that the user has overridden."""
    values = {path: _get_setting_values(settings)[path] for path in PATHS_BY_SETTING.get(name, ())}
    _assign_values(scene, _get_assigned_values(scene, settings), _select_available_values(values), force=True)


def configure_render(scene: Scene, settings: RenderSettings, look: EnvironmentSettings) -> None:
    """Set the engine, resolution, sampling and post-processing. Raise InputError if Cycles is required but disabled."""
    if settings.engine == "cycles" and not _is_cycles_enabled():
        raise InputError(
            "The Cycles add-on is disabled. Enable it in Blender's preferences, or set picture.engine to eevee."
        )
    assigned_values = _get_assigned_values(scene, settings)
    values = _select_available_values(_get_setting_values(settings)) | {"render.resolution_percentage": 100}
    _assign_values(scene, assigned_values, values)
    if scene.render.engine == ENGINE_IDS["cycles"]:
        _assign_values(scene, assigned_values, _get_cycles_values(look))
    elif scene.render.engine == ENGINE_IDS["eevee"]:
        _assign_values(scene, assigned_values, {"eevee.use_raytracing": True})  # For reflections in lakes.
        if look.clouds == "volumetric":
            _assign_values(scene, assigned_values, _get_volume_values(scene))
    bloom.ensure_bloom_tree(scene, look)
    view_settings = scene.view_settings
    if not scene.get(IS_GRADED_KEY) and (view_settings.view_transform, view_settings.look) == ("AgX", "None"):
        view_settings.look = "AgX - High Contrast"
    scene[IS_GRADED_KEY] = True
