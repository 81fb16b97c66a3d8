import pytest
from django.db import transaction

from accounts.models import AuditEvent, Level, Scope
from facts.assertions import assert_directly
from facts.models import Entity, Fact, Name
from facts.names import name_digest
from facts.statements import Statement
from tests.callers import ok, refusal
from tests.erase.residue import current_facts, erase, exists, residue, states, supersede

BACKUPS = [
    "The nightly Postgres backup failed because the zebra disk was full.",
    "Moved the database backups to a larger volume.",
    "Restoring last night's Postgres backup took 40 minutes.",
]


def try_erasing(caller, memory):
    return caller.post(f"/memories/{memory['id']}/erase")


def test_ones_own_memory_needs_write_and_anothers_manage(bud, mae, vic, outsider):
    mine, hers = bud.remember("Mine", scope="shared"), mae.remember("Hers", scope="shared")
    assert "manage" in refusal(try_erasing(bud, hers), 403)["message"]
    refusal(try_erasing(vic, mine), 403)
    refusal(try_erasing(bud.with_key(read_only=True), mine), 403)
    refusal(try_erasing(outsider, mine), 404)
    erase(bud, mine)
    refusal(try_erasing(bud, mine), 404)
    bud.grant("shared", Level.MANAGE)
    erase(bud, hers)
    assert bud.listed() == []
    assert AuditEvent.objects.filter(action="memory.erase").count() == 2


def test_a_repeat_with_the_same_idempotency_key_succeeds(bud):
    path = f"/memories/{bud.remember('Once')['id']}/erase"
    assert [bud.send("POST", path, headers={"Idempotency-Key": "k"}).status_code for _ in "12"] == [204, 204]


def test_an_earlier_version_that_the_caller_may_not_erase_stops_all_of_it(bud, mae, ana):
    old = mae.remember("Zorvex is cheap", scope="shared")
    new = supersede(bud, old, "Zorvex is dear", scope="agent:bud")
    assert refusal(try_erasing(bud, new), 403)["code"] == "earlier_version_protected"
    assert exists(bud, old) and exists(bud, new)
    erase(ana, new)
    assert residue("Zorvex") == set()


def test_erasing_an_old_version_leaves_the_later_ones_one_lineage(bud):
    first = bud.remember("Port 1")
    second = supersede(bud, first, "Port 2")
    bud.delete(f"/memories/{second['id']}")
    ok(bud.post(f"/memories/{first['id']}/restore"))
    third = supersede(bud, first, "Port 3")
    erase(bud, first)
    assert refusal(bud.post(f"/memories/{second['id']}/restore"), 409)["current"] == third["id"]
    assert bud.listed() == ["Port 3"]


def test_what_a_moved_memory_left_behind_goes_too(bud):
    memory = bud.remember("Zorvex is in Graz")
    states(memory, "Zorvex", "city", "Graz")
    ok(bud.post(f"/memories/{memory['id']}/move", scope="shared"))
    erase(bud, memory)
    assert residue("Zorvex") == set()


def test_the_earlier_value_returns_and_the_erased_one_leaves_the_history(bud):
    states(bud.remember("Ines lives in Graz", occurred_at="2025-01-01"), "Ines", "city", "Graz")
    moved = bud.remember("Ines moved to Tromso", occurred_at="2025-06-01")
    states(moved, "Ines", "city", "Tromso")
    erase(bud, moved)
    assert current_facts() == {("Ines", "city", "Graz")}
    assert residue("Tromso") == set()


def test_a_fact_with_another_source_stays_in_that_sources_spelling(bud):
    first = bud.remember("INÈS lives in GRÁZ", occurred_at="2025-01-01")
    states(first, "INÈS", "city", "GRÁZ")
    states(bud.remember("Ines's home is Graz", occurred_at="2025-02-01"), "Ines", "city", "Graz")
    uid = Fact.objects.current().get().uid
    erase(bud, first)
    assert (current_facts(), Fact.objects.current().get().uid) == ({("Ines", "city", "Graz")}, uid)
    assert set(Fact.objects.values_list("value", flat=True)) == {"Graz"}
    assert list(Name.objects.values_list("text", flat=True)) == ["Ines"]


def test_a_fact_set_directly_stays_and_an_alias_from_the_erased_memory_goes(bud):
    with transaction.atomic():
        assert_directly(Scope.objects.get(name="agent:bud"), bud.principal, Statement("Acme", "city", "Graz"))
    acme = Entity.objects.get()
    Name.objects.create(team=acme.team, scope=acme.scope, entity=acme, text="Zorvex", digest=name_digest("Zorvex"))
    memory = bud.remember("Zorvex, or Acme, is in Graz")
    states(memory, "Zorvex", "city", "Graz")
    erase(bud, memory)
    assert (current_facts(), residue("Zorvex")) == ({("Acme", "city", "Graz")}, set())


def test_only_slots_that_quote_it_go(bud):
    memory = bud.remember("Zorvex supplies the gaskets. Their office is in Graz.")
    for content in ["Note: zorvex supplies the gaskets!", "office is in Graz", "Order gaskets", "Graz"]:
        ok(bud.post("/working-memory", kind="note", content=content))
    erase(bud, memory)
    assert {slot["content"] for slot in ok(bud.get("/working-memory"))["slots"]} == {"Order gaskets", "Graz"}


@pytest.fixture
def members(bud):
    bud.remember_all(["Ana's cat is called Miso.", "We chose React for the dashboard.", "The TLS key expires soon."])
    return bud.remember_all(BACKUPS, tags=["backups"])


@pytest.fixture
def summary(bud, members):
    [cluster] = ok(bud.post("/maintenance/merge", dry_run=False))["clusters"]
    return bud.memory({"id": cluster["summary"]})


def test_a_summary_is_rebuilt_without_its_erased_member(bud, members, summary):
    erase(bud, members[0])
    assert bud.memory(summary)["content"].splitlines()[1:] == [f"- {text}" for text in BACKUPS[1:]]
    assert residue("zebra") == set()


def test_erasing_a_summary_leaves_its_members(bud, summary):
    erase(bud, summary)
    assert set(bud.listed(tag="backups")) == set(BACKUPS)


def test_a_summarys_later_version_loses_what_it_has_from_the_erased(bud, members, summary):
    text = f"{summary['content']}\nAsk Ana for a budget. Zebra needs replacing."
    later = supersede(bud, summary, text, title="Zebra trouble", scope="shared")
    states(later, "zebra", "needs", "replacing")
    erase(bud, members[0])
    assert bud.memory(later)["content"].splitlines()[1:] == [*(f"- {t}" for t in BACKUPS[1:]), "Ask Ana for a budget."]
    assert residue("zebra") == set()
