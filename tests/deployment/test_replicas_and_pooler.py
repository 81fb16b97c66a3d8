"""Two web processes on a primary with a streaming replica. One of them reaches the primary through PgBouncer."""

import asyncio
import os
import re
import signal
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from types import SimpleNamespace

import psycopg
import pytest
from django.db import connection, connections

from brainkeep.doctor import database as doctor
from brainkeep.server import requirements
from brainkeep.server.console import StartupError
from config import databases, environment
from core.database import fetch, try_lock
from core.postgres.base import CONNECTION_WAIT_SECONDS, DatabaseWrapper
from core.postgres.hosts import FailoverConnection
from core.postgres.replicas import REPLAYED, WRITTEN, Position
from dashboard.live.listener import Listener
from testkit.replication import PgBouncer, Postgres
from testkit.server import ROOT, free_port, wait_until
from tests.deployment.machines import PASSWORD, SECRET_KEY, Machine
from tests.mcp_server.client import over_http

pytestmark = pytest.mark.server

METRICS_KEY = "0123456789abcdef"
# Not UTC, so that each connection has to set its own.
SETTINGS = {"fsync": "off", "timezone": "Asia/Tokyo"}


@pytest.fixture(scope="module")
def site():
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="brainkeep-replicas-")))
        folder.chmod(0o711)
        primary, replica = Postgres(folder / "primary"), Postgres(folder / "replica")
        pooler = PgBouncer(folder / "pooler")
        keys = primary.create(agents=12)
        stack.enter_context(primary.running(**SETTINGS))
        replica.follow(primary)
        stack.enter_context(replica.running(**SETTINGS))
        stack.enter_context(pooler.running(primary))
        shared = {"BRAIN_SECRET_KEY": SECRET_KEY, "BRAIN_METRICS_KEY": METRICS_KEY}
        web = Machine(folder / "web", "web", DATABASE_URL=primary.url, BRAIN_REPLICA_URLS=replica.url, **shared)
        pooled = Machine(
            folder / "pooled", "web", DATABASE_URL=pooler.url, BRAIN_DIRECT_DATABASE_URL=primary.url, **shared
        )
        for machine in (web, pooled):
            machine.launch()
            stack.callback(machine.stop)
        for machine in (web, pooled):
            machine.wait()
        yield SimpleNamespace(**locals())


@pytest.fixture
def key(site):
    return site.keys.pop()


def post(web, key, path, /, **body):
    with web.client(key) as client:
        return client.post(path, json=body)


def store(site, key, content):
    return post(site.pooled, key, "/memories", content=content, type="world").raise_for_status().json()


def recalled(web, key, query):
    return [each["content"] for each in post(web, key, "/recall", query=query).raise_for_status().json()["results"]]


def metric(web, name):
    with web.client(METRICS_KEY) as client:
        page = client.get(f"{web.url}/metrics").raise_for_status().text
    return sum(map(float, re.findall(rf"^brainkeep_{name}\S* (\S+)$", page, re.MULTILINE)))


def reads(site, outcome):
    return metric(site.web, f'replica_reads_total{{outcome="{outcome}"')


def on_replica(site, ask):
    """The first answer that the replica gave. On a busy machine it may be passed over at any time."""
    answers = []

    def is_served():
        before = reads(site, "served")
        answers.append(ask())
        return reads(site, "served") > before

    wait_until(is_served, 30)
    return answers[-1]


@contextmanager
def paused(replica):
    replica.rows("SELECT pg_wal_replay_pause()")
    wait_until(lambda: replica.rows("SELECT pg_get_wal_replay_pause_state()") == [("paused",)])
    try:
        yield
    finally:
        replica.rows("SELECT pg_wal_replay_resume()")


def finding(site, monkeypatch, url):
    monkeypatch.setenv("BRAIN_REPLICA_URLS", url)
    with requirements.connect(site.primary.url) as primary:
        return doctor.replicas(primary).message


def test_replica_serves_searches_and_their_uses_count_once_on_the_primary(site, key):
    memory, asked = store(site, key, "The gate is teal."), []

    def recall():
        asked.append(1)
        return recalled(site.web, key, "gate")

    async def by_mcp():
        async with over_http(site.web, key) as model:
            return await model.recalled("gate")

    assert on_replica(site, recall) == ["The gate is teal."]
    with site.web.client(key) as client:
        assert client.get(f"/memories/{memory['id']}").json()["recall_count"] == len(asked)
    for path in ("/context", "/search"):
        assert "teal" in on_replica(site, lambda path=path: post(site.web, key, path, query="gate")).text
    assert on_replica(site, lambda: asyncio.run(by_mcp())) == ["The gate is teal."]


