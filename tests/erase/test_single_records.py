from django.utils import timezone

from accounts.models import Level, Scope
from memories import bulk
from memories.models import Memory
from tests.callers import ok, refusal
from tests.erase.residue import current_facts, erase, erase_scope, exists, residue, states, supersede


def share(caller, memory, scope="shared"):
    [copy] = bulk.copy_all(caller.actor, [Memory.objects.get(uid=memory["id"])], Scope.objects.get(name=scope))
    return {"id": str(copy.memory.uid)}


def ids(listed):
    return [each["id"] for each in listed]


def test_the_preview_of_a_memory_names_versions_and_copies_and_they_go_on_request(bud):
    first = bud.remember("Zorvex is on port 1")
    copy = share(bud, first)
    second = supersede(bud, first, "Zorvex is on port 2")
    third = supersede(bud, second, "Zorvex is on port 3")
    ok(bud.patch(f"/memories/{copy['id']}", content="Zorvex was on port 1"))
    stored_again = bud.remember("Zorvex is on port 2", scope="shared")
    unrelated = [bud.remember("We chose it", refs=[first["id"]], scope="shared")]
    path = f"/memories/{second['id']}/erase"

    found = ok(bud.post(path, dry_run=True))
    assert (found["memories"], ids(found["earlier_versions"])) == (2, [first["id"]])
    assert (ids(found["later_versions"]), ids(found["copies"])) == ([third["id"]], ids([copy, stored_again]))
    assert ok(bud.post(path, dry_run=True, copies=True, later_versions=True))["memories"] == 5
    assert bud.post(path, copies=True, later_versions=True).status_code == 204
    assert residue("Zorvex") == set() and all(exists(bud, each) for each in unrelated)


def test_a_copy_that_is_anothers_is_refused_and_a_hidden_one_is_not_told(bud, mae):
    original = bud.remember("The gate code is 4711")
    mae.grant("agent:bud")
    copies = [share(mae, original), share(mae, original, "agent:mae")]
    path = f"/memories/{original['id']}/erase"
    assert ok(bud.post(path, dry_run=True))["copies"] == [{**copies[0], "scope": "shared", "may_erase": False}]
    assert refusal(bud.post(path, copies=True), 403)["code"] == "related_memory_protected"
    erase(bud, original)
    assert all(exists(mae, copy) for copy in copies)


def test_a_scope_names_what_is_nested_in_it_and_takes_it_along_on_request(bud):
    for scope in ("./zorvex", "./zorvex/orders", "./zorvex/orders/2020", "./zorvexa"):
        share(bud, bud.remember(f"In {scope}", scope=scope))
    found = ok(bud.post("/scopes/erase", scope="./zorvex"))
    assert (found["memories"], found["sub_scopes_kept"], found["copies_kept"]) == (1, 2, 1)
    assert found["sub_scopes"][0] == {"scope": "agent:bud/zorvex/orders", "memories": 1, "may_erase": True}
    found = ok(bud.post("/scopes/erase", scope="./zorvex", sub_scopes=True, copies=True))
    assert (found["memories"], found["sub_scopes_kept"], found["copies_kept"]) == (6, 0, 0)
    assert erase_scope(bud, "./zorvex", sub_scopes=True, copies=True)["memories"] == 6
    assert bud.listed(scope="*") == ["In ./zorvexa"] * 2


def test_nested_scopes_go_only_with_the_right_and_hidden_ones_are_not_told(bud, mae):
    for scope in ("./a", "./a/managed", "./a/read", "./a/hidden"):
        bud.remember(scope, scope=scope)
    for scope, level in (("a", Level.MANAGE), ("a/managed", Level.MANAGE), ("a/read", Level.READ)):
        mae.grant(f"agent:bud/{scope}", level)
    assert erase_scope(mae, "agent:bud/a", sub_scopes=True)["sub_scopes_kept"] == 1
    assert set(bud.listed(scope="*")) == {"./a/read", "./a/hidden"}


def test_an_entity_goes_with_its_history_and_its_memories_stay(bud, mae):
    for value in ("asthma", "diabetes"):
        ok(bud.post("/facts", entity="Zorvex", key="diagnosis", value=value, scope="shared"))
    source = mae.remember("Ines treats her", scope="shared")
    states(source, "Ines", "treats", "Zorvex", is_relation=True)
    ok(bud.post("/facts", entity="Ines", key="city", value="Graz", scope="shared"))
    path = f"/entities/{ok(bud.get('/entities', name='Zorvex'))['results'][0]['id']}"
    ok(bud.post(f"{path}/aliases", alias="Quillon"))
    before = timezone.now().isoformat()
    refusal(bud.post(f"{path}/erase"), 403)
    bud.grant("shared", Level.MANAGE)
    found = ok(bud.post(f"{path}/erase", dry_run=True))
    assert found == {"dry_run": True, "aliases": 1, "facts": 2, "relations": 1, "memories_kept": 1}
    assert bud.post(f"{path}/erase").status_code == 204
    assert residue("Zorvex") == residue("Quillon") == residue("asthma") == set()
    assert len(ok(bud.get("/facts", known_at=before))["results"]) == 1
    assert exists(bud, source) and current_facts() == {("Ines", "city", "Graz")}


def test_a_procedure_goes_with_its_runs_and_its_copy_is_named(bud, mae):
    ok(bud.post("/procedures", slug="order", title="Order", steps=["Call Zorvex"]))
    ok(bud.post("/procedures/order/runs", outcome="failure", step=1, error="Zorvex is closed"))
    ok(bud.post("/procedures/order/share", to="shared", copy=True))
    bud.delete("/procedures/order")
    found = ok(bud.post("/procedures/order/erase", dry_run=True))
    assert (found["scope"], found["versions"], found["runs"], found["also_in"]) == ("agent:bud", 1, 1, ["shared"])
    refusal(mae.post("/procedures/order/erase"), 403)
    for scope in ("agent:bud", "shared"):
        assert bud.post("/procedures/order/erase", scope=scope).status_code == 204
    assert residue("Zorvex") == set()
