"""The point objects in the scene, generated or duplicated, and the models that their modifiers show."""

from dataclasses import dataclass
from typing import Any

from bpy.types import Modifier, Object

from ...core.config.fields import MAX_NAME_LENGTH
from ...core.exporters.name_sanitization import sanitize_file_stem
from ..data.registry import DataBlockRegistry
from ..data.stored_names import ASSET_NAME_KEY
from ..nodes.modifier_inputs import get_modifier_input, is_instancer
from ..objects.instances import list_point_objects

MODEL_INPUTS = ("Proxy", "Object", "Collection", "Pick One")


@dataclass(frozen=True)
class Instancer:
    points: Object
    modifier: Modifier
    asset: str  # A duplicate that shows another model than its original is an asset of its own.

    @property
    def model_inputs(self) -> list[Any]:
        return [get_modifier_input(self.modifier, name) for name in MODEL_INPUTS]


def list_instancers(registry: DataBlockRegistry) -> list[Instancer]:
    """Return the scene's point objects that have the instancing modifier, the generated ones first."""
    generated_objects, instancers = list_point_objects(registry), []
    inputs_by_asset: dict[str, list[Any]] = {}
    for points in sorted(registry.scene.objects, key=lambda entry: (entry not in generated_objects, entry.name)):
        if ASSET_NAME_KEY not in points or not (modifier := next(filter(is_instancer, points.modifiers), None)):
            continue
        asset = points[ASSET_NAME_KEY]
        inputs = Instancer(points, modifier, asset).model_inputs
        if inputs_by_asset.setdefault(asset, inputs) != inputs:
            asset = sanitize_file_stem(points.name)[-MAX_NAME_LENGTH:].lstrip("-")
        instancers.append(Instancer(points, modifier, asset))
    return instancers
