"""The Unity package that imports any world. Unity ignores its directory in Assets, whose name ends in a tilde."""

import json

from ...version import VERSION
from ..formats.lazy_files import LazyFiles
from ..formats.text import TEMPLATE_DIRECTORY

PACKAGE_NAME = "com.landwright.importer"
PACKAGE_MANIFEST = {
    "name": PACKAGE_NAME,
    "version": VERSION,
    "displayName": "Landwright Importer",
    "description": "Builds a Landwright world from its Import.json.",
    "unity": "2022.3",
    "dependencies": {
        "com.unity.splines": "2.9.2",
        **{f"com.unity.modules.{name}": "1.0.0" for name in ("imageconversion", "jsonserialize", "terrainphysics")},
    },
}
ASSEMBLY_DEFINITION = {
    "name": "Landwright.Editor",
    "references": ["Unity.Splines", "Unity.Mathematics"],
    "includePlatforms": ["Editor"],
}


def make_importer_files() -> LazyFiles:
    output_files: LazyFiles = {
        "package.json": json.dumps(PACKAGE_MANIFEST, indent=2).encode,
        "Editor/Landwright.asmdef": json.dumps(ASSEMBLY_DEFINITION, indent=2).encode,
        **{f"Editor/{path.name}": path.read_bytes for path in sorted(TEMPLATE_DIRECTORY.glob("*.cs"))},
    }
    return {f"Packages~/{PACKAGE_NAME}/{name}": encode for name, encode in output_files.items()}