def test_lagging_replica_hides_no_write_erase_or_revoked_key_and_is_used_again(site, key, monkeypatch):
    old = store(site, key, "The safe is behind the map.")
    on_replica(site, lambda: recalled(site.web, key, "safe"))
    with paused(site.replica), site.pooled.client(key) as client:
        store(site, key, "The safe opens with a brass key.")
        client.delete(f"/memories/{old['id']}").raise_for_status()
        served = reads(site, "served")

        assert recalled(site.web, key, "safe") == ["The safe opens with a brass key."]
        assert reads(site, "served") == served
        # One that was slow to greet counts as away, and has no lag, until it is next polled.
        wait_until(lambda: metric(site.web, "replica_lag_bytes") > 0, 30)
        monkeypatch.setattr(doctor, "CATCH_UP_SECONDS", 0.1)
        assert "bytes behind" in finding(site, monkeypatch, site.replica.url)
    assert on_replica(site, lambda: recalled(site.web, key, "safe")) == ["The safe opens with a brass key."]
    with paused(site.replica):
        site.primary.rows("UPDATE accounts_key SET revoked_at = now() WHERE starts_with(%s, prefix)", key)
        assert post(site.web, key, "/recall", query="safe").status_code == 401


def test_search_that_has_to_index_a_fact_moves_to_the_primary_for_that(site, key):
    def search_new_fact():
        colour = f"shade {time.monotonic_ns()}"
        post(site.pooled, key, "/facts", entity="gate", key="colour", value=colour).raise_for_status()
        return colour in post(site.web, key, "/search", query="gate colour").text

    repeated = reads(site, "repeated")
    assert on_replica(site, search_new_fact)
    assert reads(site, "repeated") == repeated


def test_a_command_needs_no_pooler(site):
    urls = {
        "DATABASE_URL": f"postgres://nobody@127.0.0.1:{free_port()}/none",
        "BRAIN_DIRECT_DATABASE_URL": site.primary.url,
    }
    made = site.web.command("createkey", "--team", "acme", "--agent", "mae", **urls)
    assert made.returncode == 0, made.stderr


def test_replica_that_hangs_or_dies_is_passed_over(site, key):
    store(site, key, "Lunch is at noon.")
    on_replica(site, lambda: recalled(site.web, key, "lunch"))
    site.replica.send(signal.SIGSTOP)
    assert recalled(site.web, key, "lunch") == ["Lunch is at noon."]
    wait_until(lambda: metric(site.web, "replica_up") == 0, 30)
    site.replica.stop()
    assert recalled(site.web, key, "lunch") == ["Lunch is at noon."]

    site.stack.enter_context(site.replica.running(**SETTINGS))
    assert on_replica(site, lambda: recalled(site.web, key, "lunch")) == ["Lunch is at noon."]
    assert metric(site.web, "replica_up") == 1


def test_pooled_web_process_reads_writes_and_exports_and_leaves_nothing_in_sessions(site, key):
    for number in range(6):
        memory = store(site, key, f"Crate {number} is in the shed.")
        assert memory["content"] in recalled(site.pooled, key, memory["content"])
        assert memory["content"] in post(site.pooled, key, "/context", query=memory["content"]).json()["text"]
    with site.pooled.client(key) as client:
        assert client.get(f"/memories/{memory['id']}").json()["created_at"] == memory["created_at"]
        assert client.get("/export").text.count("is in the shed") >= 6

    assert metric(site.pooled, "database_up") == 1
    left = "SELECT (SELECT count(*) FROM pg_prepared_statements), current_setting('statement_timeout')"
    assert {site.pooler.rows(left)[0] for _ in range(8)} == {(0, "0")}
    assert "Traceback" not in site.pooled.output


@pytest.fixture
def behind_pooler(site, django_db_blocker):
    """This thread's connection, as a web process has it."""
    database = databases.from_url(site.pooler.url) | {"DIRECT": databases.from_url(site.primary.url)}
    usual = connections["default"]
    connections["default"] = DatabaseWrapper(connections.configure_settings({"default": database})["default"])
    with django_db_blocker.unblock():
        yield
        connection.close()
    connections["default"] = usual


def test_lock_and_held_cursor_get_a_session_of_their_own(site, behind_pooler):
    with try_lock("sleep") as ours:
        assert ours and connection.connection.info.port == site.primary.port
    with connection.chunked_cursor() as cursor:
        cursor.execute("SELECT generate_series(1, 9)")
        assert [(cursor.fetchone(), fetch("SELECT 1")) for _ in range(9)][-1] == ((9,), [(1,)])

    assert connection.connection.info.port == site.pooler.port
    assert site.primary.rows("SELECT FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1") == []


