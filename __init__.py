"""Landwright: eroded terrain, water and plants for Blender and game engines."""

from typing import Any

_cli_command_handles: list[Any] = []


def register() -> None:
    """Blender's entry point. The imports are deferred so that the core can be imported without bpy."""
    import bpy

    from . import cli
    from .addon import registration, session
    from .core.worker.worker_backend import WorkerBackend

    def run_command(argv: list[str]) -> int:
        return cli.main(argv, WorkerBackend(session.get_worker()))

    registration.register()
    _cli_command_handles.append(bpy.utils.register_cli_command("landwright", run_command))


def unregister() -> None:
    import bpy

    from .addon import registration

    bpy.utils.unregister_cli_command(_cli_command_handles.pop())
    registration.unregister()
