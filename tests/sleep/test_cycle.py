"""The cycle's promises: what it reads, in which order, and what it survives."""

import threading
import time

import pytest
from django.db import connection

from accounts.models import Scope
from facts import consolidation
from facts.extraction import local
from facts.models import Assertion, Fact
from memories.models import Memory, Unconsolidated
from sleep import cycle, stages
from sleep.models import SleepRun
from tests.callers import ok


def asserted():
    return sorted(Fact.objects.current().values_only().values_list("slot__entity__name", "value"))


def reports(caller, **query):
    return ok(caller.get("/sleep/runs", **query))["results"]


@pytest.fixture
def read(monkeypatch):
    """The texts that the local rules were given. One that says "poison" makes them fail."""
    texts, extract = [], local.extract

    def watched(episode):
        texts.append(episode.text)
        if "poison" in episode.text:
            raise ValueError(episode.text)
        return extract(episode)

    monkeypatch.setattr(local, "extract", watched)
    return texts


def test_episode_becomes_a_fact_once(bud):
    bud.remember("I live in Graz", speaker="Malik")
    first, second = bud.sleep(), bud.sleep()
    assert (first["episodes"], first["facts"], second["episodes"], second["facts"]) == (1, 1, 0, 0)
    assert asserted() == [("Malik", "Graz")]


def test_what_an_assistant_says_is_no_fact(bud):
    bud.remember("I live in Paris", role="assistant")
    bud.remember("I live in Graz", role="user")
    bud.sleep()
    assert asserted() == [("user", "Graz")]


def test_correction_reaches_the_facts_at_once(bud):
    path = f"/memories/{bud.remember('I live in Graz', speaker='Malik')['id']}"
    bud.sleep()
    bud.delete(path)
    assert asserted() == []
    ok(bud.post(f"{path}/restore"))
    assert asserted() == [("Malik", "Graz")]
    bud.sleep()
    assert Assertion.objects.count() == 1
    ok(bud.patch(path, content="I live in Linz"))
    assert asserted() == []
    bud.sleep()
    ok(bud.post(f"{path}/supersede", content="I live in Wels"))
    assert asserted() == []
    bud.sleep()
    assert asserted() == [("Malik", "Wels")]


def test_important_memories_are_read_first_and_dates_still_decide(bud, read):
    bud.remember("I live in Graz", speaker="Malik", occurred_at="2020-01-01", importance=2)
    bud.remember("I live in Linz", speaker="Malik", occurred_at="2021-01-01", importance=9)
    bud.sleep()
    assert read == ["I live in Linz", "I live in Graz"] and asserted() == [("Malik", "Linz")]


def test_bad_memory_blocks_nothing_and_is_named(bud, read):
    bad = bud.remember("poison", importance=10)
    bud.remember("I live in Graz", speaker="Malik")
    result = bud.sleep()
    assert asserted() == [("Malik", "Graz")] and not Unconsolidated.objects.exists()
    assert result["failed"] == 1 and bad["id"] in result["notes"][0] and "poison" not in str(reports(bud))
    assert read.count("poison") == consolidation.MOST_ATTEMPTS


def test_failing_stage_is_reported_and_the_others_run(bud, monkeypatch):
    broken = stages.Stage("broken", lambda scope: 1 / 0, lambda scope: 1 / 0)
    monkeypatch.setattr(cycle, "STAGES", [broken, *stages.STAGES])
    bud.remember("pump", occurred_at="2020-01-01")
    result = bud.sleep()
    assert result["archived"] == 1 and "broken stage failed" in result["notes"][0]


def test_cycle_that_is_cut_short_goes_on_as_the_same_run(bud, monkeypatch):
    monkeypatch.setattr(consolidation, "BATCH_MEMORIES", 2)
    bud.remember_all(f"note {number}" for number in range(5))
    scope = Scope.objects.get(team=bud.principal.team, name="agent:bud")
    assert not cycle.sleep(scope, "idle", deadline=0).finished
    assert [(run["finished_at"], run["counts"]["episodes"]) for run in reports(bud)] == [(None, 2)]
    bud.sleep()
    [run] = reports(bud)
    assert run["finished_at"] and run["counts"]["episodes"] == 5 and Memory.objects.live().count() == 5


def test_memory_edited_while_it_is_read_is_read_again(bud, monkeypatch):
    memory, extract = bud.remember("I live in Graz", speaker="Malik"), local.extract

    def slow(episode):
        ok(bud.patch(f"/memories/{memory['id']}", content="I live in Linz"))
        return extract(episode)

    monkeypatch.setattr(local, "extract", slow)
    bud.sleep()
    assert [each.value for each in Assertion.objects.all()] == ["Linz"]


@pytest.mark.django_db(transaction=True)
def test_two_workers_never_take_one_scope(bud, monkeypatch):
    bud.remember("note")
    scope, second = Scope.objects.get(team=bud.principal.team, name="agent:bud"), []

    def other_worker():
        second.append(cycle.sleep(scope, "idle", time.monotonic() + 60))
        connection.close()

    def reading(episode):
        thread = threading.Thread(target=other_worker)
        thread.start()
        thread.join()
        return []

    monkeypatch.setattr(local, "extract", reading)
    assert cycle.sleep(scope, "idle", time.monotonic() + 60).finished
    assert [slept.busy for slept in second] == [True] and SleepRun.objects.count() == 1


def test_dry_run_previews_and_leaves_nothing(bud, mae):
    memory = bud.remember("I live in Graz", speaker="Malik")
    assert bud.sleep(dry_run=True)["facts"] == 1
    [statement] = ok(bud.get("/sleep/preview"))["results"]
    assert (statement["memory"], statement["entity"], statement["value"]) == (memory["id"], "Malik", "Graz")
    assert asserted() == reports(bud) == [] and Unconsolidated.objects.count() == 1
    assert mae.get("/sleep/preview", scope="agent:bud").status_code == 404


def test_reports_are_for_those_who_read_the_scope(bud, mae, ana):
    bud.remember("note")
    bud.sleep()
    assert [len(reports(caller, scope="*")) for caller in (bud, ana, mae)] == [1, 1, 0]
