// Shaders compute in linear color, and decode their textures themselves.

uniform sampler2D noise_map : filter_linear_mipmap, repeat_enable;

vec3 decode_srgb(vec3 color) {
	return color * (color * (color * 0.305306 + 0.682171) + 0.012523);
}

// The Compatibility renderer expects sRGB outputs.
vec3 encode_output(vec3 color) {
#if CURRENT_RENDERER == RENDERER_COMPATIBILITY
	return max(1.055 * pow(max(color, vec3(0.0)), vec3(1.0 / 2.4)) - 0.055, vec3(0.0));
#else
	return color;
#endif
}

// Returns fractal noise from 0 to 1, whose largest features are about size_m wide.
float sample_noise(vec2 position_m, float size_m) {
	return texture(noise_map, position_m / (8.0 * size_m) + size_m).r;
}

vec3 hash_cell(vec2 cell) {
	uvec2 bits = uvec2(ivec2(cell) + 0x100000);
	uint state = bits.x * 747796405u + bits.y * 2891336453u;
	state = (state ^ (state >> 15u)) * 2246822519u;
	state = (state ^ (state >> 13u)) * 3266489917u;
	state ^= state >> 16u;
	return vec3(uvec3(state, state >> 10u, state >> 20u) & uvec3(1023u)) / 1023.0;
}

// Returns a random value for the nearest of a jittered grid of points, and the distance to the edge of its cell.
vec2 sample_voronoi(vec2 position) {
	vec3 nearest = vec3(9.0, 9.0, 0.0);
	for (int index = 0; index < 9; index++) {
		vec2 cell = floor(position) + vec2(ivec2(index % 3, index / 3) - 1);
		vec3 random = hash_cell(cell);
		float separation = distance(cell + 0.1 + 0.8 * random.xy, position);
		nearest.y = min(nearest.y, max(nearest.x, separation));
		nearest.xz = separation < nearest.x ? vec2(separation, random.z) : nearest.xz;
	}
	return vec2(nearest.z, nearest.y - nearest.x);
}
