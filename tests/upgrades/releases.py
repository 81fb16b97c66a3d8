"""Each release leaves a folder here, named after its version, that all later ones must be able to open."""

import json
from pathlib import Path

FOLDER = Path(__file__).parent / "releases"
HOME, BACKUP, EXPORT, NOTES = "home.tar.xz", "backup.zip", "export.jsonl", "notes.json"


def all_releases():
    return sorted(path.parent for path in FOLDER.glob(f"*/{BACKUP}"))


def notes_of(release):
    """What only the recording knew: an agent's key, a session, a job under way, and what a recall finds."""
    return json.loads((release / NOTES).read_text())
