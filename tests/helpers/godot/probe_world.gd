extends SceneTree
## Loads the main scene, runs the queries in request.json, and writes response.json.

const LOOKAHEAD_M := 1.5
const STALL_TICK_COUNT := 120

var _world: Node3D
var _player: CharacterBody3D


func _initialize() -> void:
	var request: Dictionary = JSON.parse_string(FileAccess.get_file_as_string("res://request.json"))
	_world = load(ProjectSettings.get_setting("application/run/main_scene")).instantiate()
	root.add_child(_world)
	_player = _world.get_node_or_null("Player")
	await _wait_ticks(60)
	var response := {"nodes": _describe_nodes(), "walks": []}
	if _player:
		response.player = {"position": _to_array(_player.position), "is_on_floor": _player.is_on_floor()}
	response.hits = request.get("rays", []).map(_cast_ray)
	response.terrain_hits = request.get("terrain_rays", []).map(_cast_ray.bind(true))
	for points: Array in request.get("routes", []):
		response.walks.append(await _walk_route(points))
	response.drawn = []
	for position: Array in request.get("viewpoints", []):
		response.drawn.append(await _count_drawn_geometry(_to_vector(position)))
	var terrain := _world.get_node_or_null("Terrain3D")
	if terrain:
		response.terrain_3d = _describe_terrain_3d(terrain, request.height_queries, _to_vector(request.corner))
	FileAccess.open("res://response.json", FileAccess.WRITE).store_string(JSON.stringify(response, "", true, true))
	quit()


func _wait_ticks(tick_count: int) -> void:
	for tick in tick_count:
		await physics_frame


func _to_vector(values: Array) -> Vector3:
	return Vector3(values[0], values[1], values[2])


func _to_array(vector: Vector3) -> Array:
	return [vector.x, vector.y, vector.z]


func _describe_nodes() -> Array:
	var nodes := []
	for node in _world.find_children("*", "Node3D"):
		if node.has_meta("label"):
			var points := [_to_array(node.global_position)]
			if node is Path3D:
				points = range(node.curve.point_count).map(node.curve.get_point_position).map(_to_array)
			nodes.append({"label": node.get_meta("label"), "type": node.get_class(), "points": points})
	return nodes


## Returns the first hit between two points, or null. With `is_terrain_only`, the ray passes through all other bodies.
func _cast_ray(ends: Array, is_terrain_only := false) -> Variant:
	var query := PhysicsRayQueryParameters3D.create(_to_vector(ends[0]), _to_vector(ends[1]), 1)
	while true:
		var hit := _world.get_world_3d().direct_space_state.intersect_ray(query)
		if hit.is_empty():
			break
		var path := str(_world.get_path_to(hit.collider))
		if hit.collider != _player and (path.begins_with("Terrain/") or not is_terrain_only):
			return {"position": _to_array(hit.position), "path": path}
		query.exclude = query.exclude + [hit.rid]
	return null


func _set_key(key: Key, is_pressed: bool) -> void:
	var event := InputEventKey.new()
	event.physical_keycode = key
	event.pressed = is_pressed
	Input.parse_input_event(event)


## Holds W and steers the character along `points`, until it arrives or makes no progress.
func _walk_route(points: Array) -> Dictionary:
	var curve := Curve3D.new()
	for point: Array in points:
		curve.add_point(_to_vector(point))
	_player.position = curve.get_point_position(0) + Vector3.UP
	_player.velocity = Vector3.ZERO
	await _wait_ticks(40)
	_set_key(KEY_W, true)
	var length_m := curve.get_baked_length()
	var progress_m := 0.0
	var max_depth_m := 0.0
	var stalled_tick_count := 0
	while progress_m < length_m - LOOKAHEAD_M and stalled_tick_count < STALL_TICK_COUNT:
		var heading := curve.sample_baked(progress_m + LOOKAHEAD_M) - _player.position
		_player.rotation.y = atan2(-heading.x, -heading.z)
		await physics_frame
		stalled_tick_count += 1
		while progress_m < length_m and _get_plan_distance(curve, progress_m + 0.1) < _get_plan_distance(curve, progress_m):
			progress_m += 0.1
			stalled_tick_count = 0
		max_depth_m = maxf(max_depth_m, curve.sample_baked(progress_m).y - _player.position.y)
	_set_key(KEY_W, false)
	var obstacles := []
	for index in _player.get_slide_collision_count():
		obstacles.append(str(_world.get_path_to(_player.get_slide_collision(index).get_collider())))
	return {
		"length_m": length_m,
		"remaining_m": length_m - progress_m,
		"max_depth_m": max_depth_m,
		"position": _to_array(_player.position),
		"obstacles": obstacles,
	}


