"""Run in the Unreal editor: import this directory's meshes and textures, and build the level. See README.txt."""

import csv
import json
import re
import sys
from collections import defaultdict
from pathlib import Path

import unreal

DIRECTORY = Path(__file__).resolve().parent
CONTENT_PATH = "/Game/Landwright/" + re.sub(r"\W", "_", DIRECTORY.name)
MESH_TABLE_PATH = DIRECTORY / "Meshes.csv"
PROJECTION_SCALE = 16 / 9  # A screen size is this times radius / distance, in a 16:9 view that is 90 degrees wide.
PLAYER_HALF_HEIGHT_CM = 100
# The sRGB flag, the compression and the matching sampler type.
TEXTURE_FORMATS = {
    "color": (True, unreal.TextureCompressionSettings.TC_DEFAULT, unreal.MaterialSamplerType.SAMPLERTYPE_COLOR),
    "normal": (False, unreal.TextureCompressionSettings.TC_NORMALMAP, unreal.MaterialSamplerType.SAMPLERTYPE_NORMAL),
    "roughness": (False, unreal.TextureCompressionSettings.TC_MASKS, unreal.MaterialSamplerType.SAMPLERTYPE_MASKS),
}

mesh_editor = unreal.get_editor_subsystem(unreal.StaticMeshEditorSubsystem)
material_editor = unreal.MaterialEditingLibrary


def set_properties(target, **values):
    target.set_editor_properties(values)
    return target


def import_assets(file: str, asset_class: type) -> list:
    task = unreal.AssetImportTask()
    task.filename = str(DIRECTORY / file)
    task.destination_path = f"{CONTENT_PATH}/{file.rpartition('.')[0]}"
    task.automated = task.replace_existing = task.save = True
    unreal.AssetToolsHelpers.get_asset_tools().import_asset_tasks([task])
    if not (assets := [asset for asset in task.get_objects() if isinstance(asset, asset_class)]):
        raise RuntimeError(f"Importing {task.filename} gave no {asset_class.__name__}.")
    return assets


def import_meshes(file: str, has_nanite: bool = False, is_solid: bool = False) -> list[unreal.StaticMesh]:
    """Import without the convex hull that Unreal adds by default. With `is_solid`, every triangle collides."""
    meshes = import_assets(file, unreal.StaticMesh)
    for mesh in meshes:
        nanite = mesh_editor.get_nanite_settings(mesh)
        nanite.enabled = has_nanite
        # A Nanite mesh collides by its fallback mesh.
        nanite.fallback_target = unreal.NaniteFallbackTarget.PERCENT_TRIANGLES
        nanite.fallback_percent_triangles = 1.0
        mesh_editor.set_nanite_settings(mesh, nanite, False)
        flags = unreal.CollisionTraceFlag
        trace_flag = flags.CTF_USE_COMPLEX_AS_SIMPLE if is_solid else flags.CTF_USE_SIMPLE_AS_COMPLEX
        set_properties(mesh.get_editor_property("body_setup"), collision_trace_flag=trace_flag)
        mesh_editor.remove_collisions(mesh)  # This also rebuilds the mesh.
    return meshes


def add_colliders(mesh: unreal.StaticMesh, colliders: list[dict]) -> None:
    boxes, capsules = [], []
    for collider in colliders:
        center, (x, y, z) = unreal.Vector(*collider["center"]), collider["size"]
        if collider["shape"] == "box":
            boxes.append(set_properties(unreal.KBoxElem(), center=center, x=x, y=y, z=z))
        elif collider["shape"] == "capsule":
            capsules.append(set_properties(unreal.KSphylElem(), center=center, radius=x / 2, length=z - x))
    geometry = set_properties(unreal.KAggregateGeom(), box_elems=boxes, sphyl_elems=capsules)
    set_properties(mesh.get_editor_property("body_setup"), agg_geom=geometry)
    if any(collider["shape"] == "convex" for collider in colliders):
        mesh_editor.add_simple_collisions(mesh, unreal.ScriptCollisionShapeType.NDOP26)


