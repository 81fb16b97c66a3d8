"""The data folder, and the small private files in it."""

import json
import os
import secrets
import tempfile
from pathlib import Path
from typing import Any

from filelock import FileLock

from brainkeep.server.console import StartupError

# 384 bits: 64 characters, above the 50 that Django's deployment check asks of a secret key.
SECRET_BYTES = 48


def prepare(home: Path) -> Path:
    """Make the data folder where it is missing. A folder that exists keeps its mode."""
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=home).close()
    except OSError as error:
        raise StartupError(
            f"Cannot write to the data folder {home} ({error.strerror}). Set BRAIN_HOME to a folder of yours."
        ) from None
    return home


def secret(home: Path, name: str) -> str:
    """The secret of this name, generated on first use."""
    path = home / name
    with FileLock(home / "secrets.lock", mode=0o600):
        if not path.exists():
            write_private(path, secrets.token_urlsafe(SECRET_BYTES))
    value = path.read_text().strip()
    if not value:
        raise StartupError(f"{path} is empty. Delete it, and the next start makes a new one.")
    return value


def write_private(path: Path, text: str) -> None:
    """Replace a file in one step, so that a crash never leaves half of it. Only its owner can read it."""
    with tempfile.NamedTemporaryFile("w", dir=path.parent, prefix=f".{path.name}.", delete=False) as draft:
        draft.write(text)
        draft.flush()
        os.fsync(draft.fileno())
    Path(draft.name).replace(path)


def read_state(path: Path) -> dict[str, Any]:
    """Notes that an earlier start left. All of them can be made again, so a missing or damaged file is no error."""
    try:
        state = json.loads(path.read_text())
    except (FileNotFoundError, ValueError):
        return {}
    return state if isinstance(state, dict) else {}


def update_state(path: Path, **changes: object) -> None:
    write_private(path, json.dumps(read_state(path) | changes, indent=2))
