"""Tests of the replacement of an export: rollback, recovery, locking, backups and progress."""

import errno
import itertools
import json
import os
import shutil
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import pytest
from helpers.export_readers import read_directory_files, read_json
from helpers.processes import run_landwright, run_python
from landwright.cli import main
from landwright.core import InputError, export
from landwright.core.exporters import write_export
from landwright.core.exporters.directory_transaction import replace_files

OLD_FILES = {"Recipe.toml": b"old", "height/a.png": b"same", "stale/tiles/b.png": b"stale"}
NEW_FILES = {"Recipe.toml": b"new", "height/a.png": b"same", "maps/c.png": b"added"}


def with_tile_count(world, tile_count):
    return replace(world, recipe=world.recipe.changed({"export.tiles": tile_count}))


def write_files(directory, contents, **options):
    replace_files(directory, {name: content.__bytes__ for name, content in contents.items()}, **options)
    return read_directory_files(directory)


def split_backups(directory):
    """Return the files of `directory` without its backups, and the backups by numbered path."""
    backups = read_directory_files(directory / "landwright-backups")
    files = read_directory_files(directory)
    return {name: content for name, content in files.items() if not name.startswith("landwright-backups/")}, backups


def write_files_until_killed(directory, contents, kill_index):
    """Export in a child process that exits before its `kill_index`-th rename or deletion. Return whether it did."""
    if not (process_id := os.fork()):
        try:
            event_counter = itertools.count()
            events = ("os.rename", "os.remove", "os.rmdir")
            sys.addaudithook(lambda event, _: event in events and next(event_counter) == kill_index and os._exit(9))
            write_files(directory, contents)
            os._exit(0)
        finally:
            os._exit(1)
    exit_status = os.waitstatus_to_exitcode(os.waitpid(process_id, 0)[1])
    assert exit_status in (0, 9)
    return exit_status == 9


def assert_complete_or_unlisted(directory, *complete_exports):
    files = {name: content for name, content in split_backups(directory)[0].items() if not name.startswith(".")}
    assert "Files.json" not in files or files in complete_exports


requires_fork = pytest.mark.skipif(sys.platform != "linux", reason="Forks a process that has threads.")


def test_reexport_removes_stale_tiles_and_preserves_user_files(world, tmp_path):
    export(with_tile_count(world, 8), tmp_path / "out")
    user_files = {"notes.txt": b"a", "height/Height_x9_y9.png": b"b"}
    for name, content in user_files.items():
        (tmp_path / "out" / name).write_bytes(content)
    export(with_tile_count(world, 2), tmp_path / "out")
    export(with_tile_count(world, 2), tmp_path / "clean")
    assert read_directory_files(tmp_path / "out") == read_directory_files(tmp_path / "clean") | user_files


@pytest.mark.parametrize("file_name", ["Recipe.toml", "Files.json"])
def test_export_does_not_overwrite_a_user_file(file_name, world, tmp_path):
    (tmp_path / file_name).write_text("mine")
    with pytest.raises(InputError, match=file_name):
        export(world, tmp_path)
    assert read_directory_files(tmp_path) == {file_name: b"mine"}


def test_manifest_paths_outside_the_output_directory_are_not_deleted(world, tmp_path):
    export(world, tmp_path / "out")
    (tmp_path / "keep.txt").write_text("mine")
    manifest = read_json(tmp_path / "out/Files.json")
    manifest["files"] += ["../keep.txt", str(tmp_path / "keep.txt")]
    (tmp_path / "out/Files.json").write_text(json.dumps(manifest))
    export(world, tmp_path / "out")
    assert (tmp_path / "keep.txt").exists()


@pytest.mark.parametrize(("method_name", "failing_call_index"), [("open", 20), ("replace", 20), ("replace", 150)])
def test_disk_full_error_preserves_the_previous_export(method_name, failing_call_index, world, tmp_path, monkeypatch):
    export(world, tmp_path)
    previous_files, original_method, call_counter = (
        read_directory_files(tmp_path),
        getattr(Path, method_name),
        iter(range(10_000)),
    )

    def call_or_raise_enospc(*arguments, **options):
        if next(call_counter) == failing_call_index:
            raise OSError(errno.ENOSPC, "No space left on device")
        return original_method(*arguments, **options)

    monkeypatch.setattr(Path, method_name, call_or_raise_enospc)
    with pytest.raises(InputError, match="No space left"):
        export(with_tile_count(world, 2), tmp_path)
    assert read_directory_files(tmp_path) == previous_files


