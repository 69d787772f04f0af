shader_type spatial;
render_mode world_vertex_coords, diffuse_lambert;

#include "ground.gdshaderinc"

varying vec3 position_m;

void vertex() {
	ivec2 cell = min(ivec2(round((VERTEX.xz - origin_m.xz) / cell_m)), textureSize(height_map, 0) - 1);
	float skirt_m = (VERTEX.y - origin_m.y) * length(MODEL_MATRIX[0].xyz);
	position_m = vec3(float(cell.x) * cell_m, fetch_height_m(cell) + skirt_m, float(cell.y) * cell_m);
	VERTEX = origin_m + position_m;
	NORMAL = decode_map_normal(texelFetch(normal_map, cell, 0).rgb);
}

void fragment() {
	Surface surface = shade_ground(position_m.xz, position_m, compute_gradients(position_m), sample_map_normal(position_m.xz));
#include "output.gdshaderinc"
}
