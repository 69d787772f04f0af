"""The single declaration of every setting. The defaults are those of the `highlands` preset.

TOML keys, `--set`, Blender's properties, their tooltips and the reference page are derived from these classes.
Help texts and units are written to exported recipes, so editing one changes the checksums of exports.
"""