@pytest.mark.parametrize(("method_name", "failing_call_index"), [("open", 100), ("replace", 150)])
@pytest.mark.slow
def test_export_recovers_from_a_killed_export(method_name, failing_call_index, world, tmp_path):
    export(world, tmp_path)
    previous_files = read_directory_files(tmp_path)
    code = f"""
import os, pathlib, sys
from landwright.core import Recipe, export, generate
world = generate(Recipe().changed({{"grid.samples": 33, "export.tiles": 8}}))
original_method, call_counter = pathlib.Path.{method_name}, iter(range(10_000))
pathlib.Path.{method_name} = lambda *arguments, **options: (
    os._exit(9) if next(call_counter) == {failing_call_index} else original_method(*arguments, **options)
)
export(world, sys.argv[1])"""
    assert run_python(code, tmp_path).returncode == 9
    if method_name == "open":
        assert previous_files.items() <= read_directory_files(tmp_path).items()
    export(world, tmp_path)
    assert read_directory_files(tmp_path) == previous_files


@requires_fork
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_kill_at_every_step_leaves_a_complete_export_or_no_manifest(tmp_path):
    new_export = write_files(tmp_path / "clean", NEW_FILES)
    for kill_index in itertools.count():
        directory = tmp_path / str(kill_index)
        old_export = write_files(directory, OLD_FILES) | {"stale/tiles/b.png": b"edited"}
        (directory / "stale/tiles/b.png").write_bytes(b"edited")
        if not write_files_until_killed(directory, NEW_FILES, kill_index):
            break
        assert_complete_or_unlisted(directory, old_export, new_export)
        write_files(directory, NEW_FILES)
        assert split_backups(directory) == (new_export, {"1/stale/tiles/b.png.bak": b"edited"})
        assert sorted(os.listdir(directory)) == ["Files.json", "Recipe.toml", "height", "landwright-backups", "maps"]
    assert kill_index > len(OLD_FILES) + len(NEW_FILES) + 2


@requires_fork
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.slow
def test_kill_at_every_step_of_a_recovery_is_recoverable(tmp_path):
    old_export, new_export = write_files(tmp_path / "killed", OLD_FILES), write_files(tmp_path / "clean", NEW_FILES)
    assert write_files_until_killed(tmp_path / "killed", NEW_FILES, len(OLD_FILES) + len(NEW_FILES) + 1)
    for kill_index in itertools.count():
        directory = shutil.copytree(tmp_path / "killed", tmp_path / str(kill_index))
        if not write_files_until_killed(directory, NEW_FILES, kill_index):
            break
        assert_complete_or_unlisted(directory, old_export, new_export)
        assert write_files(directory, NEW_FILES) == new_export


@requires_fork
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("kill_index", range(9))
def test_file_saved_between_a_kill_and_the_recovery_is_backed_up(kill_index, tmp_path):
    write_files(tmp_path, OLD_FILES)
    assert write_files_until_killed(tmp_path, NEW_FILES, kill_index)
    (tmp_path / "Recipe.toml").write_bytes(b"edited")
    write_files(tmp_path, NEW_FILES)
    assert split_backups(tmp_path)[1] == {"1/Recipe.toml.bak": b"edited"}


