from django.utils import timezone

from memories.models import Usage
from tests.callers import ok, refusal

OLD = "2020-01-01"


def test_sleep_covers_what_the_caller_may_write_and_no_more(bud, mae, outsider):
    own = [bud.remember("pump", occurred_at=OLD, scope=scope) for scope in (None, "shared", "./customer")]
    others = [(caller, caller.remember("pump", occurred_at=OLD)) for caller in (mae, outsider)]
    bud.grant("agent:mae")
    result = bud.sleep()
    assert (result["scopes"], result["archived"]) == (3, 3)
    assert {bud.memory(memory)["state"] for memory in own} == {"archived"}
    assert {caller.memory(memory)["state"] for caller, memory in others} == {"active"}
    assert bud.sleep()["archived"] == 0


def test_dry_run_counts_the_same_and_changes_nothing(bud):
    memory = bud.remember("pump", occurred_at=OLD)
    assert bud.sleep(dry_run=True)["archived"] == 1
    assert bud.memory(memory)["state"] == "active"


def test_one_scope_can_sleep_alone(bud):
    bud.remember("pump", occurred_at=OLD)
    bud.remember("pump", occurred_at=OLD, scope="./a")
    assert bud.sleep(scope="./a")["archived"] == 1
    assert bud.listed(state="active") == ["pump"]


def test_reader_cannot_start_sleep(bud, vic):
    refusal(vic.post("/sleep"), 403)
    refusal(bud.post("/sleep", scope="member:vic"), 404)


def test_sub_scopes_with_nothing_to_do_are_passed_over(bud):
    bud.remember_all([{"content": "pump", "scope": f"./{number}"} for number in range(5)])
    assert bud.sleep()["scopes"] == 5
    bud.remember("valve", scope="./1")
    ok(bud.post("/facts", entity="pump", key="colour", value="teal", scope="./2"))
    assert bud.sleep()["scopes"] == 2
    assert bud.sleep()["scopes"] == 0
    assert bud.sleep(scope="./3")["scopes"] == 1


def test_quiet_sub_scope_sleeps_once_a_memory_is_due_to_fade(bud):
    bud.remember("pump", scope="./a")
    bud.sleep()
    Usage.objects.update(check_at=timezone.now())
    assert bud.sleep()["scopes"] == 1
