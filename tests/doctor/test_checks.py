from datetime import timedelta
from types import SimpleNamespace

import psycopg
import pytest
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from django_q.models import OrmQ, Schedule, Task

from accounts import jobs
from accounts.models import Job
from brainkeep.doctor import background, database, model
from core import heartbeat
from core.database import execute
from core.release import VERSION
from memories.models import EmbeddingModel, Memory, PendingVector
from tests.backup.databases import hosted_database


def verdict(finding):
    return f"{finding.status}: {finding.message}"


def ago(**time):
    return timezone.now() - timedelta(**time)


def worker_elsewhere(release):
    """A worker is known by its connection alone."""
    found = connection.settings_dict
    address = {"host": found["HOST"], "port": found["PORT"], "dbname": found["NAME"], "user": found["USER"]}
    return psycopg.connect(**address, password=found["PASSWORD"], application_name=f"brainkeep worker {release} far:7")


def test_worker_on_another_machine_is_seen_until_it_falls_silent(db, monkeypatch):
    with worker_elsewhere(VERSION):
        assert verdict(background.worker()) == "ok: At work: far:7."
        monkeypatch.setattr(heartbeat, "SILENT_SECONDS", 0)
        assert verdict(background.worker()).startswith("failed: Silent: far:7")


def test_worker_of_another_version_is_a_warning(db):
    with worker_elsewhere("0.0.1"):
        assert verdict(background.worker()) == f"warning: This is {VERSION}, but far:7 runs 0.0.1."


def test_overdue_schedule_fails_unless_the_worker_has_only_just_started(db, monkeypatch):
    Schedule.objects.update(next_run=timezone.now())
    assert background.schedules().status == "ok"
    nightly = Schedule.objects.filter(name="Sleep: nightly")

    nightly.update(next_run=ago(hours=3))
    monkeypatch.setattr(heartbeat, "workers", lambda: [heartbeat.Worker("far:7", "", 0, connected_seconds=600)])
    assert verdict(background.schedules()).endswith("overdue, 'Sleep: nightly' by 3 hours.")
    assert background.schedules().status == "failed"
    monkeypatch.setattr(heartbeat, "workers", lambda: [heartbeat.Worker("far:7", "", 0, connected_seconds=5)])
    assert background.schedules().status == "warning"

    nightly.update(repeats=0)
    assert verdict(background.schedules()) == "warning: Switched off: Sleep: nightly."


def test_stuck_job_fails_and_a_failed_one_warns_without_its_reason(bud):
    jobs.start(bud.actor, "import", {})
    assert (background.jobs().status, background.tasks().status) == ("ok", "ok")

    Job.objects.update(updated_at=ago(hours=1))
    OrmQ.objects.update(lock=ago(hours=1))
    assert verdict(background.jobs()) == "failed: Stuck for over 15 minutes: import (1)."
    assert verdict(background.tasks()) == "warning: 1 waiting, the oldest for 60 minutes."

    Job.objects.update(state="failed", error="Line 3: my diary")
    OrmQ.objects.all().delete()
    Task.objects.create(id="1", func="memories.tasks.sweep", started=ago(hours=1), stopped=ago(hours=1), success=False)
    assert verdict(background.jobs()) == "warning: Failed in the last day: import (1)."
    assert verdict(background.tasks()) == "warning: Failed in the last day: memories.tasks.sweep (1)."


def test_vectors_of_another_model_are_noticed(bud):
    bud.remember("The pond froze over")
    assert (model.loads().status, model.matches_vectors().status) == ("ok", "ok")

    execute(f"DROP INDEX chunk_nearest_{EmbeddingModel.objects.get().pk}")
    assert "is missing" in verdict(model.matches_vectors())
    execute("UPDATE memories_chunk SET vector = l2_normalize(array_fill(1, ARRAY[384])::halfvec)")
    assert verdict(model.matches_vectors()).startswith("failed: The model no longer gives")
    EmbeddingModel.objects.update(dimensions=768)
    assert verdict(model.matches_vectors()) == "failed: They have 768 dimensions, and the model 384."


@pytest.mark.parametrize(("name", "cause"), [("/no/such/model", "no such folder"), ("acme/unheard-of", "not prepared")])
def test_model_that_cannot_load_fails_and_is_not_fetched(db, settings, tmp_path, name, cause):
    settings.CACHE_FOLDER, settings.EMBEDDING_MODEL = tmp_path, name
    EmbeddingModel.objects.all().delete()

    assert (model.loads().status, cause in model.loads().message) == ("failed", True)
    assert model.matches_vectors().status == "skipped"
    assert (list(tmp_path.iterdir()), EmbeddingModel.objects.count()) == ([], 0)


def test_large_backlog_is_a_warning(bud, monkeypatch):
    memory = Memory.objects.get(uid=bud.remember("The pond froze over")["id"])
    PendingVector.objects.create(memory=memory, team=memory.team, scope=memory.scope)
    assert model.backlog().status == "ok"

    monkeypatch.setattr(model, "USUAL_BACKLOG", 0)
    assert verdict(model.backlog()) == "warning: Memories that wait for a vector: 1."


def test_migration_that_is_not_applied_is_named(db):
    connection.ensure_connection()
    assert database.migrations(connection.connection).status == "ok"

    MigrationRecorder(connection).record_unapplied("sessions", "0001_initial")
    assert verdict(database.migrations(connection.connection)) == "failed: Not applied yet: sessions.0001_initial."


def test_read_only_database_fails(django_db_setup):
    with hosted_database() as url, psycopg.connect(url, options="-c default_transaction_read_only=on") as replica:
        assert verdict(database.reachable(replica)).endswith("takes no writes.")


def test_the_tightest_limit_on_connections_counts(db):
    connection.ensure_connection()
    execute("ALTER ROLE CURRENT_USER CONNECTION LIMIT 1")

    assert database.connections(connection.connection).status == "warning"


@pytest.mark.parametrize(("free", "status"), [(10**7, "failed"), (10**9, "warning"), (10**10, "ok")])
def test_little_room_warns_and_none_fails(tmp_path, monkeypatch, free, status):
    monkeypatch.setattr("shutil.disk_usage", lambda path: SimpleNamespace(free=free))

    assert database.room(tmp_path).status == status
