@tool
extends EditorScript
## Builds a Terrain3D from this directory in the open scene. Choose File > Run. See README.txt.

const InstanceColliders := preload("instance_colliders.gd")
const MIN_COLLISION_SHAPE_SIZE := 8

var _directory: String = get_script().resource_path.get_base_dir()
var _data_directory := _directory.path_join("terrain_data")
var _asset_directory := _data_directory.path_join("assets")
var _root: Node


func _run() -> void:
	_root = EditorInterface.get_edited_scene_root()
	if _root == null:
		push_error("Open a 3D scene first.")
		return
	DirAccess.make_dir_recursive_absolute(_asset_directory)
	if not DirAccess.get_files_at(_data_directory).is_empty():
		push_error("%s holds an earlier import. Move or delete it first." % _data_directory)
		return
	var metadata := _read_json("Import.json")

	var terrain := Terrain3D.new()
	_add_node(terrain, _root, "Terrain3D")
	terrain.data_directory = _data_directory
	terrain.set("region_size", int(metadata.region_size))
	terrain.vertex_spacing = metadata.vertex_spacing
	terrain.material.world_background = Terrain3DMaterial.NONE
	_add_layers(terrain, metadata.ground_textures)

	var images: Array[Image] = [_read_image("Height.exr"), _read_image("Control.exr"), _read_image("Tint.png")]
	# The quarter cell keeps a rounding error from choosing the region before.
	var corner := Vector3(metadata.import_position[0] + 0.25, 0.0, metadata.import_position[1] + 0.25)
	terrain.data.import_images(images, corner * terrain.vertex_spacing, 0.0, 1.0)
	_break_up_holes(terrain, metadata, images[0].get_size())
	terrain.data.calc_height_range(true)
	_add_instances(terrain, metadata)
	terrain.data.save_directory(_data_directory)
	_save_resource(terrain.assets, "assets.tres")

	for file: String in metadata.water:
		_add_node(_instantiate_model(file), _root, file.get_file().get_basename())
	for file: String in metadata.get("structures", []):
		_add_structure(file)
	_add_level_features(_read_json(metadata.level))
	EditorInterface.mark_scene_as_unsaved()


func _read_json(file: String) -> Dictionary:
	return JSON.parse_string(FileAccess.get_file_as_string(_directory.path_join(file)))


## Reads the file itself, because Godot's imported copy may be compressed.
func _read_image(file: String) -> Image:
	return Image.load_from_file(ProjectSettings.globalize_path(_directory.path_join(file)))


func _instantiate_model(file: String) -> Node:
	return load(_directory.path_join(file)).instantiate()


func _load_mesh(file: String) -> Mesh:
	var model := _instantiate_model(file)
	var mesh: Mesh = model.find_children("*", "MeshInstance3D")[0].mesh
	model.free()
	return mesh


func _to_vector(values: Array) -> Vector3:
	return Vector3(values[0], values[1], values[2])


func _add_node(node: Node, parent: Node, label: String) -> Node:
	node.name = label.validate_node_name()
	parent.add_child(node, true)
	node.owner = _root
	return node


func _save_resource(resource: Resource, file: String) -> Resource:
	resource.take_over_path(_asset_directory.path_join(file))
	ResourceSaver.save(resource)
	return resource


func _save_scene(node: Node, file: String) -> PackedScene:
	var scene := PackedScene.new()
	scene.pack(node)
	node.free()
	return _save_resource(scene, file)


## Terrain3D expects the height in the color's alpha channel, and the roughness in the normal's.
func _pack_texture(rgb_file: String, alpha_file: String) -> Texture2D:
	var image := _read_image(rgb_file)
	var alpha := _read_image(alpha_file)
	image.convert(Image.FORMAT_RGBA8)
	alpha.convert(Image.FORMAT_R8)
	var pixels := image.get_data()
	var alpha_values := alpha.get_data()
	for index in alpha_values.size():
		pixels[4 * index + 3] = alpha_values[index]
	image.set_data(image.get_width(), image.get_height(), false, Image.FORMAT_RGBA8, pixels)
	image.generate_mipmaps()
	return _save_resource(ImageTexture.create_from_image(image), rgb_file.get_file().get_basename() + ".res")


func _add_layers(terrain: Terrain3D, layers: Array) -> void:
	var textures: Array[Terrain3DTextureAsset] = []
	for layer: Dictionary in layers:
		var texture := Terrain3DTextureAsset.new()
		texture.name = layer.layer
		texture.id = textures.size()
		texture.albedo_texture = _pack_texture(layer.color, layer.height)
		texture.normal_texture = _pack_texture(layer.normal, layer.roughness)
		texture.uv_scale = 1.0 / layer.tile_size_m
		texture.detiling_rotation = 0.25
		textures.append(texture)
	terrain.assets.set_texture_list(textures)
	terrain.material.show_checkered = false


## Godot Physics reports an error for a collision shape that has only holes, as in the padding beyond the world.
## An isolated vertex prevents that, and has no triangles.
func _break_up_holes(terrain: Terrain3D, metadata: Dictionary, size: Vector2i) -> void:
	var spacing_m := terrain.vertex_spacing
	var last := Vector2(metadata.size_m[0], metadata.size_m[1]) / spacing_m
	for row in range(1, size.y, MIN_COLLISION_SHAPE_SIZE):
		for column in range(1, size.x, MIN_COLLISION_SHAPE_SIZE):
			if column > last.x + 2 or row > last.y + 2:
				var vertex := Vector3(metadata.import_position[0] + column, 0.0, metadata.import_position[1] + row)
				terrain.data.set_control_hole((vertex + Vector3(0.25, 0.0, 0.25)) * spacing_m, false)


