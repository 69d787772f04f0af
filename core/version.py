"""The release number, which blender_manifest.toml repeats."""

VERSION = "0.2.0"
