"""A running server with a built store, and the means of timing it."""

import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil
import psycopg
from django_q.models import OrmQ

from accounts import keys
from accounts.jobs import OPEN_STATES
from accounts.models import Job
from benchmarks import harness
from benchmarks.speed import store
from benchmarks.speed.plan import Figures, Plan
from benchmarks.speed.texts import WARM_UP_QUESTIONS, Material
from config import environment
from memories.models import PendingVector, Unconsolidated
from memories.vectors import literal
from memories.vectors.current import Encoder, current_encoder
from testkit.server import PATIENCE_SECONDS, Server, wait_until

# Of one core. The worker's polling stays well below this.
BUSY_SHARE = 0.15


@dataclass(frozen=True)
class Bench:
    plan: Plan
    server: Server
    key: str
    client: httpx.Client
    database: psycopg.Connection[Any]
    encoder: Encoder
    material: Material

    def scope_id(self, scope: str) -> int:
        [scope_id] = keys.authenticate(self.key).scopes_to_read([scope])
        return scope_id

    def questions(self, scope: str, seed: str) -> Iterator[str]:
        return self.material.questions(self.plan.scopes[scope], seed)

    def recall(self, scope: str, query: str, client: httpx.Client | None = None, **options: Any) -> Any:
        answer = harness.post(client or self.client, "/recall", query=query, scopes=[scope], **options)
        # During an import, some vectors are rightly still to come.
        if answer["degraded"] and "busy" not in self.plan.parts:
            raise SystemExit(f"Recall is degraded ({', '.join(answer['degraded'])}), so its figures would mislead.")
        return answer

    def warm_up(self, scope: str, ask: Callable[..., object] | None = None, **options: Any) -> None:
        questions = self.material.questions(self.plan.scopes[scope], "warm-up", warm_up=True)
        for number, question in enumerate(itertools.islice(questions, min(WARM_UP_QUESTIONS, self.plan.samples))):
            (ask or Bench.recall)(self, scope, question, **options)
            self.floor(question)
            if number == 0:
                # The first question has the scope read into the search cache.
                self.settle()

    def floor(self, query: str) -> tuple[float, float, float]:
        """Milliseconds for a trivial authenticated request, one query embedding and one bare HNSW query."""
        request = timed(lambda: self.client.get("/me").raise_for_status())
        began = time.perf_counter()
        [vector] = self.encoder.embedder.embed_queries([query])
        embedding = (time.perf_counter() - began) * 1000
        kind, params = f"halfvec({len(vector):d})", [literal(vector)]
        sql = (
            f"SELECT memory_id FROM memories_chunk WHERE model_id = {self.encoder.model.pk:d}"
            f" ORDER BY vector::{kind} <#> %s::{kind} LIMIT 10"
        )
        return request, embedding, timed(lambda: self.database.execute(sql, params).fetchall())

    def settle(self) -> None:
        """Count what an earlier part wrote as slept on, and wait until the server does nothing."""
        if Unconsolidated.objects.exists():
            store.mark_slept()
        wait_until(lambda: not has_work() and not OrmQ.objects.exists() and self._is_idle(), PATIENCE_SECONDS)

    def megabytes(self) -> float:
        """The proportional set size of web, worker and Postgres, which counts shared pages once."""
        return self._total(lambda process: process.memory_full_info().pss) / 1e6

    def _is_idle(self) -> bool:
        before = self._total(lambda process: sum(process.cpu_times()[:2]))
        time.sleep(1)
        return abs(self._total(lambda process: sum(process.cpu_times()[:2])) - before) < BUSY_SHARE

    def _total(self, read: Callable[[psutil.Process], float]) -> float:
        total = 0.0
        for process in self.server.processes():
            with suppress(psutil.NoSuchProcess):
                total += read(process)
        return total


@contextmanager
def opened(plan: Plan, server: Server) -> Iterator[Bench]:
    key = (plan.folder / store.KEY).read_text()
    _read_into_cache(plan.folder)
    with server.client(key) as client, psycopg.connect(environment.DATABASE_URL.read(), autocommit=True) as database:
        client.timeout = httpx.Timeout(PATIENCE_SECONDS)
        # Or the planner would scan a small table, and the floor would hold no HNSW query.
        database.execute("SET enable_sort = off")
        yield Bench(plan, server, key, client, database, current_encoder(), store.material_of(plan))


def _read_into_cache(folder: Path) -> None:
    """The figures are for a database that the system's file cache holds, as it does on a server in use."""
    for path in folder.rglob("base/*/*"):
        with suppress(FileNotFoundError), path.open("rb") as file:
            while file.read(2**24):
                pass


def has_work() -> bool:
    return Job.objects.filter(state__in=OPEN_STATES).exists() or PendingVector.objects.exists()


def timed(action: Callable[..., object], *arguments: Any, **options: Any) -> float:
    """In milliseconds."""
    began = time.perf_counter()
    action(*arguments, **options)
    return (time.perf_counter() - began) * 1000


def spread(name: str, milliseconds: Sequence[float]) -> Figures:
    p50, p95 = np.percentile(milliseconds, [50, 95])
    return {f"{name} p50": float(p50), f"{name} p95": float(p95), f"{name} samples": len(milliseconds)}


def floor_figures(name: str, floors: Sequence[tuple[float, float, float]]) -> Figures:
    medians = dict(zip(("request", "embedding", "index"), np.median(floors, axis=0).tolist(), strict=True))
    return {f"{name} floor": sum(medians.values()), **{f"{name} floor {part}": ms for part, ms in medians.items()}}
