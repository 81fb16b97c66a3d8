import time
import weakref
from copy import deepcopy
from typing import Any

import psycopg
from django.db.backends.postgresql import base
from psycopg_pool import ConnectionPool, PoolTimeout

from core.postgres.hosts import FailoverConnection
from core.postgres.watch import State, WatchedConnection, watch

# A prepared statement keeps its plan. One made for a small table would go on scanning it whole while it fills up.
PLAN_SECONDS = 10
# How long a request waits for a connection to a database that is answering.
CONNECTION_WAIT_SECONDS = 10

_POOL = {
    "connection_class": WatchedConnection,
    # Short, so that whoever waits hears soon that the database is away.
    "timeout": 0.25,
    # Left alone, the pool pauses ever longer between tries, and so outstays an outage by up to its length.
    "reconnect_timeout": 0,
}
# Without these, a connection to a machine that has vanished would wait for a quarter of an hour or more.
KEEPALIVES = {"keepalives_idle": 15, "keepalives_interval": 5, "keepalives_count": 3, "tcp_user_timeout": 30_000}

_TIMESTAMPTZ = psycopg.adapters.types["timestamptz"].oid
# Django's own loader is written in Python, to add a time zone that is UTC here anyway.
_COMPILED_LOADER = psycopg.adapters.get_loader(_TIMESTAMPTZ, psycopg.pq.Format.TEXT)


class _Driver:
    """psycopg, as Django sees it."""

    connect = FailoverConnection.connect

    def __getattr__(self, name: str) -> Any:
        return getattr(psycopg, name)


class DatabaseWrapper(base.DatabaseWrapper):
    Database: Any = _Driver()
    # How many of `core.database.try_lock`'s locks this connection holds.
    held_locks = 0

    def __init__(self, settings_dict: dict[str, Any], *args: Any, **kwargs: Any) -> None:
        if pool := settings_dict["OPTIONS"].get("pool"):
            pool.update(_POOL)
        super().__init__(settings_dict, *args, **kwargs)

    @property
    def is_behind_pooler(self) -> bool:
        """Each transaction may then run in another session, so nothing may be left in one."""
        return "DIRECT" in self.settings_dict

    def direct(self, **options: Any) -> "DatabaseWrapper":
        """A connection with a session of its own, outside the pool and past any pooler. The caller closes it."""
        database = deepcopy(self.settings_dict)
        database |= database.pop("DIRECT", {})
        database["OPTIONS"] |= {"pool": None, **options}
        return DatabaseWrapper(database, self.alias)

    def get_connection_params(self) -> dict[str, Any]:
        # Only `prepared_cursor` prepares anything, once it has run a statement this often. Not behind a pooler, even
        # one that can: `renew_plans` would not reach the sessions that keep the plans.
        threshold = None if self.is_behind_pooler else 2
        return KEEPALIVES | super().get_connection_params() | {"prepare_threshold": threshold}

    def chunked_cursor(self) -> Any:
        if not self.is_behind_pooler or not self.get_autocommit():
            return super().chunked_cursor()
        # Outside a transaction, it is the session that holds the cursor.
        direct = self.direct()
        cursor = direct.chunked_cursor()
        weakref.finalize(cursor, direct.connection.close)
        return cursor

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        if self.held_locks:
            # Another worker may have the lock by now, so the work that it guarded must not go on.
            raise psycopg.OperationalError("the connection was lost, and its locks with it")
        if not (pool := getattr(self, "pool", None)):
            return super().get_new_connection(conn_params)
        if self.is_behind_pooler and not watch.direct_params:
            watch.direct_params = self.direct().get_connection_params()
        deadline = time.monotonic() + CONNECTION_WAIT_SECONDS
        while time.monotonic() < deadline and not _is_away(pool):
            try:
                connection = super().get_new_connection(conn_params)
            except PoolTimeout:
                watch.doubt(pool)
                continue
            try:
                _check(connection)
                return connection
            except psycopg.Error:
                # The pool's own health check pauses ever longer after each dead connection, and a restart kills all.
                pool.putconn(connection)
                if self.is_behind_pooler:
                    # It goes on taking new connections, so the pool would never run dry.
                    watch.doubt(pool)
        raise psycopg.OperationalError("the database is not answering")

    def close_if_unusable_or_obsolete(self) -> None:
        # The task queue calls this whenever a task is added.
        if not self.held_locks:
            super().close_if_unusable_or_obsolete()

    def create_cursor(self, name: str | None = None) -> Any:
        return _reading_times_quickly(super().create_cursor(name))

    def prepared_cursor(self) -> Any:
        """As `cursor`, but Postgres binds the parameters, and plans a statement that keeps coming only once."""
        self.close_if_health_check_failed()
        self.ensure_connection()
        with self.wrap_database_errors:
            cursor: Any = _reading_times_quickly(psycopg.Cursor(self.connection))
        return self.make_debug_cursor(cursor) if self.queries_logged else self.make_cursor(cursor)


def _is_away(pool: ConnectionPool[Any]) -> bool:
    return watch.state is State.SILENT or (watch.state is State.REFUSING and not pool.get_stats()["pool_available"])


def _check(connection: Any) -> None:
    if connection.is_left_behind:
        connection.close()
    if not renew_plans(connection):
        ConnectionPool.check_connection(connection)


def renew_plans(connection: Any) -> bool:
    """Whether they were due."""
    now = time.monotonic()
    keeps_plans = connection.prepare_threshold is not None and connection.autocommit
    if is_due := keeps_plans and now - getattr(connection, "planned_at", 0) > PLAN_SECONDS:
        connection.execute("DISCARD PLANS")
        connection.planned_at = now
    return is_due


def _reading_times_quickly(cursor: Any) -> Any:
    cursor.adapters.register_loader(_TIMESTAMPTZ, _COMPILED_LOADER)
    return cursor
