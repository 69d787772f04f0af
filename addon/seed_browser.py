"""The seed browser: thumbnails of consecutive seeds, generated one at a time by the preview worker."""

from dataclasses import dataclass, field

import bpy

from ..core import LandwrightError, Recipe
from ..core.visualization.preview import Preview
from ..scene.viewport import thumbnails
from . import scene_inputs, session

SEEDS_PER_PAGE = 12


@dataclass
class SeedBrowserState:
    seeds: list[int] = field(default_factory=list)  # The current page, including seeds with no thumbnail yet.
    scene_uid: int | None = None  # The `session_uid` of the scene whose recipe this is.
    recipe: Recipe | None = None
    pending_seed: int | None = None  # The seed that the worker is generating.


state = SeedBrowserState()


def browse_seeds(scene: bpy.types.Scene, first_seed: int) -> None:
    """Discard the current thumbnails, and queue SEEDS_PER_PAGE seeds starting at `first_seed`."""
    recipe = scene_inputs.collect_recipe(scene, is_unfrozen=True)
    clear_thumbnails()
    state.scene_uid, state.recipe = scene.session_uid, recipe
    state.seeds = list(range(first_seed, first_seed + SEEDS_PER_PAGE))


def clear_thumbnails() -> None:
    """Discard the thumbnails, the queued seeds and the job in progress."""
    if state.pending_seed is not None:
        session.get_worker("preview").discard_job()
    session.get_icons("seeds").clear()
    reset_state()


def update_thumbnails() -> None:
    """Store the pending thumbnail if it is finished, and start the next seed if the worker is idle."""
    preview_worker, icons = session.get_worker("preview"), session.get_icons("seeds")
    try:
        if state.pending_seed is not None and (preview_result := preview_worker.poll_job(Preview.load)):
            thumbnails.set_preview_pixels(icons.new(str(state.pending_seed)), preview_result.hillshaded_colors)
            state.pending_seed = None
        remaining_seeds = [seed for seed in state.seeds if str(seed) not in icons]
        if remaining_seeds and state.recipe and not preview_worker.is_busy:
            preview_worker.start_job(state.recipe.changed({"seed": remaining_seeds[0]}), "preview")
            state.pending_seed = remaining_seeds[0]
    except LandwrightError:
        reset_state()
        raise


def reset_state() -> None:
    vars(state).update(vars(SeedBrowserState()))