def import_model(asset: dict) -> unreal.StaticMesh:
    """Return one mesh with the asset's levels of detail and colliders."""
    mesh, *coarser_meshes = (import_meshes(lod["file"])[0] for lod in asset["lods"])
    for index, source in enumerate(coarser_meshes, 1):
        mesh_editor.set_lod_from_static_mesh(mesh, index, source, 0, False)
    add_colliders(mesh, asset["colliders"])
    radius_m = mesh.get_bounds().sphere_radius / 100
    screen_sizes = [PROJECTION_SCALE * radius_m / lod["max_distance_m"] for lod in asset["lods"]]
    mesh_editor.set_lod_screen_sizes(mesh, [1.0 + screen_sizes[0], *screen_sizes[:-1]])
    return mesh


def update_mesh_table(assets: list[dict]) -> dict[str, str]:
    """Return each asset's mesh path. Rows that have one keep it, and the others get this directory's model."""
    paths = {}
    if MESH_TABLE_PATH.exists():
        with MESH_TABLE_PATH.open(encoding="utf-8-sig", newline="") as file:
            paths = {row["asset"]: row["mesh"] for row in csv.DictReader(file)}
    for asset in assets:
        if not paths.get(asset["name"]):
            paths[asset["name"]] = import_model(asset).get_path_name() if asset["lods"] else ""
    with MESH_TABLE_PATH.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file).writerows([("asset", "mesh"), *paths.items()])
    return paths


def import_texture(file: str, map_name: str) -> unreal.Texture2D:
    is_srgb, compression, _ = TEXTURE_FORMATS[map_name]
    return set_properties(
        import_assets(file, unreal.Texture2D)[0],
        srgb=is_srgb,
        compression_settings=compression,
        flip_green_channel=map_name == "normal",  # The files follow OpenGL, and Unreal follows DirectX.
        virtual_texture_streaming=False,
    )