func _read_transforms(file: String) -> Dictionary:
	var transforms_by_name := {}
	var table := FileAccess.open(_directory.path_join(file), FileAccess.READ)
	table.get_line()
	while table.get_position() < table.get_length():
		var row := table.get_csv_line()
		var origin := Vector3(float(row[1]), float(row[2]), float(row[3]))
		var rotation := Quaternion(float(row[4]), float(row[5]), float(row[6]), float(row[7]))
		var scale := Basis.from_scale(Vector3(float(row[8]), float(row[9]), float(row[10])))
		transforms_by_name.get_or_add(row[0], []).append(Transform3D(Basis(rotation.normalized()) * scale, origin))
	return transforms_by_name


func _add_instances(terrain: Terrain3D, metadata: Dictionary) -> void:
	var transforms_by_name := _read_transforms(metadata.instances)
	var collision_parent := _add_node(Node3D.new(), _root, "InstanceCollision")
	for id: int in metadata.assets.size():
		var asset: Dictionary = metadata.assets[id]
		var mesh := Terrain3DMeshAsset.new()
		if not asset.lods.is_empty():
			mesh.scene_file = _create_lod_scene(asset.lods, "Mesh%d.scn" % id)
		mesh.name = asset.name
		terrain.assets.set_mesh_asset(id, mesh)
		mesh.height_offset = 0.0
		for level: int in asset.lods.size():
			mesh.set_lod_range(level, asset.lods[level].max_distance_m)
		var transforms: Array[Transform3D] = []
		transforms.assign(transforms_by_name.get(asset.name, []))
		terrain.instancer.add_transforms(id, transforms)
		if asset.colliders and transforms:
			var scene := _create_collision_scene(asset.colliders, transforms, "Collision%d.scn" % id)
			_add_node(scene.instantiate(PackedScene.GEN_EDIT_STATE_INSTANCE), collision_parent, asset.name)


## Terrain3D takes the levels of detail from the nodes named LOD0, LOD1 and so on.
func _create_lod_scene(lods: Array, file: String) -> PackedScene:
	var parent := Node3D.new()
	for level in lods.size():
		var node := MeshInstance3D.new()
		node.name = "LOD%d" % level
		node.mesh = _load_mesh(lods[level].file)
		parent.add_child(node)
		node.owner = parent
	parent.name = "Model"
	return _save_scene(parent, file)


func _create_collision_scene(colliders: Array, transforms: Array[Transform3D], file: String) -> PackedScene:
	var node := Node3D.new()
	node.name = "Collision"
	node.set_script(InstanceColliders)
	var shapes: Array[Shape3D] = []
	shapes.assign(colliders.map(_create_shape))
	node.shapes = shapes
	node.centers = PackedVector3Array(colliders.map(_get_shape_offset))
	node.transforms = transforms
	return _save_scene(node, file)


## A hull's points are in the model's space already.
func _get_shape_offset(collider: Dictionary) -> Vector3:
	return Vector3.ZERO if collider.shape == "convex" else _to_vector(collider.center)


func _create_shape(collider: Dictionary) -> Shape3D:
	if collider.shape == "convex":
		var hull := ConvexPolygonShape3D.new()
		var points := PackedVector3Array()
		for start in range(0, collider.points.size(), 3):
			points.append(_to_vector(collider.points.slice(start, start + 3)))
		hull.points = points
		return hull
	var shape: Shape3D = BoxShape3D.new() if collider.shape == "box" else CapsuleShape3D.new()
	if shape is BoxShape3D:
		shape.size = _to_vector(collider.size)
	else:
		shape.radius = 0.5 * collider.size[0]
		shape.height = maxf(collider.size[0], collider.size[1])
	return shape


func _add_structure(file: String) -> void:
	var stem := file.get_file().get_basename()
	var body := _add_node(StaticBody3D.new(), _root, stem)
	_add_node(_instantiate_model(file), body, "Model")
	var collision := CollisionShape3D.new()
	collision.shape = _save_resource(_load_mesh(file).create_trimesh_shape(), stem + "Shape.res")
	_add_node(collision, body, "Shape")


func _add_level_features(level: Dictionary) -> void:
	var parents := {"road": _add_node(Node3D.new(), _root, "Roads"), "river": _add_node(Node3D.new(), _root, "Rivers")}
	for spline: Dictionary in level.splines:
		var path := Path3D.new()
		path.curve = Curve3D.new()
		path.curve.bake_interval = 1.0
		var widths_m := PackedFloat32Array()
		for point: Dictionary in spline.points:
			path.curve.add_point(_to_vector(point.position))
			widths_m.append(point.width)
		path.set_meta("label", spline.name)
		path.set_meta("widths_m", widths_m)
		_add_node(path, parents[spline.kind], spline.name)
	var marker_parent := _add_node(Node3D.new(), _root, "Markers")
	for marker: Dictionary in level.markers:
		var node := _add_node(Marker3D.new(), marker_parent, marker.name)
		node.position = _to_vector(marker.position)
		node.set_meta("label", marker.name)
		node.set_meta("kind", marker.kind)
		node.set_meta("radius_m", marker.radius)
	var start := _add_node(Marker3D.new(), _root, "PlayerStart")
	start.position = _to_vector(level.player_start.position)
	start.basis = Basis.looking_at(_to_vector(level.player_start.forward))
