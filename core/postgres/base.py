import time
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg_pool import ConnectionPool

# A prepared statement keeps its plan. One made for a small table would go on scanning it whole while it fills up.
PLAN_SECONDS = 10

_TIMESTAMPTZ = psycopg.adapters.types["timestamptz"].oid
# Django's own loader is written in Python, to add a time zone that is UTC here anyway.
_COMPILED_LOADER = psycopg.adapters.get_loader(_TIMESTAMPTZ, psycopg.pq.Format.TEXT)


class DatabaseWrapper(base.DatabaseWrapper):
    def get_connection_params(self) -> dict[str, Any]:
        # Only `prepared_cursor` prepares anything, once it has run a statement this often.
        return super().get_connection_params() | {"prepare_threshold": 2}

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        """The pool's own health check pauses ever longer after each dead connection, and a restart kills them all."""
        connection = super().get_new_connection(conn_params)
        if pool := getattr(self, "pool", None):
            try:
                _check(connection)
            except psycopg.Error:
                pool.putconn(connection)
                pool.check()
                return super().get_new_connection(conn_params)
        return connection

    def create_cursor(self, name: str | None = None) -> Any:
        return _reading_times_quickly(super().create_cursor(name))

    def prepared_cursor(self) -> Any:
        """As `cursor`, but Postgres binds the parameters, and plans a statement that keeps coming only once."""
        self.close_if_health_check_failed()
        self.ensure_connection()
        with self.wrap_database_errors:
            cursor: Any = _reading_times_quickly(psycopg.Cursor(self.connection))
        return self.make_debug_cursor(cursor) if self.queries_logged else self.make_cursor(cursor)


def _check(connection: Any) -> None:
    now = time.monotonic()
    if connection.autocommit and now - getattr(connection, "planned_at", 0) > PLAN_SECONDS:
        connection.execute("DISCARD PLANS")
        connection.planned_at = now
    else:
        ConnectionPool.check_connection(connection)


def _reading_times_quickly(cursor: Any) -> Any:
    cursor.adapters.register_loader(_TIMESTAMPTZ, _COMPILED_LOADER)
    return cursor