def create_ground_material(metadata: dict) -> None:
    """Create the Landscape's material, unless it exists: each layer's textures, tinted by the world's color map."""
    color_map, layers = import_texture("maps/Color.png", "color"), metadata["ground_textures"]
    if unreal.EditorAssetLibrary.does_asset_exist(f"{CONTENT_PATH}/{metadata['material']}"):
        return
    asset_tools = unreal.AssetToolsHelpers.get_asset_tools()
    material = asset_tools.create_asset(
        metadata["material"], CONTENT_PATH, unreal.Material, unreal.MaterialFactoryNew()
    )
    layer_names = [Path(layer["file"]).stem for layer in metadata["layers"]]

    def add_node(node_class: type, inputs: dict | None = None, **properties):
        """`inputs` has source nodes by input name. The empty name is the first input."""
        node = set_properties(material_editor.create_material_expression(material, node_class), **properties)
        for input_name, source in (inputs or {}).items():
            if not material_editor.connect_material_expressions(source, "", node, input_name):
                raise RuntimeError(f"{node_class.__name__} has no input {input_name!r}.")
        return node

    def sample_texture(texture: unreal.Texture2D, map_name: str, uv):
        # A shared sampler does not count toward the limit of 16.
        source, sampler_type = unreal.SamplerSourceMode.SSM_WRAP_WORLD_GROUP_SETTINGS, TEXTURE_FORMATS[map_name][2]
        properties = {"texture": texture, "sampler_type": sampler_type, "sampler_source": source}
        return add_node(unreal.MaterialExpressionTextureSample, {"": uv}, **properties)

    def blend_layers(sources: list):
        blend_type = unreal.LandscapeLayerBlendType.LB_WEIGHT_BLEND
        entries = [
            set_properties(unreal.LayerBlendInput(), layer_name=name, blend_type=blend_type, preview_weight=weight)
            for name, weight in zip(layer_names, [1.0] + [0.0] * (len(layers) - 1), strict=True)
        ]
        inputs = {f"Layer {name}": source for name, source in zip(layer_names, sources, strict=True)}
        return add_node(unreal.MaterialExpressionLandscapeLayerBlend, inputs, layers=entries)

    coordinates_class, cell_m = unreal.MaterialExpressionLandscapeLayerCoords, metadata["scale"][0] / 100
    layer_uvs = [add_node(coordinates_class, mapping_scale=layer["tile_size_m"] / cell_m) for layer in layers]
    blends = {
        name: blend_layers(
            [
                sample_texture(import_texture(one[name], name), name, uv)
                for one, uv in zip(layers, layer_uvs, strict=True)
            ]
        )
        for name in TEXTURE_FORMATS
    }
    column_count, row_count = metadata["samples"]
    pixel_centers = add_node(coordinates_class, mapping_pan_u=0.5, mapping_pan_v=0.5)
    resolution = add_node(unreal.MaterialExpressionConstant2Vector, r=column_count, g=row_count)
    world_uv = add_node(unreal.MaterialExpressionDivide, {"A": pixel_centers, "B": resolution})
    mean_colors = [unreal.LinearColor(*layer["mean_color"], 1.0) for layer in layers]
    mean_color = blend_layers([add_node(unreal.MaterialExpressionConstant3Vector, constant=one) for one in mean_colors])
    tint = add_node(
        unreal.MaterialExpressionDivide, {"A": sample_texture(color_map, "color", world_uv), "B": mean_color}
    )
    amount = add_node(unreal.MaterialExpressionScalarParameter, parameter_name="World Color", default_value=1.0)
    tint = add_node(unreal.MaterialExpressionLinearInterpolate, {"B": tint, "Alpha": amount}, const_a=1.0)
    base_color = add_node(unreal.MaterialExpressionMultiply, {"A": blends["color"], "B": tint})
    material_editor.connect_material_property(base_color, "", unreal.MaterialProperty.MP_BASE_COLOR)
    material_editor.connect_material_property(blends["normal"], "", unreal.MaterialProperty.MP_NORMAL)
    material_editor.connect_material_property(blends["roughness"], "", unreal.MaterialProperty.MP_ROUGHNESS)
    material_editor.layout_material_expressions(material)
    material_editor.recompile_material(material)


def read_transforms(table: str) -> dict[str, list[unreal.Transform]]:
    transforms_by_asset = defaultdict(list)
    with (DIRECTORY / table).open(encoding="utf-8", newline="") as file:
        rows = csv.reader(file)
        next(rows)
        for name, *fields in rows:
            numbers = [float(field) for field in fields]
            transform = unreal.Transform(location=unreal.Vector(*numbers[:3]), scale=unreal.Vector(*numbers[7:]))
            transform.rotation = unreal.Quat(*numbers[3:7])
            transforms_by_asset[name].append(transform)
    return transforms_by_asset


def spawn_actor(actor_class: type, label: str, outliner_path: str = "Landwright", location=(0, 0, 0)) -> unreal.Actor:
    actors = unreal.get_editor_subsystem(unreal.EditorActorSubsystem)
    actor = actors.spawn_actor_from_class(actor_class, unreal.Vector(*location))
    actor.set_actor_label(label)
    actor.set_folder_path(outliner_path)
    if actor.get_editor_property("is_spatially_loaded"):
        set_properties(actor, is_spatially_loaded=False)
    return actor


def add_component(actor: unreal.Actor, component_class: type):
    subobjects = unreal.get_engine_subsystem(unreal.SubobjectDataSubsystem)
    root = subobjects.k2_gather_subobject_data_for_instance(actor)[0]
    subobjects.add_new_subobject(unreal.AddNewSubobjectParams(parent_handle=root, new_class=component_class))
    return actor.get_component_by_class(component_class)


