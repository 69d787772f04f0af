// Each instance takes one cell of a grid that follows the camera in whole cells, so that no tuft moves.
shader_type spatial;
render_mode skip_vertex_transform, cull_disabled, diffuse_lambert;

#include "ground.gdshaderinc"

uniform float blade_height_m = 0.48;
uniform float spacing_m;
uniform int side_count;

varying vec3 color;
varying vec3 view_normal;

void vertex() {
	vec3 camera_m = CAMERA_POSITION_WORLD - origin_m;
	vec2 cell = floor(camera_m.xz / spacing_m) + vec2(ivec2(INSTANCE_ID % side_count, INSTANCE_ID / side_count) - side_count / 2);
	vec3 random = hash_cell(cell);
	vec2 root_m = (cell + random.xy) * spacing_m;
	vec2 uv = get_map_uv(root_m);
	vec3 base_m = vec3(root_m.x, sample_height_m(root_m), root_m.y);
	float clumps = textureLod(noise_map, root_m / 23.0, 0.0).r;
	float forest_weight = sample_weight(uv, forest_layer);
	float density = sample_weight(uv, grass_layer) + 0.9 * clumps * forest_weight;
	density -= 4.0 * (sample_weight(uv, road_layer) + sample_weight(uv, water_layer));
	float size = smoothstep(0.0, 0.2, density - 0.3 - 0.4 * random.z);
	size *= smoothstep(0.5, 0.3, distance(base_m, camera_m) / (spacing_m * float(side_count)));
	size *= float(uv == clamp(uv, 0.0, 1.0));
	float angle = 40.0 * random.x;
	vec2 offset_m = mat2(vec2(cos(angle), sin(angle)), vec2(-sin(angle), cos(angle))) * VERTEX.xz * 0.7 * spacing_m;
	float height_m = VERTEX.y * blade_height_m * size * (0.3 + 2.2 * clumps * clumps);
	offset_m += 0.12 * height_m * sin(1.7 * TIME + 0.6 * root_m.x + 5.0 * clumps);
	vec2 position_m = root_m + offset_m * min(2.0 * size, 1.0);
	VERTEX = (VIEW_MATRIX * vec4(origin_m + vec3(position_m.x, sample_height_m(position_m) + height_m, position_m.y), 1.0)).xyz;
	view_normal = mat3(VIEW_MATRIX) * decode_map_normal(textureLod(normal_map, uv, 0.0).rgb);
	NORMAL = view_normal;
	// Under trees, the map has the canopy's color.
	color = mix(decode_srgb(textureLod(color_map, uv, 0.0).rgb), 1.5 * layer_means[grass_layer], forest_weight);
	color *= compute_grass_tint(root_m);
	float dryness = 0.65 * fract(UV.x + random.y) + 0.7 * clumps * clumps;
	color *= mix(vec3(0.3), mix(vec3(0.8, 1.15, 0.8), vec3(3.0, 2.0, 1.8), dryness * dryness), UV.y);
}

void fragment() {
	ALBEDO = encode_output(color);
	NORMAL = view_normal;
	ROUGHNESS = 1.0;
	SPECULAR = 0.0;
}
