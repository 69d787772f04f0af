"""Draws the overlays with the GPU module. They are no data-blocks, so no render, export or file can contain them."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ...core.numerics.array_types import FloatArray
from ...core.raster.grid import Grid
from ...core.visualization.overlay_maps import OverlayMap
from ..data.mesh_arrays import read_array, read_attribute, read_triangles, read_vertex_normals

INDEX_CONTOUR_STEP = 5  # Every fifth contour is bold.
BORDER_COLOR, BORDER_WIDTH_PX = (1.0, 0.85, 0.1), 2.0
BORDER_LIFT_FRACTION = 0.002  # Of the world's extent, so that the ground does not hide half of the line's width.
OCCLUDED_BORDER_OPACITY = 0.15

VERTEX_SOURCE = """
void main() {
  uv = map_position.xy;
  height_m = map_position.z;
  shade = 0.62 + 0.42 * max(dot(normal, vec3(-0.5, 0.5, 0.707)), 0.0);
  gl_Position = projection * vec4(position, 1.0);
  /* Move toward the viewer, or the terrain's own depth would hide every other pixel. */
  gl_Position.z -= depth_bias.x * gl_Position.w + depth_bias.y;
}
"""
FRAGMENT_SOURCE = """
vec2 sample_bilinear(vec2 point) {
  ivec2 last = textureSize(values, 0) - 1;
  vec2 index = clamp(point, 0.0, 1.0) * vec2(last);
  ivec2 first = min(ivec2(index), last - 1);
  vec2 t = index - vec2(first);
  return mix(
      mix(texelFetch(values, first, 0).rg, texelFetch(values, first + ivec2(1, 0), 0).rg, t.x),
      mix(texelFetch(values, first + ivec2(0, 1), 0).rg, texelFetch(values, first + ivec2(1, 1), 0).rg, t.x), t.y);
}

/* Lines fade where they are only a few pixels apart, and on ground that is exactly level. */
float compute_contour_coverage(float level, float half_width_px) {
  float step_per_px = length(vec2(dFdx(level), dFdy(level)));
  float distance_px = abs(fract(level + 0.5) - 0.5) / max(step_per_px, 1e-9);
  float visibility = (1.0 - smoothstep(0.2, 0.5, step_per_px)) * step(1e-5, step_per_px);
  return clamp(half_width_px + 0.5 - distance_px, 0.0, 1.0) * visibility;
}

