"""Prometheus metrics at GET /metrics. It is served ahead of Django, so that it answers while every thread is
waiting.
"""

import asyncio
import hmac
import logging
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from django.conf import settings
from django.db import DEFAULT_DB_ALIAS, connections
from django.db import Error as DatabaseError
from prometheus_client import ProcessCollector, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, InfoMetricFamily, Metric
from starlette.responses import JSONResponse, Response

from core import heartbeat
from core.database import direct_connection, execute, fetch
from core.errors import Forbidden, Problem, Unauthenticated
from core.logs.formatters import OUR_PACKAGES
from core.metrics import REGISTRY
from core.postgres import replicas
from inference import embedding
from web.bodies import Application, Message, Receive, Send, refusal

logger = logging.getLogger(__name__)

# libpq waits no less than this.
CONNECT_SECONDS = 2
STATEMENT_MS = 2_000


def of_process() -> list[Metric]:
    stats = connections[DEFAULT_DB_ALIAS].pool.get_stats()  # type: ignore[attr-defined]
    idle = stats["pool_available"]
    in_pool = [("busy", stats["pool_size"] - idle), ("idle", idle)]
    waited_seconds = stats.get("requests_wait_ms", 0) / 1000
    return [
        InfoMetricFamily("brainkeep", "The version of this web process.", {"version": version("brainkeep")}),
        _gauges("pool_connections", "This process's connections to the database.", ["state"], in_pool),
        _gauge("pool_limit", "The most connections that this process opens.", stats["pool_max"]),
        _gauge("pool_waiting", "Requests that wait for a connection.", stats["requests_waiting"]),
        CounterMetricFamily("brainkeep_pool_wait_seconds", "Time spent waiting for a connection.", waited_seconds),
    ]


def of_database() -> list[Metric]:
    """Call it on a thread of its own. It connects outside the pool, which is empty just when figures matter most."""
    try:
        with direct_connection(connect_timeout=CONNECT_SECONDS):
            execute(f"SET statement_timeout = {STATEMENT_MS}")
            return [database_up(True), *_queue(), *_schedules(), *_workers(), *_stored(), *_replicas()]
    except DatabaseError as error:
        logger.debug("No figures from the database: %s", error)
        return [database_up(False)]


def database_up(is_up: bool) -> Metric:
    return _gauge("database_up", "1 if the database gave its figures in time.", is_up)


def _replicas() -> Iterator[Metric]:
    positions = {replica.name: replica.position for replica in replicas.configured()}
    written = replicas.written() if positions else None
    lags = {name: at.bytes_behind(written) if at and written else None for name, at in positions.items()}
    following = [(name, lag is not None) for name, lag in lags.items()]
    yield _gauges("replica_up", "1 if the replica answers, and follows the primary.", ["replica"], following)
    known = [(name, lag) for name, lag in lags.items() if lag is not None]
    yield _gauges("replica_lag_bytes", "How much of the primary's log it has yet to replay.", ["replica"], known)


def _queue() -> Iterator[Metric]:
    # A task's lock is the time when it was queued, and lies in the future once a worker has taken it.
    [(waiting, taken, oldest)] = fetch(
        """
        SELECT count(*) FILTER (WHERE lock <= now()), count(*) FILTER (WHERE lock > now()),
               extract(epoch FROM now() - min(lock) FILTER (WHERE lock <= now()))
        FROM django_q_ormq
        """
    )
    yield _gauges("queue_tasks", "Tasks in the worker's queue.", ["state"], [("waiting", waiting), ("taken", taken)])
    yield _gauge("queue_oldest_seconds", "How long the oldest waiting task has waited.", oldest or 0)
    jobs = fetch("SELECT kind, state, count(*) FROM accounts_job GROUP BY 1, 2")
    yield _gauges("jobs", "Jobs on record.", ["kind", "state"], jobs)
    [(age,)] = fetch(
        "SELECT extract(epoch FROM now() - min(created_at)) FROM accounts_job WHERE state IN ('queued', 'running')"
    )
    yield _gauge("job_oldest_seconds", "The age of the oldest job that has not finished.", age or 0)


