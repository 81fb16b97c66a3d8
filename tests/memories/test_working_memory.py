from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from memories import tasks
from memories.models import Slot
from memories.working_memory import cue_terms
from memories.working_memory.buffer import MOST_CUES, TURNS
from memories.working_memory.slots import CAPACITY
from tests.callers import at_once, ok, refusal

WM = "/working-memory"


def add(caller, content, **fields):
    return ok(caller.post(WM, content=content, **fields))


def held(caller, part="slots", **place):
    return [each["content"] for each in ok(caller.get(WM, **place))[part]]


def cues(caller, scopes=None, session=None):
    return cue_terms(caller.actor, caller.actor.scopes_to_read(scopes), session)


def test_slots_are_listed_by_value_and_adding_again_renews(bud):
    add(bud, "ship it", kind="goal")
    first = add(bud, "older")
    add(bud, "newer")
    assert held(bud) == ["ship it", "newer", "older"]
    assert add(bud, "older")["slots"][0]["id"] == first["slots"][0]["id"]
    assert held(bud) == ["ship it", "older", "newer"]


def test_least_valuable_goes_when_full_and_the_answer_says_so(bud):
    add(bud, "ship it", kind="goal")
    for number in range(CAPACITY - 1):
        assert add(bud, f"note {number}")["evicted"] == []
    assert [slot["content"] for slot in add(bud, "one more")["evicted"]] == ["note 0"]
    trivial = bud.post(WM, content="trivia", priority=-1)
    assert (trivial.status_code, ok(trivial)["slots"], ok(trivial)["evicted"][0]["content"]) == (200, [], "trivia")
    assert len(held(bud)) == CAPACITY


@pytest.mark.django_db(transaction=True)
def test_capacity_holds_under_parallel_adds(bud):
    answers = at_once(8, lambda thread: [add(bud, f"note {thread} {n}", scope="./new") for n in range(4)])
    assert Slot.objects.count() == CAPACITY
    assert sum(answer["evicted_count"] for each in answers for answer in each) == 32 - CAPACITY


def test_expired_slots_vanish_at_once_and_are_dropped_later(bud):
    add(bud, "brief", ttl_seconds=60)
    add(bud, "lasting")
    assert held(bud) == ["lasting", "brief"]
    with time_machine.travel(timezone.now() + timedelta(seconds=61)):
        assert (held(bud), cues(bud)) == (["lasting"], ["last"])
        tasks.drop_expired_slots()
    assert [slot.content for slot in Slot.objects.all()] == ["lasting"]


@pytest.mark.parametrize(
    ("field", "body"),
    [
        ("expires_at", {"expires_at": "2001-01-01"}),
        ("ttl_seconds", {"expires_at": "2999-01-01", "ttl_seconds": 5}),
        ("kind", {"kind": "wish"}),
        ("content", {"content": "x" * 4_001}),
    ],
)
def test_bad_slot_is_refused_by_field(bud, field, body):
    assert field in refusal(bud.post(WM, **{"content": "x", **body}))["fields"]


def test_turns_follow_the_memories_of_the_session(bud):
    turns = bud.remember_all([f"turn {number}" for number in range(TURNS + 1)], session="s")
    bud.remember("elsewhere", session="t")
    assert held(bud, "turns", session="s") == [f"turn {number}" for number in range(1, TURNS + 1)]
    ok(bud.patch(f"/memories/{turns[-2]['id']}", content="reworded"))
    assert bud.delete(f"/memories/{turns[-1]['id']}").status_code == 204
    assert held(bud, "turns", session="s")[-1] == "reworded"
    assert held(bud, "turns") == []


def test_clearing_empties_one_buffer_and_keeps_the_memories(bud, mae):
    place = {"scope": "shared", "session": "s"}
    bud.remember("before", **place)
    add(bud, "a task", kind="task", **place)
    add(bud, "a note", **place)
    add(bud, "no session", scope="shared")
    assert ok(bud.post(f"{WM}/clear", kind="task", **place)) == {"cleared": 1}
    assert (held(bud, **place), held(bud, "turns", **place)) == (["a note"], ["before"])
    assert ok(bud.post(f"{WM}/clear", **place)) == {"cleared": 1}
    bud.remember("after", **place)
    assert (held(bud, **place), held(bud, "turns", **place)) == ([], ["after"])
    assert held(mae, "turns", **place) == ["before", "after"]
    assert held(bud, scope="shared") == ["no session"]


