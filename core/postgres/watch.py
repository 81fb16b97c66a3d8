"""A circuit breaker for Postgres: while it is away, requests get 503 at once instead of each waiting for a time-out.

libpq's own limits do not cover a Postgres that hangs. Its kernel still acknowledges every packet, so neither
tcp_user_timeout nor keepalives fire, and statement_timeout is the hung server's own job: a statement waits for ever,
and keeps its thread. `postgres_hanging` in tests/faults needs this file.

A time limit of ours on statements would cut off slow ones that are doing well. So a long wait only raises the question,
and a new connection answers it.
"""

import logging
import threading
import time
from collections.abc import Callable, Generator
from contextlib import closing
from enum import Enum, auto
from typing import Any

import psycopg
from psycopg.errors import ConnectionTimeout
from psycopg.waiting import Ready
from psycopg_pool import ConnectionPool

from core.postgres.hosts import FailoverConnection

logger = logging.getLogger(__name__)

# With no word from Postgres on any connection for this long, a new one is tried.
QUIET_SECONDS = 1
PROBE_SECONDS = 4
PROBE_PAUSE_SECONDS = 0.25


class State(Enum):
    ANSWERING = auto()
    # It is down, starting or full. Connections that are open may still work.
    REFUSING = auto()
    # It hangs, or the network has lost it.
    SILENT = auto()


class OutageDetector:
    """What this process knows of its database. No caller waits for the answer: a thread looks, until all is well."""

    def __init__(self) -> None:
        self.state = State.ANSWERING
        self.heard_at = 0.0
        # Behind a pooler, which takes connections whether or not Postgres does: how to reach Postgres itself.
        self.direct_params: dict[str, Any] | None = None
        self._looking = threading.Lock()

    def doubt(self, pool: ConnectionPool[Any]) -> None:
        if self._looking.acquire(blocking=False):
            threading.Thread(target=self._look, args=[pool], name="database watch", daemon=True).start()

    def _look(self, pool: ConnectionPool[Any]) -> None:
        try:
            while not pool.closed and (state := self._probe(pool)) is not State.ANSWERING:
                if self.state is State.ANSWERING:
                    logger.warning("The database is away (%s). Requests get 503 meanwhile.", state.name.lower())
                self.state = state
                time.sleep(PROBE_PAUSE_SECONDS)
            if self.state is not State.ANSWERING and not pool.closed:
                logger.warning("The database is back.")
        finally:
            self.state = State.ANSWERING
            self._looking.release()

    def _probe(self, pool: ConnectionPool[Any]) -> State:
        began = time.monotonic()
        params: Any = pool.kwargs
        try:
            _knock(params).close()
        except ConnectionTimeout:
            # One that still speaks on other connections is only busy.
            return State.SILENT if self.heard_at < began else State.ANSWERING
        except psycopg.Error:
            return State.REFUSING
        # A pooler keeps statements waiting for a Postgres that is down, just as one that hangs does.
        if self.direct_params and not _answers(self.direct_params) and not _answers(params):
            return State.SILENT
        self.heard_at = time.monotonic()
        return State.ANSWERING


def _answers(params: dict[str, Any]) -> bool:
    try:
        with closing(_knock(params)) as connection:
            connection.allow(QUIET_SECONDS)
            connection.execute("SELECT 1")
    except psycopg.Error:
        return False
    return True


def _knock(params: dict[str, Any]) -> "ImpatientConnection":
    seconds = min(int(params.get("connect_timeout") or PROBE_SECONDS), PROBE_SECONDS)
    return ImpatientConnection.connect(**params | {"connect_timeout": seconds})


watch = OutageDetector()


class WatchedConnection(FailoverConnection):
    """A pool's connection, which stops waiting for a Postgres that has fallen silent."""

    def wait(self, gen: Any, *args: Any, **kwargs: Any) -> Any:
        return super().wait(self._watched(gen), *args, **kwargs)

    def _watched(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        """The driver resumes this whenever the socket is ready, and ten times a second while it is not."""
        began = time.monotonic()
        try:
            wanted = next(steps)
            while True:
                ready = yield wanted
                if ready & Ready.R:
                    self._note_answer()
                elif not ready:
                    self._check_silence(began)
                wanted = steps.send(ready)
        except StopIteration as end:
            return end.value

    def _note_answer(self) -> None:
        watch.heard_at = time.monotonic()

    def _check_silence(self, began: float) -> None:
        if self.is_left_behind:
            self.pgconn.finish()
            raise psycopg.OperationalError("the database has moved to another host")
        if time.monotonic() - max(began, watch.heard_at) < QUIET_SECONDS:
            return
        if watch.state is State.SILENT:
            self.pgconn.finish()
            raise psycopg.OperationalError("the database has stopped answering")
        if pool := getattr(self, "_pool", None):
            watch.doubt(pool)


class ImpatientConnection(WatchedConnection):
    """Stops waiting at a time of our choice, and has no say in whether the primary is away."""

    give_up_at: Callable[[], float]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.allow(PROBE_SECONDS)

    def _note_answer(self) -> None:
        pass

    def _check_silence(self, began: float) -> None:
        if time.monotonic() > self.give_up_at():
            self.pgconn.finish()
            raise psycopg.OperationalError("the server has stopped answering")

    def allow(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        self.give_up_at = lambda: deadline