def _schedules() -> Iterator[Metric]:
    # Ours only: an admin can add a schedule with any text in it.
    rows = fetch(
        """
        SELECT s.func, extract(epoch FROM min(s.next_run)), min(s.minutes) * 60,
               (SELECT extract(epoch FROM max(stopped)) FROM django_q_task t WHERE t.func = s.func AND success)
        FROM django_q_schedule s WHERE s.func ~ %s GROUP BY 1
        """,
        [rf"^({'|'.join(OUR_PACKAGES)})\.[a-z_.]+$"],
    )
    columns = {
        "schedule_next_run_timestamp_seconds": "When the schedule is due.",
        "schedule_interval_seconds": "The time between its runs.",
        "schedule_last_success_timestamp_seconds": "When its task last ran to its end.",
    }
    for column, (name, about) in enumerate(columns.items(), 1):
        yield _gauges(name, about, ["task"], [(row[0], row[column]) for row in rows if row[column] is not None])


def _workers() -> Iterator[Metric]:
    alive = sum(worker.is_alive for worker in heartbeat.workers())
    yield _gauge("workers", "Workers that are at work, on any machine.", alive)


def _stored() -> Iterator[Metric]:
    [(backlog, memories, size, model)] = fetch(
        """
        SELECT (SELECT count(*) FROM memories_pendingvector),
               (SELECT greatest(reltuples, 0) FROM pg_class WHERE oid = 'memories_memory'::regclass),
               pg_database_size(current_database()),
               (SELECT name FROM memories_embeddingmodel WHERE is_current)
        """
    )
    yield _gauge("embedding_backlog", "Memories that wait for their vectors.", backlog)
    yield _gauge("model_loaded", "1 if this process has the embedding model.", embedding.is_loaded(model))
    yield _gauge("memories", "Postgres's estimate of the number of memories.", memories)
    yield _gauge("database_bytes", "The size of the database on disk.", size)


def _gauge(name: str, about: str, value: float) -> Metric:
    return _gauges(name, about, [], [(value,)])


def _gauges(name: str, about: str, labels: list[str], rows: Iterable[Sequence[Any]]) -> Metric:
    family = GaugeMetricFamily(f"brainkeep_{name}", about, labels=labels)
    for *values, number in rows:
        family.add_metric(values, float(number))
    return family


CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
# Well within the ten seconds that Prometheus gives a scrape.
DATABASE_WAIT_SECONDS = 4.0

ProcessCollector(registry=REGISTRY)


@dataclass
class _Scrape:
    read: list[Metric]

    def collect(self) -> list[Metric]:
        return [*REGISTRY.collect(), *of_process(), *self.read]


class MetricsEndpoint:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "metrics")

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        response = await self._answer(scope)
        await response(scope, receive, send)

    async def _answer(self, scope: Message) -> Application:
        try:
            _admit(scope)
        except Problem as problem:
            return refusal(problem)
        if scope["method"] not in ("GET", "HEAD"):
            wrong_method = Problem("This route takes GET.", code="method_not_allowed")
            return JSONResponse(wrong_method.as_json(), 405, {"Allow": "GET, HEAD"})
        body = await asyncio.to_thread(generate_latest, _Scrape(await self._read()))
        return Response(body, headers={"Content-Type": CONTENT_TYPE, "Cache-Control": "no-store"})

    async def _read(self) -> list[Metric]:
        # A reading that has not begun by then is dropped, so none pile up behind a database that hangs.
        reading = asyncio.get_running_loop().run_in_executor(self._thread, of_database)
        try:
            return await asyncio.wait_for(reading, DATABASE_WAIT_SECONDS)
        except TimeoutError:
            return [database_up(False)]


def _admit(scope: Message) -> None:
    """The figures are of all teams, so no team's key will do. And this check needs no database."""
    if not settings.METRICS_KEY:
        raise Forbidden("Metrics are switched off. Set BRAIN_METRICS_KEY on the server, and send that as the key.")
    scheme, _, given = dict(scope["headers"]).get(b"authorization", b"").strip().partition(b" ")
    if scheme.lower() != b"bearer" or not hmac.compare_digest(given.strip(), settings.METRICS_KEY.encode()):
        raise Unauthenticated(
            "Send the server's BRAIN_METRICS_KEY in the header 'Authorization: Bearer KEY'."
            " The keys of agents and members do not open the metrics."
        )
