@tool
extends Node3D
## A static mesh in chunks: water, road surfaces, fields, bridges or the distant terrain.

const Resources := preload("resources.gd")
const Terrain := preload("terrain.gd")

@export var data: Resource
@export var material: ShaderMaterial
## The terrain whose maps the material reads. It must precede this node.
@export_node_path("Node3D") var terrain_path := ^"../Terrain"
@export var has_collision := false
@export var casts_shadows := false
## 0 draws the chunks at any distance.
@export var max_distance_m := 0.0


func _ready() -> void:
	var bound_material := (get_node(terrain_path) as Terrain).bind_material(material)
	var body: StaticBody3D = StaticBody3D.new() if has_collision and not Engine.is_editor_hint() else null
	for surface: Dictionary in data.get_meta("chunks"):
		var mesh := ArrayMesh.new()
		Resources.add_surface(mesh, surface, bound_material)
		var node := MeshInstance3D.new()
		node.mesh = mesh
		node.visibility_range_end = max_distance_m
		if not casts_shadows:
			node.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
		add_child(node)
		if body:
			Resources.add_shape(body, _create_shape(surface.vertices, surface.indices), Transform3D.IDENTITY)
	if body:
		body.name = "Collision"
		add_child(body)


func _create_shape(vertices: PackedVector3Array, indices: PackedInt32Array) -> Shape3D:
	var corners := PackedVector3Array()
	corners.resize(indices.size())
	for index in indices.size():
		corners[index] = vertices[indices[index]]
	var shape := ConcavePolygonShape3D.new()
	shape.set_faces(corners)
	return shape
