import re
from datetime import timedelta

import pytest
import time_machine
from django.apps import apps
from django.conf import settings
from django.contrib.admin.models import LogEntry
from django.contrib.sessions.models import Session
from django.db import connection
from django.utils import timezone
from django.utils.module_loading import import_string
from django_q.models import OrmQ, Schedule, Task
from oauth2_provider import models as oauth

from accounts import audit, jobs, tasks
from accounts import models as accounts
from brainkeep.demo.cast import FILLED, find_demo
from core import schedules
from health.models import Snapshot
from memories import models as memories
from oauth.models import Consent
from sleep.models import SleepRun
from tests.callers import ok, run_worker
from tests.trimming.tables import BOUNDED, MEMORY, TRIMMED
from transfer import models as transfer
from webhooks.models import Delivery, Webhook


def test_every_table_is_memory_or_bounded_or_trimmed(db):
    classed = [*MEMORY, *(table for tables in BOUNDED.values() for table in tables), *TRIMMED]
    assert sorted(connection.introspection.table_names()) == sorted(classed), "See tests/trimming/tables.py"


def test_docs_state_every_period():
    rows = re.findall(r"^\| (.+?) \| (\d+) days? \|", (settings.BASE_DIR / "docs/operations.md").read_text(), re.M)
    periods = {rule.documented_as: rule.days for rule in TRIMMED.values() if rule.documented_as}
    assert {next(filter(what.startswith, periods), what): int(days) for what, days in rows} == periods


def row_in_each_trimmed_table(member, memory, at):
    """Each is counted from `at`."""
    team, user = member.team, member.user
    place = {"team": team, "scope": memory.scope}
    job = accounts.Job.objects.create(team=team, principal=member, state="failed")
    accounts.Job.objects.filter(pk=job.pk).update(updated_at=at)
    reflection = memories.Reflection.objects.create(**place, usefulness=1, expires_at=at)
    upload = transfer.Upload.objects.create(**place, job=job, size=0)
    of_upload = {"team": team, "upload": upload}
    consented = {"application": oauth.Application.objects.create(), "user": user}
    Consent.objects.create(key=member.keys.first(), application=consented["application"])
    others = [
        oauth.Application(),
        oauth.Grant(**consented, expires=at),
        oauth.AccessToken(**consented, expires=at),
        oauth.RefreshToken(**consented, revoked=at),
        accounts.AuditEvent(team=team, at=at),
        LogEntry(user=user, action_flag=1, action_time=at),
        accounts.Receipt(team=team, principal=member, created_at=at),
        accounts.LlmUsage(team=team, day=at.date()),
        accounts.Key(principal=member, revoked_at=at),
        accounts.RequestCount(key_id=0, count=1, began_at=at),
        Task(id="failed", started=at, stopped=at, success=False),
        memories.Discard(**place, details={}, score=0, reasons=[], occurred_at=at, created_at=at),
        memories.Habit(**place, strength=1, count=1, seen_at=at),
        memories.UpkeepRun(**place, author=member, count=1, created_at=at),
        memories.ReflectionSource(team=team, reflection=reflection, memory=memory, revision=1),
        SleepRun(**place, started_at=at, finished_at=at),
        Delivery(**place, webhook=Webhook.objects.create(team=team, owner=member, events=[]), data={}, created_at=at),
        Snapshot(**place, day=at.date(), overall=1, scores={}),
        Session(session_key="old", session_data=Session.objects.encode({}), expire_date=at),
        accounts.SignInLink(user=user, expires_at=at),
        accounts.Invitation(team=team, inviter=member, expires_at=at),
        accounts.PasswordTries(digest="old", expires_at=at),
        memories.Slot(**place, owner=member, expires_at=at),
        transfer.UploadChunk(**of_upload, position=0),
        transfer.StagedBatch(**of_upload, position=0, has_memories=False, has_rest=False),
        transfer.Sighting(**of_upload, value=0),
    ]
    for row in others:
        row.save()
    return {row._meta.db_table: row for row in [job, reflection, upload, *others]}


def run_schedules():
    # They are installed by migrating, and a test that empties the database takes them away.
    for app in apps.get_app_configs():
        schedules.install(app)
    for function in Schedule.objects.values_list("func", flat=True):
        import_string(function)()
    run_worker()


def test_installed_schedules_trim_each_table_at_its_period_and_leave_memory(ana):
    start = timezone.now()
    memory = memories.Memory.objects.get(uid=ana.remember("The boiler was serviced in March")["id"])
    rows = row_in_each_trimmed_table(ana.principal, memory, start)
    assert rows.keys() == TRIMMED.keys()

    for day in sorted({0.1, *(max(rule.days + off, 0.1) for rule in TRIMMED.values() for off in (-0.1, 1.1))}):
        with time_machine.travel(start + timedelta(days=day)):
            run_schedules()
        left = {table for table, row in rows.items() if type(row)._base_manager.filter(pk=row.pk).exists()}
        # Tables that go by whole days keep their last day to its end.
        assert left >= {table for table, rule in TRIMMED.items() if day < rule.days}, day
        assert left <= {table for table, rule in TRIMMED.items() if day < rule.days + 1}, day
    assert not left and ana.memory({"id": memory.uid})["content"] == memory.content


def test_what_is_still_needed_outlives_its_period(bud, team):
    audit.record_for(team, audit.SERVER, FILLED)
    waiting = jobs.start(bud.actor, "sleep", {})
    accounts.Key.objects.update(revoked_at=timezone.now())
    with time_machine.travel(timezone.now() + timedelta(days=4000)):
        tasks.drop_expired()
    assert accounts.Job.objects.get() == waiting and accounts.Key.objects.get() == bud.actor.key
    assert find_demo(team.name) == team and accounts.AuditEvent.objects.count() == 1


@pytest.mark.parametrize(("days", "left"), [(10, 0), (36_500, 1)])
def test_audit_log_is_kept_as_long_as_the_setting_says(team, settings, days, left):
    settings.AUDIT_DAYS = days
    accounts.AuditEvent.objects.create(team=team, action="old", at=timezone.now() - timedelta(days=11))
    tasks.drop_expired()
    assert accounts.AuditEvent.objects.filter(action="old").count() == left


def test_backlog_is_trimmed_in_turns(bud, monkeypatch):
    for name in ("core.cleanup.BATCH_ROWS", "accounts.cleanup.BATCH_ROWS"):
        monkeypatch.setattr(name, 2)
    monkeypatch.setattr(jobs, "SLICE_SECONDS", 0)
    for number in range(5):
        ok(bud.send("POST", "/working-memory", {"content": f"Note {number}"}, {"Idempotency-Key": str(number)}))
    OrmQ.objects.all().delete()
    with time_machine.travel(timezone.now() + timedelta(days=400)):
        tasks.drop_expired()
        assert accounts.Receipt.objects.count() == 3
        run_worker()
    assert not accounts.Receipt.objects.exists() and not accounts.AuditEvent.objects.exists()
