"""Sans-I/O requests. A plan is a generator that yields requests and pauses, and is sent their outcomes.

It touches no socket and never sleeps, so `Brain` and `AsyncBrain` both run the same one.
"""

from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass, field
from typing import IO, Any, TypeAlias, TypeVar

Result = TypeVar("Result")


@dataclass(frozen=True)
class Request:
    """One HTTP request. With `upload`, the body is a form. With `download`, a good answer is written there."""

    method: str
    path: str
    body: Any = None
    params: Mapping[str, Any] = field(default_factory=dict)
    idempotency_key: str | None = None
    upload: tuple[str, IO[bytes]] | None = None
    download: Callable[[bytes], object] | None = None


@dataclass(frozen=True)
class Pause:
    seconds: float


Plan: TypeAlias = Generator[Request | Pause, Any, Result]