func _get_plan_distance(curve: Curve3D, offset_m: float) -> float:
	return (curve.sample_baked(offset_m) - _player.position).slide(Vector3.UP).length()


## Applies the visibility ranges as the renderer does, in all directions from `position`.
func _count_drawn_geometry(position: Vector3) -> Dictionary:
	_player.set_physics_process(false)
	_player.position = position - _player.get_node("Camera").position
	await _wait_ticks(3)
	var counts := {"triangles": 0, "instances": {}, "terrain_area_m2": 0.0}
	for node: GeometryInstance3D in _world.find_children("*", "GeometryInstance3D", true, false):
		var distance_m := _get_distance_m(node, position)
		var is_drawn := distance_m >= node.visibility_range_begin
		is_drawn = is_drawn and node.cast_shadow != GeometryInstance3D.SHADOW_CASTING_SETTING_SHADOWS_ONLY
		var ancestor := node
		while ancestor.visibility_parent:
			ancestor = ancestor.get_node(ancestor.visibility_parent)
			is_drawn = is_drawn and _get_distance_m(ancestor, position) < ancestor.visibility_range_begin
		if not is_drawn or (ancestor.visibility_range_end and _get_distance_m(ancestor, position) > ancestor.visibility_range_end):
			continue
		var instance_count: int = node.multimesh.instance_count if node is MultiMeshInstance3D else 1
		var mesh: ArrayMesh = node.multimesh.mesh if node is MultiMeshInstance3D else node.mesh
		for surface in mesh.get_surface_count():
			var index_count := mesh.surface_get_array_index_len(surface)
			counts.triangles += instance_count * (index_count if index_count > 0 else mesh.surface_get_array_len(surface)) / 3.0
		if node.get_parent().has_meta("label"):
			var label: String = node.get_parent().get_meta("label")
			counts.instances[label] = counts.instances.get(label, 0) + instance_count
		elif node.get_parent().name == "Terrain":
			counts.terrain_area_m2 += pow(node.custom_aabb.size.x * node.scale.x, 2)
	return counts


func _get_distance_m(node: GeometryInstance3D, position: Vector3) -> float:
	var bounds := node.custom_aabb if node.custom_aabb.has_volume() else node.get_aabb()
	return position.distance_to(node.global_transform * bounds.get_center())


func _describe_terrain_3d(terrain: Node, positions: Array, corner: Vector3) -> Dictionary:
	var margin: Vector3 = 0.25 * terrain.vertex_spacing * Vector3.ONE  # The plugin rounds positions down.
	var assets: Resource = load(terrain.assets.resource_path)
	return {
		"vertex_spacing": terrain.vertex_spacing,
		"corner_region": [terrain.data.get_region_location(corner).x, terrain.data.get_region_location(corner).y],
		"heights_m": positions.map(func(one: Array) -> float: return terrain.data.get_pixel(0, _to_vector(one) + margin).r),
		"lod_counts": assets.mesh_list.map(func(mesh: Resource) -> int: return mesh.get_lod_count()),
		"lod0_ranges_m": assets.mesh_list.map(func(mesh: Resource) -> float: return mesh.lod0_range),
	}
