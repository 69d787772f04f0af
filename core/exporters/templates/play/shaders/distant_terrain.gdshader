// UV is the position in the world whose maps a vertex repeats.
shader_type spatial;
render_mode cull_disabled, diffuse_lambert;

#include "ground.gdshaderinc"

varying vec3 position_m;

void vertex() {
	position_m = VERTEX;
}

void fragment() {
	// The chain rule converts the slope at UV to a slope at this position.
	vec3 source_normal = sample_map_normal(UV);
	vec2 source_slope = source_normal.xz / source_normal.y;
	mat2 jacobian = mat2(dFdx(UV), dFdy(UV)) * inverse(mat2(dFdx(position_m.xz), dFdy(position_m.xz)));
	vec2 slope = clamp(source_slope * jacobian, -4.0, 4.0);
	Surface surface = shade_ground(UV, position_m, compute_gradients(position_m), normalize(vec3(slope.x, 1.0, slope.y)));
#include "output.gdshaderinc"
}
