@tool
extends EditorPlugin
## Runs import_world.gd in the main scene as File > Run does, saves the scene and quits.


func _ready() -> void:
	await get_tree().create_timer(1.0).timeout
	while EditorInterface.get_resource_filesystem().is_scanning():
		await get_tree().process_frame
	EditorInterface.open_scene_from_path("res://Main.tscn")
	await get_tree().process_frame
	load("res://world/import_world.gd").new()._run()
	await get_tree().process_frame
	EditorInterface.save_scene_as("res://Main.tscn", false)
	await get_tree().create_timer(1.0).timeout
	get_tree().quit()