def test_promotion_replaces_the_slot_by_a_memory_once(bud):
    [slot] = add(bud, "Renew the lease", kind="task", scope="./a")["slots"]
    address, key = f"{WM}/{slot['id']}/promote", {"Idempotency-Key": "k"}
    memory, again = (ok(bud.send("POST", address, {"importance": 8}, key)) for _ in range(2))
    assert (memory["scope"], memory["tags"], memory["importance"]) == ("agent:bud/a", ["task"], 8)
    assert again["id"] == memory["id"]
    assert (held(bud, scope="./a"), bud.listed(scope="./a")) == ([], ["Renew the lease"])
    refusal(bud.post(address), 404)


def test_repeated_add_gets_the_same_slot_back(bud):
    first, again = (ok(bud.send("POST", WM, {"content": "x"}, {"Idempotency-Key": "k"})) for _ in range(2))
    assert first == again


def test_only_its_owner_sees_or_removes_a_slot(bud, mae, outsider):
    address = f"{WM}/{add(bud, 'mine', scope='shared')['slots'][0]['id']}"
    for other in (mae, outsider):
        assert held(other, scope="shared") == []
        refusal(other.delete(address), 404)
    refusal(mae.get(WM, scope="agent:bud"), 404)
    refusal(bud.with_key(pinned_scopes=["agent:bud/a"]).delete(address), 404)
    refusal(bud.with_key(read_only=True).delete(address), 403)
    refusal(bud.delete(f"{WM}/nonsense"), 404)
    assert bud.delete(address).status_code == 204
    assert held(bud, scope="shared") == []


def test_one_customers_working_memory_never_reaches_another(bud):
    for scope, colour, animal in (("./a", "teal", "otter"), ("./b", "amber", "heron")):
        add(bud, colour, scope=scope, session="s")
        bud.remember(animal, scope=scope, session="s")
    assert held(bud, scope="./a", session="s") + held(bud, "turns", scope="./a", session="s") == ["teal", "otter"]
    assert cues(bud, ["./a"], "s") == ["teal", "otter"]
    assert held(bud, session="s") + held(bud, "turns", session="s") + cues(bud, session="s") + cues(bud) == []


def test_cues_come_from_the_named_session_and_from_none(bud, django_assert_max_num_queries):
    add(bud, "otter", session="s", kind="goal")
    add(bud, "heron", session="t")
    add(bud, "finch")
    assert (cues(bud, session="s"), cues(bud)) == (["otter", "finch"], ["otter", "finch", "heron"])
    for number in range(5):
        add(bud, " ".join(f"w{number}x{word}" for word in range(50)))
    scope_ids = bud.actor.scopes_to_read()
    with django_assert_max_num_queries(2):
        found = cue_terms(bud.actor, scope_ids, "s")
    assert (len(found), found[0]) == (MOST_CUES, "otter")


def test_goal_decides_between_two_otherwise_equal_memories(bud):
    bud.remember_all(["Lunch is at noon", "The gate is teal", "Backups run nightly"])
    twins = [
        {"content": "The spare key is in the drawer", "tags": [tag], "external_id": tag} for tag in ("otter", "heron")
    ]
    bud.remember_all(twins, occurred_at="2020-01-01")
    for tag in ("otter", "heron"):
        add(bud, f"Finish project {tag}", kind="goal")
        assert bud.recall("where is the spare key", reinforce=False)[0]["tags"] == [tag]
        ok(bud.post(f"{WM}/clear"))


def test_working_memory_does_not_make_an_irrelevant_memory_a_result(bud):
    bud.remember_all(["The boiler was serviced in March", "Project otter ships on Friday"])
    add(bud, "Ship project otter on Friday", kind="goal", priority=2)
    assert bud.recalled("when was the boiler serviced")[0] == "The boiler was serviced in March"
