@tool
extends Node3D
## A quadtree of meshes. Visibility ranges replace a chunk by its children near the camera.
##
## Children exist only while the camera is close to that range, so the node count does not grow with the world.

const PRELOAD_FACTOR := 1.25
const UNLOAD_FACTOR := 1.6
const UPDATE_DISTANCE_M := 4.0

var _root := Chunk.new()
var _camera_position := Vector3.INF
## Differs between nodes, so that they do not all update in the same frame.
var _update_distance_m := UPDATE_DISTANCE_M * randf_range(0.5, 1.0)


class Chunk:
	var cell := Vector2i.ZERO
	var depth := -1
	var center := Vector3.ZERO
	## The camera distance from `center` below which the children are drawn; 0 for a leaf.
	var split_distance_m := INF
	## Null for a chunk that is too far away to be drawn.
	var geometry: GeometryInstance3D
	var children: Array[Chunk] = []


func _process(_delta: float) -> void:
	var camera := get_viewport().get_camera_3d()
	if Engine.is_editor_hint():
		camera = Engine.get_singleton("EditorInterface").get_editor_viewport_3d().get_camera_3d()
	if camera and to_local(camera.global_position).distance_to(_camera_position) > _update_distance_m:
		_camera_position = to_local(camera.global_position)
		_update_chunk(_root)


## Returns the chunks that replace `_parent`. Those of the root, whose depth is -1, cover everything.
func _create_children(_parent: Chunk) -> Array[Chunk]:
	return []


func _update_chunk(chunk: Chunk) -> void:
	var distance_m := chunk.center.distance_to(_camera_position)
	if chunk.split_distance_m == 0.0:
		return
	if distance_m > UNLOAD_FACTOR * (chunk.split_distance_m + UPDATE_DISTANCE_M):
		_free_children(chunk)
	elif chunk.children.is_empty() and distance_m < PRELOAD_FACTOR * (chunk.split_distance_m + UPDATE_DISTANCE_M):
		_attach_children(chunk)
	for child in chunk.children:
		_update_chunk(child)


func _attach_children(chunk: Chunk) -> void:
	chunk.children = _create_children(chunk)
	for child in chunk.children:
		if child.geometry:
			child.geometry.physics_interpolation_mode = PHYSICS_INTERPOLATION_MODE_OFF
			add_child(child.geometry)
			if chunk.geometry:
				child.geometry.visibility_parent = child.geometry.get_path_to(chunk.geometry)
	if chunk.geometry:
		chunk.geometry.visibility_range_begin = chunk.split_distance_m


func _free_children(chunk: Chunk) -> void:
	if chunk.children.is_empty():
		return
	for child in chunk.children:
		_free_children(child)
		if child.geometry:
			# Otherwise the renderer keeps the freed instance among its parent's dependencies, and hides other chunks.
			child.geometry.visibility_parent = NodePath()
			child.geometry.free()
	chunk.children.clear()
	if chunk.geometry:
		chunk.geometry.visibility_range_begin = 0.0