def test_concurrent_export_is_refused_until_the_lock_holder_is_killed(tmp_path):
    old_export = write_files(tmp_path, OLD_FILES)
    code = """
import pathlib, sys
from landwright.core.exporters.directory_transaction import replace_files
replace_files(pathlib.Path(sys.argv[1]), {"a": bytes}, lambda *_: input("locked\\n"))"""
    command = [sys.executable, "-P", "-c", code, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as holder:
        assert holder.stdout.readline() == "locked\n"
        for _ in range(2):  # A refusal must not remove the holder's lock file.
            with pytest.raises(InputError, match="Another export is writing to"):
                write_files(tmp_path, NEW_FILES)
        holder.kill()
    assert write_files(tmp_path, OLD_FILES) == old_export


def test_edited_files_get_numbered_backups_and_unedited_files_get_none(tmp_path):
    messages = []
    for name, content in [("Recipe.toml", b"first"), ("Recipe.toml", b"second"), ("stale/tiles/b.png", b"third")]:
        write_files(tmp_path, OLD_FILES, on_backup=messages.append)
        (tmp_path / name).write_bytes(content)
        write_files(tmp_path, NEW_FILES, on_backup=messages.append)
    assert split_backups(tmp_path)[1] == {
        "1/Recipe.toml.bak": b"first",
        "2/Recipe.toml.bak": b"second",
        "3/stale/tiles/b.png.bak": b"third",
    }
    assert len(messages) == 3 and f"{tmp_path / 'landwright-backups' / '2'}: Recipe.toml.bak" in messages[1]


def test_files_saved_during_an_export_are_backed_up(tmp_path):
    def save_files(*_):
        (tmp_path / "Recipe.toml").write_bytes(b"edited")
        (tmp_path / "maps").mkdir(exist_ok=True)
        (tmp_path / "maps/c.png").write_bytes(b"created")

    write_files(tmp_path, OLD_FILES)
    write_files(tmp_path, NEW_FILES, on_progress=save_files)
    assert split_backups(tmp_path)[1] == {"1/Recipe.toml.bak": b"edited", "1/maps/c.png.bak": b"created"}


def test_export_without_checksums_is_backed_up_once_where_it_differs(tmp_path):
    write_files(tmp_path, OLD_FILES)
    manifest = read_json(tmp_path / "Files.json")
    del manifest["sha256"]
    (tmp_path / "Files.json").write_text(json.dumps(manifest))
    write_files(tmp_path, NEW_FILES)
    write_files(tmp_path, OLD_FILES)
    assert split_backups(tmp_path)[1] == {"1/Recipe.toml.bak": b"old", "1/stale/tiles/b.png.bak": b"stale"}


@pytest.mark.parametrize("is_listed", [True, False])
def test_input_file_painted_inside_the_export_survives_its_removal_from_the_recipe(is_listed, tmp_path):
    name = "inputs/masks.land/land.png"
    write_files(tmp_path, OLD_FILES | ({name: b"blank"} if is_listed else {}))
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_bytes(b"painted")
    for contents in (OLD_FILES | {name: b"painted"}, OLD_FILES | {name: b"painted"}, OLD_FILES):
        write_files(tmp_path, contents)
    assert split_backups(tmp_path)[1] == {f"1/{name}.bak": b"painted"}


@pytest.mark.slow
def test_generating_from_the_edited_recipe_of_an_export_backs_up_only_what_it_loses(tmp_path):
    recipe_path = tmp_path / "Recipe.toml"
    assert main(["generate", "--set", "grid.samples=33", "--target", "GENERIC", "--out", str(tmp_path)]) == 0
    recipe_path.write_bytes(edited := recipe_path.read_bytes().replace(b"seed = 1", b"seed = 2", 1))
    assert main(["generate", str(recipe_path), "--out", str(tmp_path)]) == 0
    assert recipe_path.read_bytes() == edited and not split_backups(tmp_path)[1]
    recipe_path.write_bytes(edited + b"# A comment.")
    result = run_landwright("generate", recipe_path, "--out", tmp_path)
    assert result.returncode == 0 and str(tmp_path / "landwright-backups" / "1") in result.stderr
    assert split_backups(tmp_path)[1] == {"1/Recipe.toml.bak": edited + b"# A comment."}


def test_progress_increases_to_one(world, tmp_path):
    fractions = []
    paths = write_export(world, tmp_path, "generic", on_progress=lambda fraction, _: fractions.append(fraction))
    assert fractions == sorted(set(fractions)) and fractions[-1] == 1 and len(fractions) == len(paths) - 1


def test_exception_from_the_progress_callback_aborts_promptly_and_preserves_the_export(tmp_path):
    old_export, call_counter = write_files(tmp_path, OLD_FILES), itertools.count()

    def encode_slowly():
        time.sleep(0.02)
        return bytes(next(call_counter))

    def cancel_export(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        replace_files(tmp_path, dict.fromkeys(map(str, range(1000)), encode_slowly), cancel_export)
    assert next(call_counter) < 500 and read_directory_files(tmp_path) == old_export
