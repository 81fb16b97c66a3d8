import re
import time
from pathlib import Path

import httpx
import pytest
from asgiref.sync import async_to_sync

from brainkeep.monitoring.metrics import MetricsEndpoint
from config import environment
from testkit.server import wait_until
from tests.monitoring.helpers import CANARY, METRICS_KEY

PAGE = Path(__file__).parents[2] / "docs" / "monitoring.md"


def test_only_the_metrics_key_opens_them(watched):
    for header in ("", f"Bearer {watched.key}", f"Bearer {METRICS_KEY}x", f"Basic {METRICS_KEY}", b"Bearer \xff"):
        response = watched.http.get("/metrics", headers={"Authorization": header})
        assert (response.status_code, response.headers["WWW-Authenticate"]) == (401, "Bearer")
        assert "BRAIN_METRICS_KEY" in response.json()["error"]["message"]
    # Prometheus asks each process by its address.
    allowed = {"Authorization": f"Bearer {METRICS_KEY}", "Host": "web-2:8000"}
    assert watched.http.get("/metrics/", headers=allowed).status_code == 200
    assert watched.http.post("/metrics", headers=allowed).status_code == 405


def test_without_the_setting_nothing_opens_them():
    client = httpx.AsyncClient(transport=httpx.ASGITransport(MetricsEndpoint()))
    response = async_to_sync(client.get)("http://localhost/metrics", headers={"Authorization": "Bearer "})
    assert response.status_code == 403
    assert "Set BRAIN_METRICS_KEY" in response.json()["error"]["message"]


@pytest.mark.parametrize("key", ["short", "é" * 20, "bk_0123456789ab_0123456789abcdef"])
def test_weak_metrics_key_stops_start_up(monkeypatch, key):
    monkeypatch.setenv("BRAIN_METRICS_KEY", key)
    with pytest.raises(environment.BadSetting, match="16 or more"):
        environment.METRICS_KEY.read()


def test_recalls_are_counted_and_timed(watched):
    before = watched.scrape()
    watched.line_of(watched.http.post("/api/v1/recall", json={"query": "valve"}))
    watched.line_of(watched.http.post("/api/v1/recall", json={"n": -1}))
    watched.line_of(watched.tool("recall", query="valve"))
    grown = {name: value - before.get(name, 0) for name, value in watched.scrape().items()}
    assert grown["requests_total", "POST", "/api/v1/recall", "200"] == 1
    assert grown["requests_total", "POST", "/api/v1/recall", "400"] == 1
    assert grown["request_seconds_count", "POST", "/api/v1/recall"] == 1
    assert grown["recall_seconds_count",] == 2
    assert grown["embedding_seconds_count", "query"] >= 2


def test_callers_cannot_add_labels(watched):
    def wander(step):
        for method, path in [("GET", "/"), ("GET", "/api/v1/entities/"), ("PURGE", "/api/")]:
            watched.line_of(watched.http.request(method, f"{path}{CANARY}{step}"))
        return {name for name in watched.scrape() if name[0].startswith("request")}

    watched.scrape()
    labels = wander(1)
    assert wander(2) == labels
    assert ("requests_total", "OTHER", "unmatched", "404") in labels
    assert CANARY not in str(watched.scrape())


def test_backlog_shows_while_the_worker_stands_still(watched):
    def is_idle():
        figures = watched.scrape()
        return not any(figures[name] for name in [("embedding_backlog",), ("job_oldest_seconds",)])

    wait_until(is_idle)
    workers = [each for each in watched.server.processes() if "qcluster" in each.cmdline()]
    for each in workers:
        each.suspend()
    try:
        memories = [{"content": f"Pump {number} is due.", "type": "world"} for number in range(3)]
        job = watched.http.post("/api/v1/memories/batch", json={"memories": memories, "background": True}).json()["job"]
        figures = watched.scrape()
    finally:
        for each in workers:
            each.resume()
    assert (figures["embedding_backlog",], figures["jobs", job["kind"], "queued"]) == (3, 1)
    assert figures["queue_tasks", "waiting"] >= 1
    assert 0 < figures["queue_oldest_seconds",] < 600
    assert 0 < figures["job_oldest_seconds",] < 600
    wait_until(is_idle)
    assert watched.scrape()["schedule_interval_seconds", "memories.tasks.embed_pending"] == 60


def test_healthy_server_says_so_with_the_documented_figures(watched):
    # The schedules' first turn comes only after half a minute.
    watched.queue("'memories.tasks.embed_pending'")
    watched.http.post("/api/v1/sleep", json={})
    watched.http.post("/api/v1/recall", json={"query": "valve"})
    last_run = ("schedule_last_success_timestamp_seconds", "memories.tasks.embed_pending")
    wait_until(lambda: last_run in watched.scrape())
    figures = watched.scrape()
    assert time.time() - 3600 < figures[last_run] <= time.time()
    assert (figures["database_up",], figures["workers",], figures["model_loaded",]) == (1, 1, 1)
    assert 0 < figures["pool_connections", "idle"] + figures["pool_connections", "busy"] <= figures["pool_limit",]
    assert figures["database_bytes",] > 1_000_000

    def families(names):
        return {re.sub("_(bucket|count|sum)$", "", name) for name in names if not name.startswith("process_")}

    # Those of replicas are there only with one: see tests/deployment/test_replicas_and_pooler.py.
    documented = re.findall(r"\bbrainkeep_(?!replica_)(\w+)", PAGE.read_text())
    assert families(documented) == families(name for name, *_ in figures)


def test_scrape_answers_while_the_database_hangs(watched):
    postmaster = watched.server.postmaster()
    postmaster.suspend()
    try:
        figures = watched.scrape()
    finally:
        postmaster.resume()
    assert figures["database_up",] == 0
    assert ("pool_limit",) in figures
    assert ("workers",) not in figures
    wait_until(lambda: watched.scrape()["database_up",] == 1)