def test_live_events_arrive_past_the_pooler(site, behind_pooler, monkeypatch):
    monkeypatch.setattr("dashboard.live.listener.connection", connections["default"])

    async def listen():
        heard, listener = asyncio.Queue(), Listener()
        listener._pass_on = heard.put_nowait
        listener.join(subscriber := type("Page", (), {"catch_up": lambda _: heard.put_nowait("ready")})())
        await asyncio.wait_for(heard.get(), 30)
        site.pooler.rows("NOTIFY brainkeep_live, 'changed'")
        payload = await asyncio.wait_for(heard.get(), 30)
        listener.leave(subscriber)
        return payload

    assert asyncio.run(listen()) == "changed"


def test_transaction_mode_without_a_direct_url_is_refused_and_session_mode_is_not(site, monkeypatch):
    refused = site.web.command("web", "--port", str(free_port()), DATABASE_URL=site.pooler.url)
    assert (refused.returncode, "Set BRAIN_DIRECT_DATABASE_URL" in refused.stderr) == (1, True)

    with (sessions := PgBouncer(site.folder / "sessions")).running(site.primary, "session"):
        monkeypatch.setenv("DATABASE_URL", sessions.url)
        with requirements.connect_directly() as direct:
            requirements.check_session(direct)


def test_direct_url_of_another_server_is_refused(site, monkeypatch):
    monkeypatch.setenv("DATABASE_URL", site.pooler.url)
    monkeypatch.setenv("BRAIN_DIRECT_DATABASE_URL", site.replica.url)
    with requirements.connect_directly() as direct, pytest.raises(StartupError, match="different databases"):
        requirements.check_pooler(direct)


def test_doctor_tells_a_replica_that_keeps_up_from_one_that_is_away(site, monkeypatch):
    monkeypatch.setattr(doctor, "CATCH_UP_SECONDS", 30)
    assert finding(site, monkeypatch, site.replica.url) == "1 of 1 are up to date."

    away = site.replica.url.replace(f":{site.replica.port}/", f":{(port := free_port())}/")
    assert finding(site, monkeypatch, f"{site.replica.url},{away}") == f"127.0.0.1:{port} cannot be reached."


def test_script_runs_twice_for_an_admin_who_is_no_superuser(site):
    site.primary.rows("CREATE ROLE admin LOGIN CREATEROLE CREATEDB PASSWORD 'admin'")
    with psycopg.connect(site.primary.url, dbname="template1") as template:
        template.execute("CREATE EXTENSION vector")
    script = (ROOT / "deploy" / "database.sql").read_text().replace(" brainkeep", " managed")
    command = [site.primary.programs / "psql", "-qX", f"postgres://admin:admin@127.0.0.1:{site.primary.port}/postgres"]

    for password in ("at first", PASSWORD):
        given = os.environ | {"APP_PASSWORD": password}
        run = subprocess.run(command, input=script, text=True, env=given, capture_output=True)
        assert (run.returncode, run.stderr.count("Skipped log_")) == (0, 2), run.stderr

    with psycopg.connect(site.primary.url, user="managed", password=PASSWORD, dbname="managed") as made:
        made.execute("CREATE TABLE crates (place halfvec(3))")
        assert made.execute("SHOW jit").fetchone() == ("off",)
        # Neither takes a privilege.
        assert Position.ask(made, WRITTEN).history and not Position.ask(made, REPLAYED).history


def test_after_a_promotion_the_url_finds_the_new_primary_and_the_old_timeline_is_passed_over(site, monkeypatch):
    promoted = Postgres(site.folder / "promoted")
    promoted.follow(site.primary)
    with promoted.running(**SETTINGS):
        url = promoted.url.replace("@", f"@127.0.0.1:{site.replica.port},")
        monkeypatch.setenv("DATABASE_URL", url)
        database = databases.from_url(environment.DATABASE_URL.read())
        hosts = {"host": database["HOST"], "port": database["PORT"]}
        with FailoverConnection.connect(url, **hosts) as before:
            promoted.rows("SELECT pg_promote()")
            with FailoverConnection.connect(url, **hosts, target_session_attrs="read-write") as after:
                assert (after.info.port, before.is_left_behind, after.is_left_behind) == (promoted.port, True, False)
                assert Position.ask(before, REPLAYED).bytes_behind(Position.ask(after, WRITTEN)) is None
        assert "is no replica" in finding(site, monkeypatch, promoted.url)


def test_outage_behind_the_pooler_is_a_503_rather_than_a_wait(site, key):
    site.primary.stop()
    refused = post(site.pooled, key, "/recall", query="gate")
    assert (refused.status_code, refused.elapsed.total_seconds() < CONNECTION_WAIT_SECONDS) == (503, True)

    with site.primary.running(**SETTINGS):
        wait_until(lambda: post(site.pooled, key, "/recall", query="gate").status_code == 200)
        for machine in (site.web, site.pooled):
            machine.stop()
