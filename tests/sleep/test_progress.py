"""A stage with a cursor reads each memory once, again after a change, and all of them after an upgrade."""

from collections import Counter
from datetime import timedelta

import pytest
from django.utils import timezone

from memories import progress
from memories.consolidation import StepResult
from memories.models import Memory
from sleep import cycle, due, stages, tasks
from tests.callers import ok


@pytest.fixture
def idle_sleep(monkeypatch, time_machine):
    """Lets idle scopes sleep with one more stage, and gives the texts that it read."""

    def run(version=1, fails=False):
        cursor, texts = progress.Cursor("trial", version), []

        def step(scope):
            if fails:
                raise ValueError
            ids = cursor.peek(scope, 2)
            cursor.advance_past(scope, ids, Memory.objects.filter(pk__in=ids))
            texts.extend(Memory.objects.filter(pk__in=ids).order_by("pk").values_list("content", flat=True))
            return StepResult(+Counter(read=len(ids)))

        for module in (cycle, due):
            monkeypatch.setattr(module, "STAGES", [*stages.STAGES, stages.Stage("trial", step, step, cursor)])
        time_machine.move_to(timezone.now() + timedelta(minutes=1))
        tasks.sleep_when_idle()
        assert not due.idle(timezone.now()).exists()
        return texts

    return run


def test_new_stage_and_new_rules_read_what_has_already_slept(bud, idle_sleep):
    bud.remember_all(["one", "two", "three"])
    bud.sleep()
    assert [idle_sleep(), idle_sleep(), idle_sleep(version=2)] == [["one", "two", "three"], [], ["one", "two", "three"]]


@pytest.mark.parametrize(("most", "read"), [(5, ["uno", "three"]), (0, ["uno", "two", "three"])])
def test_changed_memory_is_read_again(bud, idle_sleep, monkeypatch, most, read):
    monkeypatch.setattr(progress, "MOST_CHANGED", most)
    first, _ = bud.remember("one"), bud.remember("two")
    idle_sleep()
    ok(bud.patch(f"/memories/{first['id']}", content="uno"))
    bud.remember("three")
    assert idle_sleep() == read


def test_failed_stage_waits_for_the_next_sleep_and_misses_nothing(bud, idle_sleep):
    bud.remember("one")
    idle_sleep(fails=True)
    bud.remember("two")
    assert idle_sleep() == ["one", "two"]
