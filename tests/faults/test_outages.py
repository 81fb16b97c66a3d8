"""An outage is nobody's fault: it uses up no tries, and ends the work of whoever has lost a lock to it."""

import errno
from datetime import timedelta

import psycopg
import pytest
from django.contrib.sessions.models import Session
from django.db import OperationalError, connection
from django_q.models import OrmQ, Schedule
from django_q.scheduler import scheduler

from accounts import jobs
from accounts.broker import STALLED_AFTER, Broker
from accounts.models import Job
from brainkeep.server.postgres import cluster
from core.database import execute, fetch, release_connection, try_lock
from core.errors import Unavailable
from facts import consolidation
from memories.models import EmbeddingModel
from memories.vectors.current import drop_former_models
from tests.callers import at_once, ok, run_worker

pytestmark = pytest.mark.django_db(transaction=True)


def postgres_says(condition):
    execute(f"DO $$ BEGIN RAISE {condition}; END $$")


def lose_the_connection():
    execute("SELECT pg_terminate_backend(pg_backend_pid())")


def raising(error):
    def fail():
        raise error

    return fail


def another_connection():
    return psycopg.connect(**connection.get_connection_params())


@pytest.fixture
def start(bud, monkeypatch):
    monkeypatch.setattr("core.outages.PAUSE_SECONDS", 0)

    def start(work):
        monkeypatch.setitem(jobs._slices, "trial", lambda job, actor: work())
        return jobs.start(bud.actor, "trial", {})

    return start


def tried(job, times):
    for _ in range(times):
        jobs.resume_stalled()
        OrmQ.objects.exclude(pk=OrmQ.objects.values("pk")[:1]).delete()
        run_worker()
    job.refresh_from_db()
    return job.state


@pytest.mark.parametrize(
    "outage",
    [
        lose_the_connection,
        lambda: postgres_says("disk_full"),
        lambda: postgres_says("read_only_sql_transaction"),
        raising(OSError(errno.ENOSPC, "No space left on device")),
        raising(Unavailable("Not now.")),
    ],
)
def test_job_outlasts_any_number_of_outages(start, outage):
    job = start(outage)
    assert (tried(job, jobs.MOST_ATTEMPTS + 1), job.attempts) == ("running", 0)
    jobs._slices["trial"] = lambda job, actor: True
    assert tried(job, 1) == "done"


def test_job_that_postgres_will_never_take_is_given_up(start):
    assert tried(start(lambda: postgres_says("program_limit_exceeded")), jobs.MOST_ATTEMPTS + 1) == "failed"


def test_work_stops_once_its_lock_is_lost():
    with pytest.raises(OperationalError, match="its locks"), try_lock("trial"):
        with pytest.raises(OperationalError):
            lose_the_connection()
        connection.close()
        fetch("SELECT 1")
    assert fetch("SELECT 1") == [(1,)]


def test_lock_stays_with_its_holder_while_a_task_is_queued_or_a_model_runs():
    with try_lock("trial"):
        backend = fetch("SELECT pg_backend_pid()")
        Broker().enqueue("a task")
        release_connection()
        assert fetch("SELECT pg_backend_pid()") == backend


def test_idle_worker_picks_up_a_dropped_job_but_not_one_that_is_being_worked_on(start):
    def drop_task_and_look():
        OrmQ.objects.all().delete()
        Job.objects.update(updated_at=job.created_at - STALLED_AFTER)
        at_once(2, lambda _: Broker().dequeue())
        return OrmQ.objects.count()

    job = start(lambda: True)
    with try_lock("job", str(job.pk)):
        assert drop_task_and_look() == 0
    assert drop_task_and_look() == 1


def test_oldest_task_goes_first():
    broker = Broker()
    first, _ = broker.enqueue("first"), broker.enqueue("second")
    # Which moves its row to the table's end.
    OrmQ.objects.filter(pk=first).update(payload="still first")
    assert broker.dequeue() == [(first, "still first")]


def test_schedule_fires_once_however_many_workers_look():
    Schedule.objects.all().delete()
    due = Schedule.objects.create(func="math.floor", schedule_type=Schedule.MINUTES, minutes=60)
    Schedule.objects.update(next_run=due.next_run - timedelta(minutes=1))
    at_once(4, lambda _: scheduler())
    assert OrmQ.objects.count() == 1


def test_full_disk_does_not_make_sleep_pass_a_memory_over(bud, monkeypatch):
    bud.remember("I live in Graz", speaker="Malik")
    job = Job.objects.get(pk=ok(bud.post("/sleep"))["job"]["id"])
    with monkeypatch.context() as patch:
        patch.setattr(consolidation, "redraw", lambda *arguments, **options: postgres_says("disk_full"))
        assert tried(job, consolidation.MOST_ATTEMPTS + 1) == "running"
    assert (tried(job, 1), job.result["facts"], job.result["failed"]) == ("done", 1, 0)


def test_session_that_cannot_be_saved_is_a_503(ana, client, monkeypatch):
    client.force_login(ana.principal.user)
    monkeypatch.setattr(Session, "_do_update", lambda *arguments: postgres_says("disk_full"))
    response = client.get("/", {"team": ana.principal.team_id})
    assert (response.status_code, response["Retry-After"]) == (503, "5")
    assert "disk is full" in response.text


def test_former_models_index_waits_for_a_backup_and_holds_nobody_up(bud):
    def is_there():
        return fetch("SELECT to_regclass('chunk_nearest_999999') IS NOT NULL") == [(True,)]

    bud.remember("The gate is teal")
    execute("CREATE INDEX chunk_nearest_999999 ON memories_chunk (position)")
    with another_connection() as backup:
        backup.execute("LOCK memories_chunk IN ACCESS SHARE MODE")
        drop_former_models()
        assert is_there()
    drop_former_models()
    assert not is_there()
    assert fetch("SELECT to_regclass(%s) IS NULL", [f"chunk_nearest_{EmbeddingModel.objects.get().pk}"]) == [(False,)]


def test_postgres_log_is_set_aside_while_it_is_being_written(tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "LOG_LIMIT_BYTES", 5)
    postgres = cluster.Cluster(tmp_path)
    with postgres.log.open("ab", buffering=0) as log:
        for line in (b"a long line", b"new"):
            log.write(line)
            postgres.trim_log()
    assert (postgres.log.read_text(), (tmp_path / "postgres.log.old").read_text()) == ("new", "a long line")
