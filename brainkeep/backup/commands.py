"""`brainkeep backup` and `brainkeep restore`."""

import argparse
import os
from datetime import UTC, datetime
from pathlib import Path

from brainkeep.backup import create
from brainkeep.backup.archive import Manifest
from brainkeep.backup.restore import restore_backup
from brainkeep.server.console import StartupError, say


def backup(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="brainkeep backup",
        description="Write the database to one file, and print its name. Safe while serving.",
    )
    parser.add_argument("file", nargs="?", default=".", metavar="FILE", help="or a folder (default: the current one)")
    name = parser.parse_args(arguments).file
    if name == "-":
        parser.error("FILE must be a file or a folder: a backup is not written to standard output")
    path = Path(name)
    if path.is_dir() or name.endswith(os.sep):
        path /= f"brainkeep-{datetime.now(UTC):%Y-%m-%d-%H%M%S}.zip"
    # Through a link to the file itself, or the link would be what is replaced.
    path = Path(os.path.realpath(path))
    if not path.parent.is_dir():
        raise StartupError(f"There is no folder {path.parent} to write the backup to.")
    manifest = create.back_up(path)
    say(f"Backed up {_contents(manifest)} in {path.stat().st_size / 1e6:,.1f} MB. The file is not encrypted.")
    print(path)


def restore(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(
        prog="brainkeep restore", description="Load a backup into a new data folder or an empty database."
    )
    parser.add_argument("file", type=Path, metavar="FILE", help="what `brainkeep backup` wrote")
    parser.add_argument("--replace", action="store_true", help="discard all that the database holds")
    options = parser.parse_args(arguments)
    manifest = restore_backup(options.file, replace=options.replace)
    print(f"Restored {_contents(manifest)}, as of {manifest.taken_at}. Start the server with `brainkeep serve`.")


def _contents(manifest: Manifest) -> str:
    memories, teams = manifest.rows.get("memories_memory", 0), manifest.rows.get("accounts_team", 0)
    return f"{memories:,} {'memory' if memories == 1 else 'memories'} of {teams:,} {'team' if teams == 1 else 'teams'}"
