extends Node3D
## The collision shapes of one asset's instances, which Terrain3D's instancer does not provide.

const MAX_INSTANCES_PER_BODY := 256

@export var shapes: Array[Shape3D] = []
## The center of each shape in the model's space.
@export var centers := PackedVector3Array()
@export_storage var transforms: Array[Transform3D] = []


func _ready() -> void:
	for start in range(0, transforms.size(), MAX_INSTANCES_PER_BODY):
		var body := StaticBody3D.new()
		for instance_transform: Transform3D in transforms.slice(start, start + MAX_INSTANCES_PER_BODY):
			for index in shapes.size():
				var shape_owner := body.create_shape_owner(body)
				body.shape_owner_set_transform(shape_owner, instance_transform.translated_local(centers[index]))
				body.shape_owner_add_shape(shape_owner, shapes[index])
		add_child(body)
