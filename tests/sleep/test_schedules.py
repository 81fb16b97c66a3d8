from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts.models import Scope
from facts import consolidation
from memories.models import Unconsolidated
from sleep import tasks
from sleep.models import SleepRun
from tests.callers import run_worker


@pytest.fixture
def wait(time_machine):
    return lambda **time: time_machine.move_to(timezone.now() + timedelta(**time))


def slept():
    return list(SleepRun.objects.order_by("pk").values_list("scope__name", "trigger"))


def test_scope_sleeps_once_it_is_idle_and_then_no_more(bud, wait):
    bud.remember("note")
    tasks.sleep_when_idle()
    assert slept() == []
    for _ in range(2):
        wait(minutes=1)
        tasks.sleep_when_idle()
        assert slept() == [("agent:bud", "idle")]


def test_scope_that_is_never_idle_still_sleeps(bud, wait):
    bud.remember("first")
    wait(minutes=11)
    bud.remember("second")
    tasks.sleep_when_idle()
    assert not Unconsolidated.objects.exists()


def test_long_backlog_takes_turns_with_others_and_drains(bud, wait, monkeypatch):
    monkeypatch.setattr(tasks, "SLICE_SECONDS", -1)
    monkeypatch.setattr(consolidation, "BATCH_MEMORIES", 1)
    bud.remember_all(f"note {number}" for number in range(4))
    bud.remember("note", scope="./small")
    wait(minutes=1)
    tasks.sleep_when_idle()
    run_worker()
    runs = SleepRun.objects.order_by("finished_at")
    assert [run.scope.name for run in runs] == ["agent:bud/small", "agent:bud"]
    assert not Unconsolidated.objects.exists()


def test_quiet_scopes_cost_the_night_nothing(bud, wait):
    def night():
        bud.remember(f"note {timezone.now()}")
        wait(days=1)
        with CaptureQueriesContext(connection) as queries:
            tasks.sleep_nightly()
        return len(queries)

    night()
    few = night()
    own, long_ago = Scope.objects.get(team=bud.principal.team, name="agent:bud"), timezone.now() - timedelta(days=9)
    quiet = {"team": own.team, "kind": "sub", "parent": own, "owner": own.owner, "last_write_at": long_ago}
    Scope.objects.bulk_create(Scope(name=f"agent:bud/{number}", **quiet) for number in range(2000))
    assert night() < few + 20
    assert slept() == [("agent:bud", "nightly")] * 3


def test_old_reports_are_dropped(bud, wait):
    bud.remember("note")
    bud.sleep()
    wait(days=31)
    tasks.sleep_nightly()
    assert slept() == []
