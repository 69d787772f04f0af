// The generated models. COLOR holds the sRGB color and the translucency, and INSTANCE_CUSTOM a color factor and the
// snow cover.

#include "ground.gdshaderinc"

uniform bool is_instanced = true;

varying vec3 position_m;
varying vec4 variation;

void vertex() {
	position_m = (MODEL_MATRIX * vec4(VERTEX, 1.0)).xyz - origin_m;
	variation = is_instanced ? INSTANCE_CUSTOM : vec4(1.0, 1.0, 1.0, 0.0);
}

float sample_stains(vec3 point_m, float size_m) {
	return sample_noise(point_m.xz + point_m.y * vec2(0.3, 0.45), size_m);
}

vec3 add_snow(vec3 color, float normal_y, float stains, float snow_cover) {
	return mix(color, vec3(0.74, 0.77, 0.82), smoothstep(0.9, 1.25, 0.45 * normal_y + 0.5 * stains + 0.7 * snow_cover));
}
