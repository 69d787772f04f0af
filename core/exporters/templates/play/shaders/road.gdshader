// UV is the distance across the road and inward from its edge. COLOR holds the weights of the cobbles and of the
// grass between the wheel tracks, the opacity, and the weight of a bare cut.
shader_type spatial;
render_mode skip_vertex_transform, diffuse_lambert;

#include "ground.gdshaderinc"

const float TRACK_OFFSET_M = 0.8;
const float COBBLE_SIZE_M = 0.2;

varying vec3 position_m;
varying vec3 mesh_normal;

void vertex() {
	position_m = VERTEX;
	mesh_normal = NORMAL;
	VERTEX = apply_depth_bias((MODELVIEW_MATRIX * vec4(VERTEX, 1.0)).xyz);
	NORMAL = MODELVIEW_NORMAL_MATRIX * NORMAL;
}

void fragment() {
	mat3 gradients = compute_gradients(position_m);
	float patches = sample_noise(position_m.xz, 2.6) - 0.5;
	float raggedness = 1.2 * patches + 0.8 * (sample_noise(position_m.xz, 0.3) - 0.5);
	float median = smoothstep(0.55, 0.8, COLOR.g * smoothstep(0.6, 0.1, abs(UV.x)) + raggedness);
	float coverage = smoothstep(-0.2, 0.2, UV.y + raggedness) * smoothstep(0.4, 0.6, COLOR.b + raggedness);
	vec3 normal = normalize(mesh_normal);
	Surface ground = shade_ground(position_m.xz, position_m, gradients, normal);
	// Only a raised shoulder is drawn. Any other would cover the road that it meets.
	if (coverage < 0.02 && position_m.y < sample_height_m(position_m.xz) + 0.2) {
		discard;
	}
	Surface gravel = sample_layer_from_above(road_layer, position_m, gradients, 1.0);
	float tracks = smoothstep(0.45, 0.1, abs(abs(UV.x + 0.4 * patches) - TRACK_OFFSET_M));
	vec3 tint = gravel.color * mix(vec3(0.82, 0.78, 0.62), vec3(1.1, 1.06, 0.9), tracks);
	float cobbles = smoothstep(0.6, 0.85, COLOR.r * smoothstep(-0.2, 0.6, UV.y) + patches);
	if (cobbles > 0.0) {
		vec2 stone = sample_voronoi(position_m.xz / COBBLE_SIZE_M);
		float brightness = (0.75 + 0.5 * stone.x) * (0.5 + 0.55 * smoothstep(0.0, 0.25, stone.y));
		brightness = mix(brightness, 0.88, smoothstep(0.2, 1.0, length(gradients[1]) / COBBLE_SIZE_M));
		tint = mix(tint, vec3(0.92, 0.94, 0.95) * brightness, cobbles);
	}
	vec3 color = mix(layer_means[road_layer] * tint * (1.0 - 0.5 * patches), layer_means[grass_layer] * gravel.color * 0.8, median);
	Surface surface = Surface(
			mix(ground.color, color, coverage), normalize(mix(ground.normal, normal + gravel.normal, coverage)), 0.95, 0.5);
#include "output.gdshaderinc"
}
