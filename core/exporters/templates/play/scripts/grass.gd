@tool
extends Node3D
## Tufts of grass around the camera. The vertex shader places them on the ground, where its Grass layer is.

const Resources := preload("resources.gd")
const Terrain := preload("terrain.gd")
const BLADES_PER_TUFT := 9
## For each ring: the distance between tufts, and the radius at which they have vanished.
const RINGS_M: Array[Vector2] = [Vector2(0.25, 12.0), Vector2(0.6, 36.0)]

@export var material: ShaderMaterial
## The terrain whose maps the material reads. It must precede this node.
@export_node_path("Node3D") var terrain_path := ^"../Terrain"


func _ready() -> void:
	var tuft := _create_tuft_surface()
	for ring_m in RINGS_M:
		var side_count := ceili(2.0 * ring_m.y / ring_m.x)
		var ring_material := (get_node(terrain_path) as Terrain).bind_material(material)
		ring_material.set_shader_parameter("spacing_m", ring_m.x)
		ring_material.set_shader_parameter("side_count", side_count)
		var mesh := ArrayMesh.new()
		Resources.add_surface(mesh, tuft, ring_material)
		var node := MultiMeshInstance3D.new()
		node.multimesh = MultiMesh.new()
		node.multimesh.transform_format = MultiMesh.TRANSFORM_3D
		node.multimesh.mesh = mesh
		node.multimesh.instance_count = side_count * side_count
		for index in node.multimesh.instance_count:
			node.multimesh.set_instance_transform(index, Transform3D.IDENTITY)
		node.custom_aabb = AABB().grow(1e6)
		node.cast_shadow = GeometryInstance3D.SHADOW_CASTING_SETTING_OFF
		node.physics_interpolation_mode = PHYSICS_INTERPOLATION_MODE_OFF
		add_child(node)


## Returns one triangle for each blade, in a tuft of unit radius and height. UV.x is a random value for each blade.
func _create_tuft_surface() -> Dictionary:
	var vertices := PackedVector3Array()
	var uv := PackedVector2Array()
	for index in BLADES_PER_TUFT:
		var outward := Vector3.RIGHT.rotated(Vector3.UP, 2.4 * index)
		var base := outward * sqrt((index + 0.5) / BLADES_PER_TUFT)
		var half_width := 0.07 * outward.rotated(Vector3.UP, 1.3 * index)
		var random := fmod(0.618 * index, 1.0)
		var tip := base + 0.5 * outward.rotated(Vector3.UP, 0.9 * index) + Vector3.UP * (0.5 + 0.5 * random)
		vertices.append_array([base - half_width, base + half_width, tip])
		uv.append_array([Vector2(random, 0.0), Vector2(random, 0.0), Vector2(random, 1.0)])
	return {"vertices": vertices, "uv": uv}
