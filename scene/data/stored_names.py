"""The ID property names that are stored in users' .blend files. Changing a value breaks those files.

Registry roles, uniform names, node and socket names, and mesh attribute names are stored too. They stand where they
are used, and tests/blender/test_stored_names.py fails if one of them changes.
"""

# On the scene.
REGISTRY_KEY = "landwright_blocks"  # The generated data-blocks, by role.
RENDER_GROUND_ROLE = "render ground"  # The object that replaces the terrain in renders.
UNIFORM_PREFIX = "landwright_"  # Followed by the name of a value that shader drivers read.
SETTLEMENTS_KEY = "landwright_settlements"  # The automatic settlements, as JSON rows of name, kind, east and north.
IS_GRADED_KEY = "landwright_graded"  # Whether the color management look has been set once.
IS_BLOOM_PENDING_KEY = "landwright_bloom_pending"  # Whether `look.bloom` has changed with no bloom node to show it.
HANDLE_PARENT_KEY = "landwright_handle_parent"  # On the terrain: the parent of the handles. On that object: True.
HANDLE_COLLECTION_KEY = "landwright_handles"  # The collection of the modifiers' handles.

# On any data-block.
GENERATED_VALUES_KEY = "landwright_offered"  # The property values last assigned, to detect user overrides.

# On node groups, materials and worlds.
TREE_VERSION_KEY = "landwright_tree_version"  # The hash of the source code that built the node tree.
TREE_CHECKSUM_KEY = "landwright_tree_checksum"  # The node tree's checksum as generated.

# On meshes and objects.
MESH_CHECKSUM_KEY = "landwright_built"  # The mesh's checksum as generated.
TERRAIN_CHECKSUM_KEY = "land"  # The checksum of the world data that the terrain mesh was built from.
SOURCE_CHECKSUM_KEY = "landwright_source"  # The checksum of the arrays that any other mesh was built from.
PROXY_CHECKSUM_KEY = "proxy"  # A proxy model's checksum as generated.
ASSET_NAME_KEY = "asset"  # The asset that a point object instances.
ASSET_KIND_KEY = "kind"  # That asset's kind, for duplicates that outlive the asset.
GENERATED_ATTRIBUTES_KEY = "landwright_attributes"  # The generated attributes' names, one per line.
GEOMETRY_CHECKSUM_KEY = "landwright_geometry"  # Detects the geometry edits that a recipe cannot hold.
RESAMPLED_LAYERS_CHECKSUM_KEY = "landwright_resampled"  # The user's layers as they were after resampling.
HIDDEN_BY_PREVIEW_KEY = "landwright_covered"  # Marks an object that the live preview has hidden.
HAS_RIVER_DETAIL_KEY = "landwright_river_detail"  # Marks a water object that has been given its modifier once.

# On images.
CONTENT_CHECKSUM_KEY = "landwright_made"  # A mask's checksum as generated.
BLANK_VALUE_KEY = "landwright_blank"  # The gray that a brush filled a new mask with, until a stroke is found on it.
IS_STROKE_LAYER_KEY = "landwright_strokes"  # Marks a mask whose modifier a brush created for it.
SOURCE_PATH_KEY = "source"  # A digest of the path that the wave texture was made from.
IS_WORLD_RELATIVE_KEY = "landwright_world_relative"  # Marks an edit file of format 2 or later.
RECIPE_KEY = "recipe"  # The settings that the stored world was generated from, as JSON.
IS_PARTLY_BUILT_KEY = "partly_built"  # Marks a stored world whose replacement was started but not completed.
HAS_CONTROL_CHECKSUMS_KEY = "control_checksums"  # Whether that recipe has checksums for curves and the blockout.
IS_IRREPRODUCIBLE_KEY = "irreproducible"  # Marks a stored world of an earlier generator.
FROZEN_ENTRY_COUNTS_KEY = "frozen_entries"  # How many leading entries of each list the embedded frozen base contains.
PART_COUNT_KEY = "parts"  # The number of images that hold the stored world.
PATCH_COUNT_KEY = "patches"  # The number of images that hold live mode's patches of it.
REVISION_KEY = "revision"  # Identifies its rasters, with the patches.
BASE_REVISION_KEY = "base_revision"  # The same, without the patches.
RENDER_DATA_CHECKSUM_KEY = "render_data"  # Of the world for which the camera and the distant terrain were last built.
IS_RENDER_DATA_STALE_KEY = "render_data_stale"  # Marks a stored world that differs from that one.
PACKED_BYTES_KEY = "landwright_bytes"  # The size of a terrain image's file as generated.
NOTES_KEY = "notes"  # `World.notes`, one per line.

# On the collection and the compositor tree.
FRAMED_SPAN_KEY = "span_m"  # The span of the world that the viewports last framed.
OWNER_SCENE_KEY = "landwright_scene"  # The scene that the bloom tree renders.

# On the settings' property groups, followed by the name of a file setting.
LOADED_PATH_PREFIX = "loaded "  # A recipe assigned the path.
BLOCKED_PATH_PREFIX = "blocked "  # It leads outside the recipe's directory. Holds the name of a link's target.

# The value of `edits.frozen` that stands for the scene's stored world.
STORED_WORLD_PATH = "<stored world>"

# On entries of the settings' lists.
HAS_HANDLE_KEY = "linked"  # Whether a control object was created for the entry.
UPGRADE_HANDLE_NAME_KEY = "upgrade_handle_name"  # The name of the handle at the upgrade from recipe version 1.
STORED_REGION_KEY = "region"  # A modifier's region as it was last assigned, as JSON.
SYNCED_NAME_KEY = "landwright_name"  # Also on a modifier's handle: its own name when both names were last compared.
FALLBACK_VALUE_PREFIX = "own "  # Followed by a setting's name: its value while the entry has no control object.
