"""Read replicas. A read goes to one that has replayed all that the primary had committed when the read began.

So it finds what any process has written, and nothing that was erased or revoked. For that time the replica stands in
for the thread's connection, and the code that reads knows nothing of it. Whatever fails there, a write too, is done
again on the primary.
"""

import logging
import random
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from copy import deepcopy
from functools import cache
from typing import Any, NamedTuple, TypeVar

import psycopg
from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, OperationalError, connections
from django.db import Error as DatabaseError
from prometheus_client import Counter
from psycopg_pool import ConnectionPool

from core.metrics import REGISTRY
from core.postgres import base, pooler
from core.postgres.watch import ImpatientConnection

logger = logging.getLogger(__name__)

Outcome = TypeVar("Outcome")

# How long a read waits for a replica to catch up. One that keeps up is a millisecond or two behind.
CATCH_UP_SECONDS = 0.02
CATCH_UP_PAUSE_SECONDS = 0.002
# How long it waits for a connection to a replica, and then for its first answer.
GREETING_SECONDS = 0.1
POLL_SECONDS = 0.25
# After so long with no answer to the polls, statements that are under way there are given up.
SILENT_SECONDS = 2

# Positions compare only within one cluster and one timeline: after a promotion, the same position holds other changes.
_HISTORY = "concat_ws('/', (pg_control_system()).system_identifier, current_database(), {timeline})"
# Only what is flushed gets sent, and a commit is flushed before it is acknowledged. The position of inserts is ahead
# by the uses that recalls note without waiting, so it counts only where no commit waits.
WRITTEN = f"""
    SELECT {_HISTORY.format(timeline="('x' || left(pg_walfile_name(lsn), 8))::bit(32)::int")}, (lsn - '0/0')::bigint
    FROM (SELECT CASE current_setting('synchronous_commit') WHEN 'off' THEN pg_current_wal_insert_lsn()
        ELSE pg_current_wal_flush_lsn() END) AS wal (lsn)
"""
_TIMELINE = "greatest((pg_control_checkpoint()).timeline_id, (pg_control_recovery()).min_recovery_end_timeline)"
REPLAYED = f"""
    SELECT CASE WHEN pg_is_in_recovery() THEN {_HISTORY.format(timeline=_TIMELINE)} ELSE '' END,
        coalesce(pg_last_wal_replay_lsn() - '0/0', 0)::bigint
"""

READS = Counter(
    "brainkeep_replica_reads", "Reads that a replica could take, by what came of it.", ["outcome"], registry=REGISTRY
)


class Position(NamedTuple):
    """A place in the write-ahead log."""

    # Empty for a server that should be a replica, and is none.
    history: str
    offset: int

    @classmethod
    def ask(cls, connection: psycopg.Connection[Any], statement: str) -> "Position":
        [row] = psycopg.Cursor(connection).execute(statement)
        return cls(*row)

    def bytes_behind(self, primary: "Position") -> int | None:
        """None if it does not follow that primary."""
        return max(primary.offset - self.offset, 0) if self.history == primary.history else None


class _StandIn(base.DatabaseWrapper):
    """A thread's connection during one read. It keeps the server that was checked until the read is over."""

    pool = None
    lent: ImpatientConnection | None = None
    primary: Any = None

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        lent, self.lent = self.lent, None
        if lent is None:
            raise psycopg.OperationalError("the connection to the replica was lost")
        return lent

    def get_connection_params(self) -> dict[str, Any]:
        return super().get_connection_params() | {"autocommit": True}

    def _close(self) -> None:
        self.connection = None


