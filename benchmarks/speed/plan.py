"""What a run is to do. Imports no Django, since a process can set that up for one database only."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from brainkeep.server import database

BIG, SMALL, MIDDLE = "./big", "./small", "./middle"
SMALL_SIZE, MIDDLE_SIZE = 2_000, 20_000
RARE_TAG, RARE_COUNT = "rare", 300

READING_PARTS = ("recall", "context", "by-id", "exact", "small", "clients", "rest")
# These run on a copy of the store, in this order. `busy` comes last because it leaves the worker busy.
WRITING_PARTS = ("decay", "pages", "write", "facts", "bulk", "busy")

Figures = dict[str, float]


@dataclass(frozen=True)
class Plan:
    """One data folder, and what to measure in it."""

    source: Path
    folder: Path
    scopes: dict[str, int]
    parts: tuple[str, ...]
    samples: int
    # BEAM's chats, for a bulk load of long answers.
    answers: Path | None = None


def model_settings() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.startswith("BRAIN_EMBEDDING_")}


@contextmanager
def django_on(folder: Path) -> Iterator[None]:
    """The folder's own database, whatever the caller's environment points to."""
    kept = model_settings()
    for name in [name for name in os.environ if name.startswith(("BRAIN_", "DATABASE_URL")) and name not in kept]:
        del os.environ[name]
    os.environ.update(BRAIN_HOME=str(folder / "home"), DJANGO_SETTINGS_MODULE="config.settings")
    with database.opened():
        database.migrate()
        yield
