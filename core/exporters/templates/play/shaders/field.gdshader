// UV is the distance across the rows and inward from the outline. COLOR holds the sRGB color and the rows' contrast.
shader_type spatial;
render_mode skip_vertex_transform, diffuse_lambert;

#include "ground.gdshaderinc"

const float ROW_SPACING_M = 0.9;
const vec3 SOIL_COLOR = vec3(0.06, 0.04, 0.024);

varying vec3 position_m;

void vertex() {
	position_m = VERTEX;
	VERTEX = apply_depth_bias((MODELVIEW_MATRIX * vec4(VERTEX, 1.0)).xyz);
	NORMAL = MODELVIEW_NORMAL_MATRIX * NORMAL;
}

void fragment() {
	float clods = sample_noise(position_m.xz, 0.6);
	float patches = sample_noise(position_m.xz, 20.0);
	float rows = abs(fract((UV.x + patches) / ROW_SPACING_M) - 0.5) + 0.4 * (clods - 0.5);
	float furrows = mix(smoothstep(0.3, 0.05, rows), 0.3, smoothstep(0.2, 0.7, fwidth(UV.x) / ROW_SPACING_M));
	Surface surface = sample_layer_from_above(grass_layer, position_m, compute_gradients(position_m), 1.0);
	vec3 crop_color = decode_srgb(COLOR.rgb) * surface.color.g * (0.45 + 0.5 * clods + 0.5 * patches);
	surface.color = mix(crop_color, SOIL_COLOR, 0.7 * furrows * COLOR.a);
	surface.normal = normalize(sample_map_normal(position_m.xz) + 0.5 * surface.normal);
	if (UV.y + 1.5 * clods < 1.4) {
		discard;
	}
#include "output.gdshaderinc"
}