class Replica:
    """What this process knows of one. A thread polls it, so that no caller has to find out that it is back."""

    def __init__(self, database: dict[str, Any]) -> None:
        self.name = f"{database['HOST']}:{database['PORT'] or 5432}"
        # None while it is away.
        self.position: Position | None = None
        self._database = connections.configure_settings({DEFAULT_DB_ALIAS: deepcopy(database)})[DEFAULT_DB_ALIAS]
        self._params = _StandIn(self._database).get_connection_params() | {"connect_timeout": SILENT_SECONDS}
        self._pool = self._new_pool()
        self._heard_at = 0.0
        # What a read has waited for in vain. No other waits until the replica is past it.
        self._missed = Position("", 0)
        threading.Thread(target=self._poll, name=f"replica {self.name}", daemon=True).start()

    def may_reach(self, wanted: Position) -> bool:
        position = self.position
        if position is None or position.history != wanted.history:
            return False
        return not position.bytes_behind(self._missed)

    def read(self, wanted: Position, work: Callable[[], Outcome]) -> tuple[Outcome] | None:
        """None if the replica was passed over, and the work not begun."""
        pool = self._pool
        try:
            connection = pool.getconn(GREETING_SECONDS)
        except psycopg.Error:
            self.position = None
            return None
        try:
            if not self._catches_up(connection, wanted):
                return None
            connection.give_up_at = lambda: self._heard_at + SILENT_SECONDS
            stand_in = _StandIn(self._database)
            stand_in.lent, stand_in.primary = connection, connections[DEFAULT_DB_ALIAS]
            connections[DEFAULT_DB_ALIAS] = stand_in
            try:
                return (work(),)
            except DatabaseError as error:
                if connections[DEFAULT_DB_ALIAS] is not stand_in:
                    raise
                raise _Failed from error
            finally:
                connections[DEFAULT_DB_ALIAS] = stand_in.primary
        finally:
            pool.putconn(connection)

    def _catches_up(self, connection: ImpatientConnection, wanted: Position) -> bool:
        deadline = time.monotonic() + CATCH_UP_SECONDS
        connection.allow(GREETING_SECONDS)
        try:
            base.renew_plans(connection)
            while behind := Position.ask(connection, REPLAYED).bytes_behind(wanted):
                if time.monotonic() > deadline:
                    self._missed = wanted
                    return False
                time.sleep(CATCH_UP_PAUSE_SECONDS)
        except psycopg.Error:
            self.position = None
            return False
        return behind == 0

    def _new_pool(self) -> ConnectionPool[ImpatientConnection]:
        def configure(connection: ImpatientConnection) -> None:
            if pooler.is_proxied(connection):
                connection.prepare_threshold = None

        return ConnectionPool(
            connection_class=ImpatientConnection,
            kwargs=self._params,
            configure=configure,
            min_size=2,
            max_size=settings.REQUEST_THREADS,
            max_idle=60,
            reconnect_timeout=0,
            open=False,
        )

    def _poll(self) -> None:
        is_reported = False
        while True:
            try:
                with ImpatientConnection.connect(**self._params) as connection:
                    connection.prepare_threshold = None
                    # A new pool, since the connections of the last one were lost with ours.
                    self._pool = self._new_pool()
                    self._pool.open()
                    while True:
                        connection.allow(SILENT_SECONDS)
                        position = Position.ask(connection, REPLAYED)
                        self._heard_at, self.position, is_reported = time.monotonic(), position, False
                        time.sleep(POLL_SECONDS)
            except psycopg.Error as error:
                if not is_reported:
                    logger.warning("The replica %s is away, and is passed over: %s", self.name, error)
                is_reported = True
            self.position = None
            self._pool.close(timeout=0)
            time.sleep(POLL_SECONDS)


class _Failed(Exception):
    """The work failed on a replica, before it had written anything."""


_starting = threading.Lock()


def configured() -> list[Replica]:
    with _starting:
        return _started()


@cache
def _started() -> list[Replica]:
    return [Replica(database) for database in settings.REPLICAS]


def read(work: Callable[[], Outcome]) -> Outcome:
    """Do the work on a replica if one is up to date, else on the primary. It may be begun twice.

    Work that means to write calls `leave` first. A write that it seldom needs can simply fail.
    """
    if not settings.REPLICAS:
        return work()
    primary: Any = connections[DEFAULT_DB_ALIAS]
    if isinstance(primary, _StandIn) or primary.in_atomic_block or primary.held_locks:
        return work()
    try:
        if served := _offer(primary, work):
            READS.labels("served").inc()
            return served[0]
        READS.labels("passed_over").inc()
    except _Failed as failure:
        logger.debug("A read is done again on the primary: %s", type(failure.__cause__).__name__)
        READS.labels("repeated").inc()
    return work()


def _offer(primary: Any, work: Callable[[], Outcome]) -> tuple[Outcome] | None:
    if not any(replica.position for replica in configured()) or not (wanted := written()):
        return None
    fit = [replica for replica in configured() if replica.may_reach(wanted)]
    if not fit:
        return None
    if primary.pool:
        primary.close()
    return random.choice(fit).read(wanted, work)


def written() -> Position | None:
    """The primary's position. None if it cannot say, as when it has become a replica itself."""
    primary: Any = connections[DEFAULT_DB_ALIAS]
    primary.ensure_connection()
    with suppress(psycopg.Error):
        return Position.ask(primary.connection, WRITTEN)
    return None


def leave() -> None:
    """From here on the present read uses the primary, and is not begun again."""
    if isinstance(stand_in := connections[DEFAULT_DB_ALIAS], _StandIn):
        if stand_in.in_atomic_block:
            raise OperationalError("a transaction on a replica cannot move to the primary")
        connections[DEFAULT_DB_ALIAS] = stand_in.primary
