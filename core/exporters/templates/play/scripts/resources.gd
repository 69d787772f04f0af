@tool
## Converts the arrays and encoded images in the .res files to meshes and textures.

const ARRAY_INDICES := {
	"vertices": Mesh.ARRAY_VERTEX,
	"normals": Mesh.ARRAY_NORMAL,
	"tangents": Mesh.ARRAY_TANGENT,
	"colors": Mesh.ARRAY_COLOR,
	"uv": Mesh.ARRAY_TEX_UV,
	"uv2": Mesh.ARRAY_TEX_UV2,
	"indices": Mesh.ARRAY_INDEX,
}
const JPEG_FIRST_BYTE := 0xFF


static func decode_image(content: PackedByteArray) -> Image:
	var image := Image.new()
	if content[0] == JPEG_FIRST_BYTE:
		image.load_jpg_from_buffer(content)
	else:
		image.load_png_from_buffer(content)
	image.generate_mipmaps()
	return image


static func create_texture(content: PackedByteArray) -> Texture2D:
	return ImageTexture.create_from_image(decode_image(content))


static func create_texture_array(contents: Array) -> Texture2DArray:
	var images: Array[Image] = []
	images.assign(contents.map(decode_image))
	var texture := Texture2DArray.new()
	texture.create_from_images(images)
	return texture


static func add_surface(mesh: ArrayMesh, surface: Dictionary, material: Material) -> void:
	var arrays := []
	arrays.resize(Mesh.ARRAY_MAX)
	for key: String in ARRAY_INDICES:
		arrays[ARRAY_INDICES[key]] = surface.get(key)
	mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
	mesh.surface_set_material(mesh.get_surface_count() - 1, material)


## Returns the material of a model that the user supplied.
static func create_material(description: Dictionary) -> StandardMaterial3D:
	var material := StandardMaterial3D.new()
	material.albedo_color = description.color[0].linear_to_srgb()
	material.roughness = description.roughness
	material.texture_repeat = description.repeats
	if description.color_image:
		material.albedo_texture = create_texture(description.color_image)
	if description.normal_image:
		material.normal_enabled = true
		material.normal_texture = create_texture(description.normal_image)
	if description.cutout:
		material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA_SCISSOR
	elif material.albedo_color.a < 1.0:
		material.transparency = BaseMaterial3D.TRANSPARENCY_ALPHA
	if description.two_sided:
		material.cull_mode = BaseMaterial3D.CULL_DISABLED
	return material


static func add_shape(body: StaticBody3D, shape: Shape3D, shape_transform: Transform3D) -> void:
	var shape_owner := body.create_shape_owner(body)
	body.shape_owner_set_transform(shape_owner, shape_transform)
	body.shape_owner_add_shape(shape_owner, shape)
