"""Records this version's backup and export: `python -m tests.upgrades.record`. Run it last before a release."""

import json
import os
import tempfile
from importlib import import_module
from pathlib import Path

from brainkeep.backup import taking
from brainkeep.server import database
from core.release import VERSION
from tests.upgrades.releases import BACKUP, EXPORT, FOLDER, NOTES

NOT_OURS = ("auth_", "django_")


def record(scratch):
    for name in [name for name in os.environ if name.startswith("BRAIN_") or name == "DATABASE_URL"]:
        del os.environ[name]
    os.environ.update(
        BRAIN_HOME=str(scratch / "home"),
        BRAIN_SECRET_KEY="the key of an invented server, which protects nothing at all",
        BRAIN_ALLOWED_HOSTS="testserver",
        DJANGO_SETTINGS_MODULE="config.settings",
    )
    with database.opened():
        database.migrate()
        from core import embedding

        embedding.load(embedding.DEFAULT_MODEL, wait_seconds=900)
        export, notes = import_module("tests.upgrades.sample").fill()
        manifest = taking.back_up(scratch / BACKUP)
    if empty := [table for table, rows in manifest.rows.items() if not rows and not table.startswith(NOT_OURS)]:
        raise SystemExit(f"Nothing was recorded. Have tests/upgrades/sample.py put a row in: {', '.join(empty)}")
    release = FOLDER / VERSION
    release.mkdir(parents=True, exist_ok=True)
    (release / BACKUP).write_bytes((scratch / BACKUP).read_bytes())
    (release / EXPORT).write_bytes(export)
    (release / NOTES).write_text(json.dumps(notes, indent=2) + "\n")
    print(f"Recorded {sum(manifest.rows.values()):,} rows of {len(manifest.rows)} tables in {release}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="brainkeep-record-") as folder:
        record(Path(folder))
