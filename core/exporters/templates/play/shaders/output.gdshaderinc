// Writes a Surface named surface, inside fragment().
ALBEDO = encode_output(surface.color);
NORMAL = mat3(VIEW_MATRIX) * surface.normal;
ROUGHNESS = surface.roughness;
SPECULAR = 0.3 * (1.0 - surface.roughness);
