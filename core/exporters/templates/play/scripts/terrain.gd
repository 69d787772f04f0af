@tool
extends "chunk_tree.gd"
## The ground: chunks that a vertex shader displaces, and collision with the same triangles as the finest of them.
##
## The node's origin is the world's north-west corner.

const Resources := preload("resources.gd")
const CHUNK_CELL_COUNT := 64
const COLLISION_CELL_COUNT := 127
const BORDER_HEIGHT_M := 1000.0

@export var data: Resource
@export var material: ShaderMaterial
## A chunk is subdivided when the camera is closer than this many times its width.
@export_range(1.0, 8.0) var split_factor := 1.6

var _heights: Image
var _cell_m: float
var _cell_counts: Vector2i
var _max_depth: int
var _shader_parameters: Dictionary
var _chunk_mesh: ArrayMesh


func _ready() -> void:
	var size: PackedInt32Array = data.get_meta("sample_counts")
	_heights = Image.create_from_data(size[0], size[1], false, Image.FORMAT_RF, data.get_meta("heights"))
	_cell_m = data.get_meta("cell_m")
	_cell_counts = _heights.get_size() - Vector2i.ONE
	_max_depth = 0
	while CHUNK_CELL_COUNT << _max_depth < maxi(_cell_counts.x, _cell_counts.y):
		_max_depth += 1
	_shader_parameters = data.get_meta("shader_parameters").duplicate()
	_shader_parameters.height_map = ImageTexture.create_from_image(_heights)
	_shader_parameters.origin_m = global_position
	for key: String in data.get_meta("textures"):
		_shader_parameters[key] = Resources.create_texture(data.get_meta("textures")[key])
	for key: String in data.get_meta("texture_arrays"):
		_shader_parameters[key] = Resources.create_texture_array(data.get_meta("texture_arrays")[key])
	_chunk_mesh = ArrayMesh.new()
	Resources.add_surface(_chunk_mesh, _create_chunk_surface(), bind_material(material))
	if not Engine.is_editor_hint():
		_add_collision()
		_add_border()


## Returns a copy of `source` with the terrain's maps. They would be saved into the scene if `source` held them.
func bind_material(source: ShaderMaterial) -> ShaderMaterial:
	var bound: ShaderMaterial = source.duplicate()
	for key: String in _shader_parameters:
		bound.set_shader_parameter(key, _shader_parameters[key])
	return bound


## Returns a grid with a unit cell. The outermost vertices, at y = -1, form a skirt that hides cracks between chunks.
func _create_chunk_surface() -> Dictionary:
	var vertices := PackedVector3Array()
	var indices := PackedInt32Array()
	var pitch := CHUNK_CELL_COUNT + 3
	for row in range(-1, CHUNK_CELL_COUNT + 2):
		for column in range(-1, CHUNK_CELL_COUNT + 2):
			var inner := Vector2i(column, row).clampi(0, CHUNK_CELL_COUNT)
			var index := vertices.size()
			vertices.append(Vector3(inner.x, 0.0 if inner == Vector2i(column, row) else -1.0, inner.y))
			if maxi(row, column) <= CHUNK_CELL_COUNT:
				# The diagonal runs from north-east to south-west, as in HeightMapShape3D.
				indices.append_array([index, index + 1, index + pitch, index + 1, index + pitch + 1, index + pitch])
	return {"vertices": vertices, "indices": indices}


func _create_children(parent: Chunk) -> Array[Chunk]:
	var chunks: Array[Chunk] = []
	var stride := 1 << (_max_depth - parent.depth - 1)
	for offset: Vector2i in [Vector2i.ZERO, Vector2i.RIGHT, Vector2i.DOWN, Vector2i.ONE]:
		var chunk := Chunk.new()
		chunk.cell = 2 * parent.cell + offset
		chunk.depth = parent.depth + 1
		var corner := chunk.cell * stride * CHUNK_CELL_COUNT
		if corner.x >= _cell_counts.x or corner.y >= _cell_counts.y:
			continue
		var spacing_m := stride * _cell_m
		var width_m := spacing_m * CHUNK_CELL_COUNT
		var ranges: Dictionary = data.get_meta("height_ranges")[chunk.depth]
		var range_m: Vector2 = ranges.values[chunk.cell.y * ranges.column_count + chunk.cell.x]
		var node := MeshInstance3D.new()
		node.mesh = _chunk_mesh
		node.position = Vector3(corner.x, 0.0, corner.y) * _cell_m
		node.scale = Vector3(spacing_m, 1.0, spacing_m)
		node.custom_aabb = AABB(
			Vector3(0.0, range_m.x - spacing_m, 0.0),
			Vector3(CHUNK_CELL_COUNT, range_m.y - range_m.x + 2.0 * spacing_m, CHUNK_CELL_COUNT)
		)
		chunk.geometry = node
		chunk.center = node.transform * node.custom_aabb.get_center()
		chunk.split_distance_m = split_factor * maxf(width_m, range_m.y - range_m.x) if stride > 1 else 0.0
		chunks.append(chunk)
	return chunks


func _add_collision() -> void:
	var body := StaticBody3D.new()
	body.name = "Collision"
	# Jolt builds a height field only from a square, so the last chunks overlap their neighbors.
	var cell_count := mini(COLLISION_CELL_COUNT, mini(_cell_counts.x, _cell_counts.y))
	for row in range(0, _cell_counts.y, cell_count):
		for column in range(0, _cell_counts.x, cell_count):
			var corner := Vector2i(column, row).min(_cell_counts - Vector2i.ONE * cell_count)
			var shape := HeightMapShape3D.new()
			shape.map_width = cell_count + 1
			shape.map_depth = cell_count + 1
			var window := Rect2i(corner, Vector2i.ONE * (cell_count + 1))
			shape.map_data = _heights.get_region(window).get_data().to_float32_array()
			var center := Vector3(corner.x + 0.5 * cell_count, 0.0, corner.y + 0.5 * cell_count) * _cell_m
			Resources.add_shape(body, shape, Transform3D(Basis.from_scale(Vector3(_cell_m, 1.0, _cell_m)), center))
	add_child(body)


## Adds invisible walls around the world, on collision layer 2.
func _add_border() -> void:
	var body := StaticBody3D.new()
	body.name = "Border"
	body.collision_layer = 2
	var range_m: Vector2 = data.get_meta("height_ranges")[0].values[0]
	var shape := BoxShape3D.new()
	shape.size = Vector3(_cell_counts.x * _cell_m, range_m.y - range_m.x + BORDER_HEIGHT_M, _cell_counts.y * _cell_m)
	var center := 0.5 * shape.size + Vector3(0.0, range_m.x - 1.0, 0.0)
	for direction: Vector3 in [Vector3.LEFT, Vector3.RIGHT, Vector3.FORWARD, Vector3.BACK]:
		Resources.add_shape(body, shape, Transform3D(Basis.IDENTITY, center + direction * shape.size))
	add_child(body)
