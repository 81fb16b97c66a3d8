"""Logging context: the ids of the request or task at hand, which every line that it logs carries."""

from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from typing import Any, TypeVar

Outcome = TypeVar("Outcome")
Fields = dict[str, str | int | float]

# One dict for the whole request, so that what a thread notes is seen by whoever writes the request's last line.
_fields: ContextVar[Fields | None] = ContextVar("log_fields", default=None)


def current() -> Fields:
    return _fields.get() or {}


def note(**fields: str | int | None) -> None:
    """Add to the later lines of this request or task. Pass ids and the code's own words, never a user's."""
    if (known := _fields.get()) is not None:
        known.update({name: value for name, value in fields.items() if value is not None})


def request_id() -> str:
    return str(current().get("request_id", ""))


def where_to_look() -> str:
    """For the answer to a request that failed by the server's fault."""
    known = request_id()
    return f"Its log has the details, under request id {known}." if known else "Its log has the details."


@contextmanager
def about(fields: Fields) -> Iterator[Fields]:
    token = _fields.set(fields)
    try:
        yield fields
    finally:
        _fields.reset(token)


class ContextThreadPool(ThreadPoolExecutor):
    """Work that is handed to these threads stays part of its request."""

    def submit(self, work: Callable[..., Outcome], /, *args: Any, **kwargs: Any) -> Future[Outcome]:
        return super().submit(copy_context().run, work, *args, **kwargs)
