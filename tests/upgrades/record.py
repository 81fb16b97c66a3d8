"""Records this version's data folder, backup and export: `python -m tests.upgrades.record`, before a release."""

import json
import os
import tarfile
import tempfile
from importlib import import_module
from pathlib import Path

from brainkeep.backup import create
from brainkeep.server import database
from core.release import VERSION
from tests.upgrades.releases import BACKUP, EXPORT, FOLDER, HOME, MAY_BE_EMPTY, NOTES

# These hold paths of the machine that recorded them, and every start writes them anew.
LOCAL_FILES = ("postgres.log", "postmaster.opts")


def record(scratch):
    release = FOLDER / VERSION
    if release.exists():
        raise SystemExit(f"Version {VERSION} has been recorded. Set the new one in pyproject.toml first.")
    for name in [name for name in os.environ if name.startswith("BRAIN_") or name == "DATABASE_URL"]:
        del os.environ[name]
    os.environ.update(
        BRAIN_HOME=str(scratch / "home"),
        BRAIN_ALLOWED_HOSTS="testserver",
        DJANGO_SETTINGS_MODULE="config.settings",
    )
    with database.opened():
        database.migrate()
        from inference import embedding

        embedding.load(embedding.DEFAULT_MODEL, wait_seconds=900)
        export, notes = import_module("tests.upgrades.sample").fill()
        manifest = create.back_up(scratch / BACKUP)
    if empty := [table for table, rows in manifest.rows.items() if not rows and not table.startswith(MAY_BE_EMPTY)]:
        raise SystemExit(f"Nothing was recorded. Have tests/upgrades/sample.py put a row in: {', '.join(empty)}")
    release.mkdir(parents=True)
    with tarfile.open(release / HOME, "w:xz") as archive:
        archive.add(scratch / "home", "home", filter=_portable)
    (release / BACKUP).write_bytes((scratch / BACKUP).read_bytes())
    (release / EXPORT).write_bytes(export)
    (release / NOTES).write_text(json.dumps(notes, indent=2) + "\n")
    print(f"Recorded {sum(manifest.rows.values()):,} rows of {len(manifest.rows)} tables in {release}")


def _portable(entry):
    unowned = entry.replace(uid=0, gid=0, uname="", gname="", deep=False)
    return None if entry.name.endswith(LOCAL_FILES) else unowned


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="brainkeep-record-") as folder:
        record(Path(folder))