def assign_mesh(component: unreal.StaticMeshComponent, mesh: unreal.StaticMesh, is_solid: bool) -> None:
    set_properties(component, use_default_collision=False)
    component.set_static_mesh(mesh)
    component.set_collision_profile_name("BlockAll" if is_solid else "NoCollision")


def spawn_static_meshes(files: list[str]) -> None:
    """Add the water, the bridges and the curved terrain. Nanite cannot draw the translucent rivers."""
    for file in files:
        is_solid = Path(file).stem in ("Terrain", "Bridges")
        for mesh in import_meshes(file, file in ("curved/Terrain.glb", "curved/Ocean.glb"), is_solid):
            actor = spawn_actor(unreal.StaticMeshActor, mesh.get_name())
            assign_mesh(actor.get_component_by_class(unreal.StaticMeshComponent), mesh, is_solid)


def spawn_instances(assets: list[dict], table: str) -> None:
    paths, transforms_by_asset = update_mesh_table(assets), read_transforms(table)
    for asset in assets:
        name, lods = asset["name"], asset["lods"]
        if name not in transforms_by_asset:
            continue
        mesh = unreal.load_asset(paths[name]) if paths[name] else None
        if not isinstance(mesh, unreal.StaticMesh):
            unreal.log_warning(f"Skipped {name}: give it a static mesh in {MESH_TABLE_PATH}.")
            continue
        component = add_component(spawn_actor(unreal.Actor, name), unreal.HierarchicalInstancedStaticMeshComponent)
        assign_mesh(component, mesh, bool(asset["colliders"]) if lods else asset["kind"] != "bush")
        if lods:
            cull_distance_cm = round(100 * lods[-1]["max_distance_m"])
            component.set_cull_distances(cull_distance_cm, cull_distance_cm)
        component.add_instances(transforms_by_asset[name], should_return_indices=False, world_space=True)


def spawn_level_features(level: dict) -> None:
    for spline in level["splines"]:
        actor = spawn_actor(unreal.Actor, spline["name"], "Landwright/Splines")
        set_properties(actor, tags=[spline["kind"]])
        component, points = add_component(actor, unreal.SplineComponent), spline["points"]
        positions = [unreal.Vector(*point["position"]) for point in points]
        component.set_spline_points(positions, unreal.SplineCoordinateSpace.WORLD, False)
        for index, point in enumerate(points):
            component.set_spline_point_type(index, unreal.SplinePointType.LINEAR, False)
            component.set_scale_at_spline_point(index, unreal.Vector(1, point["width"] / 100, 1), False)
        component.update_spline()
    for marker in level["markers"]:
        actor = spawn_actor(unreal.TargetPoint, marker["name"], "Landwright/Markers", marker["position"])
        set_properties(actor, tags=[marker["kind"]])
    (x, y, z), forward = level["player_start"]["position"], unreal.Vector(*level["player_start"]["forward"])
    start = spawn_actor(unreal.PlayerStart, "Player Start", location=(x, y, z + PLAYER_HALF_HEIGHT_CM))
    start.set_actor_rotation(unreal.MathLibrary.make_rot_from_x(forward), False)


def build_level(is_curved: bool) -> None:
    metadata = json.loads((DIRECTORY / "Import.json").read_text("utf-8"))
    if is_curved and not metadata["curved"]:
        raise RuntimeError("This world is flat. Export it with a planet radius first.")
    if is_curved:
        spawn_static_meshes([file for file in metadata["curved"] if file.endswith(".glb")])
    else:
        spawn_static_meshes(metadata["water"] + metadata.get("structures", []))
    spawn_instances(metadata["assets"], "curved/Instances.csv" if is_curved else metadata["instances"])
    level_path = DIRECTORY / ("curved/Level.json" if is_curved else metadata["level"])
    spawn_level_features(json.loads(level_path.read_text("utf-8")))
    if not is_curved:
        create_ground_material(metadata)
    unreal.EditorAssetLibrary.save_directory(CONTENT_PATH)


build_level("curved" in sys.argv[1:])
