shader_type sky;

#include "common.gdshaderinc"

// Linear colors.
uniform vec3 zenith_color;
uniform vec3 horizon_color;
uniform vec3 glow_color;
uniform vec3 cloud_light_color;
uniform vec3 cloud_shade_color;
uniform float cloud_cover : hint_range(0.0, 1.0);

float sample_clouds(vec2 uv) {
	return 0.8 * textureLod(noise_map, uv, 0.0).r + 0.2 * textureLod(noise_map, 4.3 * uv, 0.0).r;
}

void sky() {
	float up = max(EYEDIR.y, 0.0);
	float sun_cosine = dot(EYEDIR, LIGHT0_DIRECTION);
	vec3 haze_color = mix(horizon_color, glow_color, pow(max(sun_cosine, 0.0), 6.0));
	vec3 color = mix(zenith_color, haze_color, exp(-4.5 * up));
	color += LIGHT0_COLOR * (8.0 * smoothstep(0.9998, 0.9999, sun_cosine) + 0.4 * pow(max(sun_cosine, 0.0), 90.0));
	vec2 uv = 0.1 * EYEDIR.xz / (up + 0.22);
	float density = sample_clouds(uv);
	float threshold = mix(0.7, 0.2, cloud_cover);
	// A cloud is lit where it is thinner toward the sun and toward the zenith.
	float light = 0.7 + 5.0 * (density - sample_clouds(0.975 * uv + 0.006 * LIGHT0_DIRECTION.xz));
	vec3 cloud_color = mix(cloud_shade_color, cloud_light_color, clamp(light - 1.5 * (density - threshold), 0.0, 1.0));
	float opacity = smoothstep(threshold, threshold + 0.09, density) * smoothstep(0.0, 0.14, up) * step(0.001, cloud_cover);
	COLOR = encode_output(mix(color, cloud_color, opacity));
}
