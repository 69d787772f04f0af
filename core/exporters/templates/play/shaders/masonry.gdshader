// UV counts stones, tiles or planks. UV2.x is their contrast, which is negative if they are irregular.
shader_type spatial;
render_mode cull_disabled, diffuse_lambert;

#include "model.gdshaderinc"

// Returns a random value for the unit at a position, and the distance to its edge.
vec2 sample_courses(vec2 units) {
	units.x += 0.5 * floor(units.y);
	vec2 edge = 0.5 - abs(fract(units) - 0.5);
	return vec2(hash_cell(floor(units)).x, 2.0 * min(edge.x, edge.y));
}

void fragment() {
	float stains = sample_stains(position_m, 1.6);
	float contrast = abs(UV2.x) * smoothstep(0.9, 0.3, length(fwidth(UV)));
	vec2 unit = UV2.x < 0.0 ? sample_voronoi(UV) : sample_courses(UV);
	float brightness = mix(1.0, mix(0.5, 0.7 + 0.65 * unit.x, smoothstep(0.03, 0.2, unit.y)), contrast);
	vec3 color = decode_srgb(COLOR.rgb) * variation.rgb * brightness * (0.5 + 0.8 * stains);
	vec3 normal = mat3(INV_VIEW_MATRIX) * NORMAL;
	ALBEDO = encode_output(add_snow(color, normal.y, stains, variation.a));
	// The ambient light is uniform, so this distinguishes the faces in the shade.
	AO = 0.8 + 0.2 * normal.y + 0.15 * normal.x;
	ROUGHNESS = 1.0;
	SPECULAR = 0.0;
}
