@tool
extends "chunk_tree.gd"
## All instances of one asset, as MultiMesh chunks with levels of detail, and their collision shapes.
##
## The instances are sorted by the Morton code of their position, so each chunk is one slice of the buffer.

const Resources := preload("resources.gd")
const Terrain := preload("terrain.gd")
const FLOATS_PER_INSTANCE := 20  # A 3 x 4 matrix, a color and custom data.
const MAX_SHAPES_PER_BODY := 256

@export var data: Resource
## The material of a generated model.
@export var material: ShaderMaterial
## The terrain whose maps the material reads. It must precede this node.
@export_node_path("Node3D") var terrain_path := ^"../../Terrain"
## Meshes that replace the levels of detail, finest first. The last one also replaces all coarser levels.
@export var mesh_overrides: Array[Mesh] = []
@export var has_collision := true

var _buffer: PackedFloat32Array
var _codes: PackedInt32Array
var _meshes: Array[Mesh] = []
## For each depth: `shift` (the bits of a Morton code within a chunk), `level` (-1 for none), and distances.
var _depths: Array


func _ready() -> void:
	_buffer = data.get_meta("buffer")
	_codes = data.get_meta("codes")
	_depths = data.get_meta("depths")
	var bound_material := (get_node(terrain_path) as Terrain).bind_material(material)
	var materials: Array = data.get_meta("materials").map(Resources.create_material)
	for surfaces: Array in data.get_meta("levels"):
		var mesh := ArrayMesh.new()
		for surface: Dictionary in surfaces:
			Resources.add_surface(mesh, surface, materials[surface.material] if "material" in surface else bound_material)
		var override: Mesh = mesh_overrides[mini(_meshes.size(), mesh_overrides.size() - 1)] if mesh_overrides else null
		_meshes.append(override if override else mesh)
	if has_collision and not Engine.is_editor_hint():
		_add_collision()


func get_instance_transform(index: int) -> Transform3D:
	var start := index * FLOATS_PER_INSTANCE
	return Transform3D(_get_column(start), _get_column(start + 1), _get_column(start + 2), _get_column(start + 3))


func _get_column(offset: int) -> Vector3:
	return Vector3(_buffer[offset], _buffer[offset + 4], _buffer[offset + 8])


## A chunk's `cell` holds the start and the end of its slice.
func _create_children(parent: Chunk) -> Array[Chunk]:
	var chunks: Array[Chunk] = []
	var depth: Dictionary = _depths[parent.depth + 1]
	var start := parent.cell.x
	while start < (parent.cell.y if parent.depth >= 0 else _codes.size()):
		var chunk := Chunk.new()
		chunk.depth = parent.depth + 1
		chunk.cell = Vector2i(start, _codes.bsearch((_codes[start] >> depth.shift) + 1 << depth.shift))
		chunk.split_distance_m = depth.split_distance_m
		var bounds := _compute_bounds(chunk.cell)
		chunk.center = bounds.get_center()
		if depth.level >= 0:
			chunk.geometry = _create_geometry(chunk.cell, bounds, depth)
		chunks.append(chunk)
		start = chunk.cell.y
	return chunks


func _compute_bounds(slice: Vector2i) -> AABB:
	var bounds := AABB(_get_column(slice.x * FLOATS_PER_INSTANCE + 3), Vector3.ZERO)
	for index in range(slice.x + 1, slice.y):
		bounds = bounds.expand(_get_column(index * FLOATS_PER_INSTANCE + 3))
	return bounds


func _create_multimesh(slice: Vector2i, level: int) -> MultiMesh:
	var multimesh := MultiMesh.new()
	multimesh.transform_format = MultiMesh.TRANSFORM_3D
	multimesh.use_colors = true
	multimesh.use_custom_data = true
	multimesh.mesh = _meshes[level]
	multimesh.instance_count = slice.y - slice.x
	multimesh.buffer = _buffer.slice(slice.x * FLOATS_PER_INSTANCE, slice.y * FLOATS_PER_INSTANCE)
	return multimesh


func _create_geometry(slice: Vector2i, bounds: AABB, depth: Dictionary) -> MultiMeshInstance3D:
	var node := MultiMeshInstance3D.new()
	node.multimesh = _create_multimesh(slice, depth.level)
	var radius_m := 0.0
	for corner_index in 8:
		radius_m = maxf(radius_m, node.multimesh.mesh.get_aabb().get_endpoint(corner_index).length())
	node.custom_aabb = bounds.grow(radius_m * data.get_meta("max_scale"))
	node.visibility_range_end = depth.cull_distance_m
	if not depth.casts_shadows:
		node.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
	elif depth.level == 0 and data.get_meta("has_shadow_proxy") and mesh_overrides.is_empty():
		var proxy := MultiMeshInstance3D.new()
		proxy.multimesh = _create_multimesh(slice, 1)
		proxy.custom_aabb = node.custom_aabb
		proxy.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_SHADOWS_ONLY
		node.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
		node.add_child(proxy)
	return node


func _add_collision() -> void:
	var colliders: Array = data.get_meta("colliders")
	if colliders.is_empty():
		return
	var shapes := colliders.map(_create_shape)
	for start in range(0, _codes.size(), MAX_SHAPES_PER_BODY):
		var body := StaticBody3D.new()
		for index in range(start, mini(start + MAX_SHAPES_PER_BODY, _codes.size())):
			var instance_transform := get_instance_transform(index)
			for shape_index in shapes.size():
				var center: Vector3 = colliders[shape_index].center[0]
				Resources.add_shape(body, shapes[shape_index], instance_transform.translated_local(center))
		add_child(body)


func _create_shape(collider: Dictionary) -> Shape3D:
	var size: Vector3 = collider.size[0]
	if collider.shape == "capsule":
		var capsule := CapsuleShape3D.new()
		capsule.radius = 0.5 * size.x
		capsule.height = maxf(size.y, size.x)
		return capsule
	if collider.shape == "box":
		var box := BoxShape3D.new()
		box.size = size
		return box
	var hull := ConvexPolygonShape3D.new()
	hull.points = collider.points
	return hull
