shader_type spatial;
render_mode diffuse_lambert;

#include "model.gdshaderinc"

const vec3 MOSS_TINT = vec3(0.7, 0.78, 0.38);

void fragment() {
	vec3 normal = mat3(INV_VIEW_MATRIX) * NORMAL;
	float stains = sample_stains(position_m, 1.1);
	Surface surface = sample_rock(position_m, compute_gradients(position_m), normal, 1.3);
	vec3 tint = variation.rgb * mix(surface.color, MOSS_TINT, smoothstep(0.6, 0.75, stains + 0.1 * normal.y));
	surface.color = add_snow(decode_srgb(COLOR.rgb) * tint, normal.y, stains, variation.a);
	surface.normal = normalize(normal + surface.normal);
#include "output.gdshaderinc"
}
