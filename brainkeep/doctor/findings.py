"""Check results: what a check found."""

from dataclasses import dataclass
from enum import StrEnum


class Status(StrEnum):
    OK = "ok"
    WARNING = "warning"
    FAILED = "failed"
    SKIPPED = "skipped"


@dataclass(frozen=True)
class Finding:
    status: Status
    message: str
    hint: str | None = None


def fine(message: str) -> Finding:
    return Finding(Status.OK, message)


def warning(message: str, hint: str) -> Finding:
    return Finding(Status.WARNING, message, hint)


def failure(message: str, hint: str) -> Finding:
    return Finding(Status.FAILED, message, hint)


def span(seconds: float) -> str:
    for unit, size in (("days", 86_400), ("hours", 3_600), ("minutes", 60)):
        if seconds >= 2 * size:
            return f"{seconds // size:.0f} {unit}"
    return f"{seconds:.0f} seconds"
