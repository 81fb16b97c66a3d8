import random
from datetime import UTC, datetime, timedelta

import pytest

from memories import archive
from memories.models import Memory, Usage
from memories.tasks import refresh_decay
from tests.callers import ok

NOW = datetime(2030, 1, 1, tzinfo=UTC)


@pytest.fixture(autouse=True)
def clock(time_machine):
    time_machine.move_to(NOW, tick=False)
    return time_machine


def ago(days):
    return (NOW - timedelta(days=days)).isoformat()


@pytest.mark.parametrize(
    ("fields", "days"),
    [({}, 90), ({"importance": 1}, 30), ({"importance": 8}, 396), ({"priority": -1}, 45), ({"priority": 1}, 270)],
)
def test_unused_memory_lasts_its_lifetime(bud, clock, fields, days):
    memory = bud.remember("pump", **fields)
    assert abs(datetime.fromisoformat(memory["archives_at"]) - NOW - timedelta(days)) < timedelta(minutes=1)
    for day, state in ((days - 1, "active"), (days + 1, "archived")):
        clock.move_to(NOW + timedelta(day))
        refresh_decay()
        assert bud.memory(memory)["state"] == state


def test_priority_two_lasts_for_ever(bud):
    memory = bud.remember("pump", priority=2, importance=1, occurred_at="1900-01-01")
    bud.recall("pump")
    refresh_decay()
    assert (bud.memory(memory)["state"], memory["archives_at"]) == ("active", None)


@pytest.mark.parametrize("time", ["0002-01-01", "9998-12-31"])
def test_times_at_the_ends_of_the_calendar_do_no_harm(bud, time):
    memory = bud.remember("pump", occurred_at=time, importance=10)
    refresh_decay()
    assert bud.recalled("pump") == ["pump"] and bud.memory(memory)["state"] == "active"


def test_recall_finds_the_archived_and_only_a_use_restores_it(bud, vic):
    memory = bud.remember("The roof warranty lasts 12 years", occurred_at=ago(400), scope="shared")
    refresh_decay()
    assert [each["state"] for each in vic.recall("warranty")] == ["archived"]
    assert [each["state"] for each in bud.recall("warranty", reinforce=False)] == ["archived"]
    assert [each["state"] for each in bud.recall("warranty")] == ["active"]
    refresh_decay()
    assert bud.memory(memory)["state"] == "active"


def test_archiving_changes_no_score_and_filler_stays_in_the_archive(bud):
    bud.remember_all(["pump seal", "pump valve leak", "Had toast for breakfast"], occurred_at=ago(400))
    before = [(each["id"], each["score"]) for each in bud.recall("pump leak", reinforce=False)]
    assert bud.sleep()["archived"] == 3
    assert [(each["id"], each["score"]) for each in bud.recall("pump leak")] == before[:2]
    assert bud.listed(state="archived") == ["Had toast for breakfast"]


def test_archiving_leaves_the_plain_rankings_whole(bud):
    bud.remember_all(["pump valve leak", "pump", "pump seal", "lunch"], occurred_at=ago(400))
    refresh_decay()
    assert len(bud.recall("pump valve leak", mode="keywords", reinforce=False)) == 3
    assert len(bud.recall("pump valve leak", mode="vectors", reinforce=False)) == 4


def test_edit_moves_the_threshold_both_ways(bud):
    memory = bud.remember("pump", occurred_at=ago(100))
    refresh_decay()
    assert ok(bud.patch(f"/memories/{memory['id']}", importance=9))["state"] == "active"
    bud.patch(f"/memories/{memory['id']}", importance=2)
    refresh_decay()
    assert bud.memory(memory)["state"] == "archived"


@pytest.mark.parametrize("decay", [0.2, 0.5, 0.9])
def test_refresh_agrees_with_the_maths_however_often_it_runs(bud, clock, settings, monkeypatch, decay):
    settings.DECAY, settings.RETENTION_DAYS = decay, 3
    monkeypatch.setattr(archive, "SLICE_ROWS", 7)
    chance = random.Random(1)
    bud.remember_all(
        {"content": f"note {number}", "importance": chance.randint(1, 10), "occurred_at": ago(50)}
        for number in range(40)
    )
    for usage in Usage.objects.order_by("pk"):
        usage.count = chance.choice([0, 1, 3, 10, 11, 25])
        usage.recent = sorted((NOW - timedelta(chance.uniform(0, 50)) for _ in range(usage.count)), reverse=True)[:10]
        # An import can bring a count with few of its times, or none.
        usage.recent = usage.recent[: chance.choice([0, 1, 10, 10])]
        usage.save()
    seen = set()
    for day in (0, 0.5, 1, 2, 5, 6, 30, 31, 400, 3000):
        now = NOW + timedelta(day)
        clock.move_to(now, tick=False)
        refresh_decay()
        for memory in Memory.objects.select_related("usage"):
            fades = archive.fading().fades_at(archive.history_of(memory), memory.importance, memory.priority)
            assert memory.state == ("archived" if fades and fades <= now else "active")
            seen.add(memory.state)
    assert seen == {"active", "archived"}


def test_changed_setting_reaches_what_is_stored(bud, settings):
    memory = bud.remember("pump", occurred_at=ago(50))
    for days, state in ((90, "active"), (10, "archived"), (200, "active")):
        settings.RETENTION_DAYS = days
        refresh_decay()
        assert bud.memory(memory)["state"] == state


def test_memory_that_has_faded_already_is_due_now_and_not_in_the_past(bud):
    memory = bud.remember("pump", occurred_at=ago(400))
    assert (memory["state"], datetime.fromisoformat(memory["archives_at"])) == ("active", NOW)
    refresh_decay()
    assert bud.memory(memory)["archives_at"] is None
