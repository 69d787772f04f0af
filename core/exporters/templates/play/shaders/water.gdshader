// UV is the flow in meters per second toward the east and the south. COLOR.r is the fraction of whitewater.
shader_type spatial;
render_mode skip_vertex_transform, cull_disabled, depth_draw_always, diffuse_lambert;

#include "ground.gdshaderinc"

const float FLOW_PERIOD_S = 2.0;
const int REFLECTION_STEP_COUNT = 16;
const float CANOPY_HEIGHT_M = 14.0;

uniform sampler2D wave_map : filter_linear_mipmap, repeat_enable;
uniform vec3 deep_color;
// The distance in water over which the bed fades to 1/e.
uniform float visibility_m = 1.1;

varying vec3 position_m;

void vertex() {
	position_m = VERTEX;
	VERTEX = (MODELVIEW_MATRIX * vec4(VERTEX, 1.0)).xyz;
	// Only inland water is narrow enough to vanish under a coarse chunk.
	VERTEX = mix(VERTEX, apply_depth_bias(VERTEX), COLOR.g);
	NORMAL = MODELVIEW_NORMAL_MATRIX * NORMAL;
}

// Returns the slope of the waves and a foam pattern.
vec3 sample_waves(vec2 point_m) {
	vec2 slope = texture(wave_map, point_m / 9.0).xy + texture(wave_map, point_m.yx / 61.0).xy - 1.0;
	return vec3(slope, sample_noise(point_m, 0.8));
}

// Returns the color of the land that a ray meets, and 1 in alpha if it meets any. Forest counts as higher ground.
vec4 trace_reflection(vec3 start_m, vec3 direction) {
	float distance_m = 3.0;
	for (int index = 0; index < REFLECTION_STEP_COUNT; index++) {
		vec3 point_m = start_m + direction * distance_m;
		vec2 uv = get_map_uv(point_m.xz);
		float top_m = fetch_height_m(ivec2(point_m.xz / cell_m + 0.5)) + CANOPY_HEIGHT_M * sample_weight(uv, forest_layer);
		if (top_m > point_m.y && uv == clamp(uv, 0.0, 1.0)) {
			return vec4(decode_srgb(textureLod(color_map, uv, 2.0).rgb) + vec3(0.02, 0.04, 0.08) * min(distance_m / 300.0, 1.0), 1.0);
		}
		distance_m *= 1.5;
	}
	return vec4(0.0);
}

void fragment() {
	vec2 uv = get_map_uv(position_m.xz);
	float depth_m = uv == clamp(uv, 0.0, 1.0) || COLOR.g > 0.5 ? position_m.y - sample_height_m(position_m.xz) : 100.0;
	depth_m = max(depth_m, 0.0);
	// Two copies drift with the flow, and each restarts while the other is shown.
	float phase = fract(TIME / FLOW_PERIOD_S + sample_noise(position_m.xz, 14.0));
	vec3 waves = mix(
			sample_waves(position_m.xz - UV * FLOW_PERIOD_S * (phase - 0.5)),
			sample_waves(position_m.xz - UV * FLOW_PERIOD_S * (fract(phase + 0.5) - 0.5) + 3.7), abs(2.0 * phase - 1.0));
	float foam = smoothstep(0.0, 0.25, waves.z - 0.85 + 0.6 * COLOR.r) * smoothstep(0.0, 0.1, COLOR.r);
	NORMAL = normalize(mat3(VIEW_MATRIX) * (vec3(waves.x, 0.0, waves.y) * (0.15 + 0.1 * length(UV)) + vec3(0.0, 1.0, 0.0)));
	vec3 reflected = mat3(INV_VIEW_MATRIX) * reflect(-VIEW, NORMAL);
	RADIANCE = trace_reflection(position_m + vec3(0.0, 0.3, 0.0), vec3(reflected.x, abs(reflected.y), reflected.z)) * 0.85;
	float fresnel = pow(1.0 - clamp(abs(dot(NORMAL, VIEW)), 0.0, 1.0), 4.0);
	float opacity = 1.0 - (1.0 - fresnel) * exp(-depth_m / visibility_m);
	vec3 shallow_color = deep_color * vec3(1.4, 1.0, 0.55);
	ALBEDO = encode_output(mix(mix(shallow_color, 0.6 * deep_color, smoothstep(0.0, 5.0, depth_m)), vec3(0.7), foam));
	ALPHA = max(opacity, foam) * smoothstep(0.0, 0.08, depth_m);
	ROUGHNESS = mix(0.12, 0.8, foam);
	SPECULAR = 0.35;
}