void main() {
  int size = textureSize(palette, 0).x;
  vec2 value = sample_bilinear(uv);
  vec3 color = texelFetch(palette, ivec2(clamp(int(value.x * float(size)), 0, size - 1), 0), 0).rgb;
  color = pow(color * shade, vec3(2.2));
  float level = height_m / max(contour_intervals_m.x, 1e-6), index_level = height_m / max(contour_intervals_m.y, 1e-6);
  float line = max(0.7 * compute_contour_coverage(level, 0.5), 0.95 * compute_contour_coverage(index_level, 1.0));
  line *= float(contour_intervals_m.x > 0.0);
  /* The maps are light, and the terrain's own colors are dark. */
  vec3 line_color = opacity > 0.4 ? vec3(0.02, 0.01, 0.005) : vec3(0.85, 0.75, 0.55);
  output_color = mix(vec4(color, 1.0) * opacity, vec4(line_color, 1.0), line);
  output_color *= smoothstep(0.3, 0.7, value.y);
}
"""


@cache
def _get_shader() -> Any:
    interface, info = gpu.types.GPUStageInterfaceInfo("landwright_overlay"), gpu.types.GPUShaderCreateInfo()
    for data_type, name in (("VEC2", "uv"), ("FLOAT", "height_m"), ("FLOAT", "shade")):
        interface.smooth(data_type, name)
    for slot, name in enumerate(("position", "normal", "map_position")):
        info.vertex_in(slot, "VEC3", name)
    for data_type, name in (
        ("MAT4", "projection"), ("VEC2", "depth_bias"), ("VEC2", "contour_intervals_m"), ("FLOAT", "opacity"),
    ):  # fmt: skip
        info.push_constant(data_type, name)
    for slot, name in enumerate(("values", "palette")):
        info.sampler(slot, "FLOAT_2D", name)
    info.vertex_out(interface)
    info.fragment_out(0, "VEC4", "output_color")
    info.vertex_source(VERTEX_SOURCE)
    info.fragment_source(FRAGMENT_SOURCE)
    return gpu.shader.create_from_info(info)


def release_shader() -> None:
    _get_shader.cache_clear()


@dataclass(frozen=True, eq=False)
class SurfaceArrays:
    vertex_attributes: dict[str, FloatArray]  # By the name of the shader's input.
    triangles: np.ndarray


def read_surface(mesh: bpy.types.Mesh, grid: Grid, is_curved: bool) -> SurfaceArrays:
    """Return the evaluated terrain `mesh`. "map_position" is the position in the maps, 0 to 1, and the height."""
    position_m = read_attribute(mesh, "position", 3)
    flat_m = read_attribute(mesh, "flat_m", 3) if is_curved and "flat_m" in mesh.attributes else position_m
    width_m, depth_m = grid.size_m
    map_position = flat_m * np.array([1 / width_m, -1 / depth_m, 1], np.float32) + np.array([0.5, 0.5, 0], np.float32)
    if len(mesh.loops) == 3 * len(mesh.polygons) > 0:  # Much quicker than `loop_triangles`.
        triangles = read_array(mesh.attributes[".corner_vert"].data, "value", 1, np.int32).reshape(-1, 3)
    else:
        triangles = read_triangles(mesh)
    normals = read_vertex_normals(mesh)
    return SurfaceArrays({"position": position_m, "normal": normals, "map_position": map_position}, triangles)


def create_surface_batch(surface: SurfaceArrays) -> Any:
    return batch_for_shader(_get_shader(), "TRIS", surface.vertex_attributes, indices=surface.triangles)


def _create_texture(pixels: FloatArray, texture_format: str) -> Any:
    flat_pixels = np.ascontiguousarray(pixels, np.float32).ravel()
    buffer = gpu.types.Buffer("FLOAT", flat_pixels.size, flat_pixels)
    return gpu.types.GPUTexture(pixels.shape[1::-1], format=texture_format, data=buffer)


def create_map_textures(overlay_map: OverlayMap) -> dict[str, Any]:
    """Return the shader's textures by name."""
    return {
        "values": _create_texture(np.dstack([overlay_map.values, overlay_map.is_shown]), "RG16F"),
        "palette": _create_texture(np.insert(overlay_map.palette, 3, 1.0, axis=1)[None], "RGBA16F"),
    }


def draw_surface(batch: Any, textures: dict[str, Any], opacity: float, contour_interval_m: float) -> None:
    """Draw the map with `opacity`, and contours unless `contour_interval_m` is 0, with the current GPU matrices."""
    shader, projection = _get_shader(), gpu.matrix.get_projection_matrix()
    shader.bind()
    shader.uniform_float("projection", projection @ gpu.matrix.get_model_view_matrix())
    # A few steps of the depth buffer and, in perspective, a fraction of the distance.
    is_perspective = projection[3][3] == 0
    shader.uniform_float("depth_bias", (5e-7, -3e-4 * projection[2][3]) if is_perspective else (2e-6, 0.0))
    shader.uniform_float("contour_intervals_m", (contour_interval_m, INDEX_CONTOUR_STEP * contour_interval_m))
    shader.uniform_float("opacity", opacity)
    for name, texture in textures.items():
        shader.uniform_sampler(name, texture)
    gpu.state.blend_set("ALPHA_PREMULT")
    gpu.state.depth_test_set("LESS_EQUAL")
    gpu.state.face_culling_set("BACK")
    batch.draw(shader)
    gpu.state.face_culling_set("NONE")
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("NONE")


def draw_border(points_m: FloatArray) -> None:
    """Draw the polyline `points_m` and, where something is in front of it, a faint copy."""
    shader = gpu.shader.from_builtin("POLYLINE_UNIFORM_COLOR")
    lifted_m = points_m + np.array([0.0, 0.0, BORDER_LIFT_FRACTION * np.ptp(points_m[:, :2])])
    batch = batch_for_shader(shader, "LINE_STRIP", {"pos": np.ascontiguousarray(lifted_m, np.float32)})
    shader.bind()
    shader.uniform_float("viewportSize", gpu.state.viewport_get()[2:])
    shader.uniform_float("lineWidth", BORDER_WIDTH_PX * bpy.context.preferences.system.ui_scale)
    gpu.state.blend_set("ALPHA")
    for depth_test, opacity in (("LESS_EQUAL", 1.0), ("NONE", OCCLUDED_BORDER_OPACITY)):
        gpu.state.depth_test_set(depth_test)
        shader.uniform_float("color", (*BORDER_COLOR, opacity))
        batch.draw(shader)
    gpu.state.blend_set("NONE")
