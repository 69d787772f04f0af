extends CharacterBody3D
## A first-person character. W, A, S and D walk, Shift runs, Space jumps and F toggles flight.
## A click captures the mouse, and Escape releases it.

const MAX_PITCH_RAD := 1.5
const STEP_PROBE_M := 0.25

@export var walk_speed_m_s := 4.0
@export var run_speed_m_s := 9.0
@export var flight_speed_factor := 10.0
@export var jump_speed_m_s := 5.0
@export var max_step_height_m := 0.45
@export var mouse_sensitivity_rad := 0.0025

var is_flying := false

@onready var camera: Camera3D = $Camera


func _unhandled_input(event: InputEvent) -> void:
	if event is InputEventMouseButton and event.pressed:
		Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
	elif event is InputEventMouseMotion and Input.mouse_mode == Input.MOUSE_MODE_CAPTURED:
		var angles_rad: Vector2 = -event.screen_relative * mouse_sensitivity_rad
		rotate_y(angles_rad.x)
		camera.rotation.x = clampf(camera.rotation.x + angles_rad.y, -MAX_PITCH_RAD, MAX_PITCH_RAD)
	elif event is InputEventKey and event.pressed and not event.echo:
		if event.physical_keycode == KEY_ESCAPE:
			Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
		elif event.physical_keycode == KEY_F:
			is_flying = not is_flying


func _physics_process(delta: float) -> void:
	var direction := Vector3(_get_axis(KEY_A, KEY_D), 0.0, _get_axis(KEY_W, KEY_S)).normalized()
	var speed_m_s := run_speed_m_s if Input.is_physical_key_pressed(KEY_SHIFT) else walk_speed_m_s
	if is_flying:
		velocity = camera.global_basis * direction * speed_m_s * flight_speed_factor
		move_and_slide()
		return
	velocity = global_basis * direction * speed_m_s + Vector3.UP * velocity.y
	if not is_on_floor():
		velocity += get_gravity() * delta
	elif Input.is_physical_key_pressed(KEY_SPACE):
		velocity.y = jump_speed_m_s
	elif is_on_wall() and direction:
		_climb_step(global_basis * direction * STEP_PROBE_M)
	move_and_slide()


func _get_axis(negative_key: Key, positive_key: Key) -> float:
	return float(Input.is_physical_key_pressed(positive_key)) - float(Input.is_physical_key_pressed(negative_key))


## Moves onto a ledge that is `offset` ahead, if it is walkable and at most `max_step_height_m` high.
func _climb_step(offset: Vector3) -> void:
	var lift := Vector3.UP * max_step_height_m
	if test_move(global_transform, lift) or test_move(global_transform.translated(lift), offset):
		return
	var landing := KinematicCollision3D.new()
	if test_move(global_transform.translated(lift + offset), -lift, landing) and landing.get_angle() < floor_max_angle:
		global_position += lift + offset + landing.get_travel()
