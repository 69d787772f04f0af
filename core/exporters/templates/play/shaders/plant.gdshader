shader_type spatial;
render_mode cull_disabled, diffuse_lambert;

#include "model.gdshaderinc"

// Stands for the shade within a crown, which is finer than the shadow map.
uniform float leaf_brightness = 0.72;

void fragment() {
	float stains = sample_stains(position_m * vec3(1.0, 0.25, 1.0), 0.16);
	float translucency = min(2.0 * COLOR.a, 1.0);
	vec3 color = decode_srgb(COLOR.rgb) * mix(vec3(0.3 + 1.9 * stains * stains), variation.rgb * leaf_brightness, translucency);
	ALBEDO = encode_output(add_snow(color, (mat3(INV_VIEW_MATRIX) * NORMAL).y, stains, variation.a));
	BACKLIGHT = vec3(0.4, 0.35, 0.1) * translucency;
	ROUGHNESS = 1.0;
	SPECULAR = 0.0;
}
