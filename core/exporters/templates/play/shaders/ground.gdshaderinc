// The world's maps, and the splat shading of its weight layers. terrain.gd sets the uniforms.
// Positions are in meters from the north-west corner.

#include "common.gdshaderinc"

uniform sampler2D height_map : filter_nearest, repeat_disable;
uniform sampler2D color_map : filter_linear_mipmap_anisotropic, repeat_disable;
uniform sampler2D normal_map : filter_linear_mipmap_anisotropic, repeat_disable;
// Four layers in each slice.
uniform sampler2DArray weight_maps : filter_linear_mipmap, repeat_disable;
uniform sampler2DArray layer_colors : filter_linear_mipmap_anisotropic, repeat_enable;
uniform sampler2DArray layer_normals : filter_linear_mipmap, repeat_enable;
// Height in red, roughness in green.
uniform sampler2DArray layer_surfaces : filter_linear_mipmap, repeat_enable;
uniform vec3 layer_means[32];
uniform float layer_sizes_m[32];
uniform int layer_count;
// Indices of the layers that have shading of their own; -1 if the world lacks one.
uniform int grass_layer;
uniform int forest_layer;
uniform int rock_layer;
uniform int road_layer;
uniform int water_layer;
uniform vec3 origin_m;
uniform float cell_m;

const vec3 BED_COLOR = vec3(0.075, 0.065, 0.04);

struct Surface {
	vec3 color;
	vec3 normal;
	float roughness;
	float height;
};

vec2 get_map_uv(vec2 position_m) {
	return (position_m / cell_m + 0.5) / vec2(textureSize(height_map, 0));
}

float fetch_height_m(ivec2 cell) {
	return texelFetch(height_map, clamp(cell, ivec2(0), textureSize(height_map, 0) - 1), 0).r;
}

// Returns the height of the finest terrain mesh.
float sample_height_m(vec2 position_m) {
	ivec2 cell = ivec2(floor(position_m / cell_m));
	vec2 t = position_m / cell_m - vec2(cell);
	float excess = t.x + t.y - 1.0;
	vec2 weights = t - max(excess, 0.0);
	return fetch_height_m(cell + ivec2(excess > 0.0 ? 1 : 0)) * abs(excess)
			+ fetch_height_m(cell + ivec2(1, 0)) * weights.x + fetch_height_m(cell + ivec2(0, 1)) * weights.y;
}

float sample_weight(vec2 uv, int layer) {
	return layer < 0 ? 0.0 : textureLod(weight_maps, vec3(uv, float(layer / 4)), 0.0)[layer % 4];
}

vec3 decode_map_normal(vec3 pixel) {
	return normalize((pixel.xzy - 0.5) * vec3(1.0, 1.0, -1.0));
}

// Moves a vertex toward the camera, so that a surface on the ground stays in front of the coarser terrain chunks.
vec3 apply_depth_bias(vec3 view_position) {
	return view_position * (1.0 - 0.03 * smoothstep(60.0 * cell_m, 300.0 * cell_m, length(view_position)));
}

// Returns the factor for lush and dry patches.
vec3 compute_grass_tint(vec2 position_m) {
	vec2 uv = position_m / cell_m;
	float patches = textureLod(noise_map, uv / 500.0, 0.0).r;
	float swales = textureLod(noise_map, uv / 70.0, 0.0).r;
	vec3 tint = mix(vec3(0.8, 0.76, 0.75), vec3(1.42, 1.05, 0.95), smoothstep(0.38, 0.7, 0.75 * patches + 0.25 * swales));
	return tint * mix(vec3(1.08), vec3(0.72, 0.7, 0.68), smoothstep(0.5, 0.66, swales));
}

// Samples a layer on the plane of tangent and bitangent. Its color is relative to the mean, and its normal an offset.
Surface sample_layer(int layer, vec3 position_m, mat3 gradients, vec3 tangent, vec3 bitangent, float scale) {
	mat3 projection = transpose(mat3(tangent, -bitangent, vec3(0.0))) / (layer_sizes_m[layer] * scale);
	vec3 uv = vec3((projection * position_m).xy, float(layer));
	vec2 dx = (projection * gradients[0]).xy;
	vec2 dy = (projection * gradients[1]).xy;
	vec3 color = decode_srgb(textureGrad(layer_colors, uv, dx, dy).rgb) / layer_means[layer];
	vec2 slope = textureGrad(layer_normals, uv, dx, dy).xy * 2.0 - 1.0;
	vec2 surface = textureGrad(layer_surfaces, uv, dx, dy).xy;
	return Surface(color, slope.x * tangent + slope.y * bitangent, surface.y, surface.x);
}

Surface sample_layer_from_above(int layer, vec3 position_m, mat3 gradients, float scale) {
	return sample_layer(layer, position_m, gradients, vec3(1.0, 0.0, 0.0), vec3(0.0, 0.0, -1.0), scale);
}

