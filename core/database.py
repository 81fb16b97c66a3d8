"""The few things that we ask of Postgres outside the ORM."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet

from core.text import digest

Params = Sequence[Any] | Mapping[str, Any] | None

_postponed: ContextVar[list[Callable[[], None]] | None] = ContextVar("postponed", default=None)


def fetch(sql: str, params: Params = None) -> list[tuple[Any, ...]]:
    """The rows of a statement, or of the last of several. Several run as one transaction, in one round trip."""
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        while cursor.nextset():
            pass
        return cursor.fetchall()


def look_up(sql: str, params: Params = None) -> list[tuple[Any, ...]]:
    """As `fetch`, for one statement that most requests run. Postgres keeps its plan, which is often half of its time.

    So its best plan must not depend on its values: it goes by ids or terms, never by a scope alone.
    """
    with connection.prepared_cursor() as cursor:  # type: ignore[attr-defined]
        cursor.execute(sql, params)
        return cursor.fetchall()


def execute(sql: str, params: Params = None) -> int:
    """Run a statement, and return how many rows it touched."""
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.rowcount


def subquery(queryset: QuerySet[Any, Any]) -> str:
    """A queryset as SQL to embed in a statement that has parameters of its own. The driver quotes its values."""
    sql, params = queryset.query.sql_with_params()
    return connection.ops.compose_sql(sql, params).replace("%", "%%")  # type: ignore[attr-defined]


def lock(*name: str, shared: bool = False) -> None:
    """Wait for a named lock, and hold it until the transaction ends."""
    function = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
    execute(f"SELECT {function}(%s)", [_lock_number(name)])


@contextmanager
def try_lock(*name: str) -> Iterator[bool]:
    """Hold a named lock across transactions, if it is free.

    Postgres lets go of it when the connection ends. From then on every statement inside fails, rather than reconnect.
    """
    number = _lock_number(name)
    [(taken,)] = fetch("SELECT pg_try_advisory_lock(%s)", [number])
    if not taken:
        yield False
        return
    holder: Any = connection
    holder.held_locks += 1
    try:
        yield True
    finally:
        try:
            execute("SELECT pg_advisory_unlock(%s)", [number])
        finally:
            holder.held_locks -= 1


@contextmanager
def atomic_then_postponed() -> Iterator[None]:
    """A transaction around a whole operation. The slow steps that it offers to `postpone` run after the commit."""
    steps: list[Callable[[], None]] = []
    token = _postponed.set(steps)
    try:
        with transaction.atomic():
            yield
    finally:
        _postponed.reset(token)
    for step in steps:
        step()


def postpone(step: Callable[[], None]) -> bool:
    """Whether the step will run later, which it does only inside `atomic_then_postponed`."""
    if (steps := _postponed.get()) is not None:
        steps.append(step)
    return steps is not None


def release_connection() -> None:
    """Give a pooled connection back before slow work that needs none, unless it holds a transaction or a lock."""
    holder: Any = connection
    if holder.pool and not holder.in_atomic_block and not holder.held_locks:
        holder.close()


def _lock_number(name: Sequence[str]) -> int:
    return int(digest(*name)[:15], 16)
