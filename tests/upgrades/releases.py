"""Each release leaves a folder here, named after its version, that all later ones must be able to open."""

import json
from pathlib import Path

from brainkeep.backup import credentials

FOLDER = Path(__file__).parent / "releases"
HOME, BACKUP, EXPORT, NOTES = "home.tar.xz", "backup.zip", "export.jsonl", "notes.json"
# By the start of their names: Django's tables, those of libraries that we never write, and what no backup holds.
MAY_BE_EMPTY = ("auth_", "django_", "account_", "socialaccount_", *credentials.NO_ROWS)
MAY_BE_EMPTY += ("oauth2_provider_idtoken", "oauth2_provider_devicegrant")


def all_releases():
    return sorted(path.parent for path in FOLDER.glob(f"*/{BACKUP}"))


def notes_of(release):
    """What only the recording knew: an agent's key, a session, a job under way, and what a recall finds."""
    return json.loads((release / NOTES).read_text())