// Projects the rock texture along the axis that is nearest to normal, at two scales.
Surface sample_rock(vec3 position_m, mat3 gradients, vec3 normal, float scale) {
	vec3 extent = abs(normal);
	bool is_top = extent.y > 1.5 * max(extent.x, extent.z);
	vec3 tangent = is_top || extent.z > extent.x ? vec3(1.0, 0.0, 0.0) : vec3(0.0, 0.0, 1.0);
	vec3 bitangent = is_top ? vec3(0.0, 0.0, -1.0) : vec3(0.1, 1.0, -0.06);
	Surface coarse = sample_layer(rock_layer, position_m, gradients, tangent, bitangent, scale);
	Surface fine = sample_layer(rock_layer, position_m, gradients, tangent, bitangent, 0.17 * scale);
	return Surface(coarse.color * fine.color, coarse.normal + 0.8 * fine.normal, fine.roughness, coarse.height);
}

// map_m selects the maps' texels, and position_m the textures'. gradients holds its screen-space derivatives.
Surface shade_ground(vec2 map_m, vec3 position_m, mat3 gradients, vec3 normal) {
	float footprint_m = max(length(gradients[0]), length(gradients[1]));
	vec2 warp = vec2(sample_noise(position_m.xz, 1.7 * cell_m), sample_noise(position_m.zx, 1.9 * cell_m)) - 0.5;
	vec2 uv = get_map_uv(map_m + 1.5 * cell_m * warp);
	vec2 uv_dx = dFdx(uv);
	vec2 uv_dy = dFdy(uv);
	float mottling = sample_noise(position_m.xz, 0.9) + sample_noise(position_m.zx + position_m.y, 4.3 * cell_m) - 1.0;
	vec3 map_color = decode_srgb(texture(color_map, uv).rgb);
	// Near the camera, the layer with the highest texel wins, so that a boundary is sharp.
	float sharpness = mix(5.0, 1.5, smoothstep(0.1 * cell_m, 2.0 * cell_m, footprint_m));
	vec3 warped_m = position_m + vec3(warp.x, 0.0, warp.y) * 0.7;
	Surface sum = Surface(vec3(0.0), vec3(0.0), 0.0, 0.0);
	vec3 map_mean = vec3(1e-5);
	vec4 weights = vec4(0.0);
	for (int layer = 0; layer < layer_count; layer++) {
		if (layer % 4 == 0) {
			weights = textureGrad(weight_maps, vec3(uv, float(layer / 4)), uv_dx, uv_dy);
		}
		float weight = weights[layer % 4];
		map_mean += weight * layer_means[layer];
		if (weight < 0.03) {
			continue;
		}
		Surface one;
		if (layer == rock_layer) {
			vec3 dithered = normal + 0.5 * vec3(warp.x, mottling, warp.y);
			one = sample_rock(position_m, gradients, dithered, 3.0 * max(cell_m, 2.0));
			one.color *= 0.6;
			one.normal += 2.5 * vec3(warp.y, mottling, warp.x);
		} else {
			one = sample_layer_from_above(layer, warped_m, gradients, 1.0);
		}
		if (layer == grass_layer) {
			one.color *= compute_grass_tint(position_m.xz);
			one.color *= mix(vec3(1.0), vec3(0.75, 0.62, 0.7), smoothstep(0.04, 0.2, mottling * -0.6 + warp.y));
			one.normal *= 0.6;
		}
		if (layer == water_layer) {
			// The map's blue stands for the water, which has no mesh on the distant terrain.
			one.color *= mix(BED_COLOR / layer_means[layer], vec3(1.0), smoothstep(0.3 * cell_m, cell_m, footprint_m));
		}
		if (layer == forest_layer) {
			one.color *= mix(vec3(2.6, 1.6, 1.6), vec3(0.75), smoothstep(0.05, 0.6, footprint_m));
		}
		weight = pow(weight * (0.5 + one.height), sharpness);
		sum.color += weight * one.color * layer_means[layer];
		sum.normal += weight * one.normal;
		sum.roughness += weight * one.roughness;
		sum.height += weight;
	}
	float total = max(sum.height, 1e-12);
	vec3 color = sum.color / total * min(map_color / map_mean, vec3(2.5)) * max(1.0 + 1.1 * mottling + 0.9 * warp.x, 0.3);
	vec3 relief = 1.2 * vec3(warp.x, 0.0, warp.y);
	// Snow would otherwise clip to white in the sun.
	color /= 1.0 + 1.8 * color.b * color.b;
	return Surface(color, normalize(normal + relief + sum.normal / total), sum.roughness / total, 0.5);
}

mat3 compute_gradients(vec3 position_m) {
	return mat3(dFdx(position_m), dFdy(position_m), vec3(0.0));
}

vec3 sample_map_normal(vec2 position_m) {
	return decode_map_normal(texture(normal_map, get_map_uv(position_m)).rgb);
}
