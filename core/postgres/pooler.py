"""Telling a pooler such as PgBouncer from Postgres itself."""

from collections.abc import Callable
from typing import Any

import psycopg

TRIES = 3


def is_proxied(connection: psycopg.Connection[Any]) -> bool:
    """A pooler greets its clients with a process id that it has made up."""
    return _backend(connection) != connection.info.backend_pid


def shares_sessions(connection: psycopg.Connection[Any], connect: Callable[[], psycopg.Connection[Any]]) -> bool:
    """Whether a pooler is in transaction mode. Another client then gets our session, or we get another."""
    if not is_proxied(connection):
        return False
    ours = _backend(connection)
    with connect() as other:
        for _ in range(TRIES):
            with other.transaction():
                if _backend(other) == ours or _backend(connection) != ours:
                    return True
    return False


def _backend(connection: psycopg.Connection[Any]) -> int:
    [(pid,)] = connection.execute("SELECT pg_backend_pid()", prepare=False)
    return pid
