from accounts.models import Level, Scope
from memories.models import Memory
from tests.callers import ok, refusal

TEAL, AMBER = "gate colour is teal", "gate colour is amber"


def write(caller, scope):
    return caller.post("/memories", content=TEAL, type="world", scope=scope).status_code


def test_scopes_and_teams_do_not_leak(bud, mae, outsider):
    bud.remember(TEAL)
    hidden = [mae.remember(AMBER), mae.remember(AMBER, scope="./a")]
    hidden += [outsider.remember(AMBER, scope=scope) for scope in (".", "./a", "shared")]
    assert bud.listed() == bud.listed(scope="*") == bud.recalled(AMBER, scopes=["*"]) == [TEAL]
    for memory in hidden:
        refusal(bud.get(f"/memories/{memory['id']}"), 404)
        refusal(bud.post("/memories", content="x", type="world", refs=[memory["id"]]), 404)


def test_hidden_scope_is_like_one_that_does_not_exist(bud, mae):
    mae.remember(AMBER, scope="./a")
    for scope in ("agent:mae", "agent:mae/a", "agent:mae/b", "agent:nobody", "shared/a", "ops"):
        for response in (bud.get("/memories", scope=scope), bud.post("/recall", query="x", scopes=["shared", scope])):
            assert refusal(response, 404)["message"].startswith(f"There is no scope '{scope}'")
        assert write(bud, scope) == 404
    refusal(bud.get("/memories", scope="agent:mae/*"), 404)


def test_shared_is_read_by_all_and_written_by_all_but_viewers(bud, eli, vic):
    assert [write(caller, "shared") for caller in (vic, eli, bud)] == [403, 201, 200]
    assert vic.listed() == bud.listed() == [TEAL]
    assert ok(bud.get("/memories"))["results"][0]["agent"] is None


def test_grant_gives_its_level_until_it_is_taken_back(bud, mae, vic):
    mae.grant("ops", Level.WRITE)
    vic.grant("ops", Level.MANAGE)
    grant = bud.grant("ops")
    assert [write(caller, "ops") for caller in (bud, vic, mae)] == [403, 403, 201]
    assert bud.listed() == [TEAL]
    grant.delete()
    assert bud.listed() == bud.recalled("gate") == []


def test_admin_holds_all_of_its_own_team_only(ana, bud, outsider):
    outsider.remember(AMBER)
    bud.remember(TEAL)
    assert write(ana, "agent:bud/a") == 201
    assert ana.listed() == [TEAL]
    assert ana.listed(scope="*") == [TEAL, TEAL]


def test_one_customers_chat_never_reaches_another(bud):
    assert bud.listed(scope="./a") == bud.recalled("gate", scopes=["./a"]) == []
    assert not Scope.objects.filter(kind="sub").exists()
    bud.remember(TEAL, scope="./a", session="chat")
    bud.remember(AMBER, scope="agent:bud/b", session="chat")
    assert bud.listed(scope="./a", session="chat") == bud.recalled("gate colour", scopes=["./a"]) == [TEAL]
    assert bud.listed() == bud.recalled("gate colour") == []
    assert bud.listed(scope="./*") == [AMBER, TEAL]


def test_sub_scopes_are_granted_apart_from_their_parent(bud, mae, eli):
    for scope in (".", "./a", "./b"):
        bud.remember(scope, scope=scope)
    mae.grant("agent:bud", Level.WRITE)
    assert mae.listed(scope="*") == ["."]
    mae.grant("agent:bud/a")
    assert mae.listed(scope="agent:bud/*") == ["./a"]
    assert [write(mae, f"agent:bud/{name}") for name in "ab"] == [403, 404]

    eli.grant("agent:bud/*", Level.WRITE)
    assert (eli.listed(), eli.listed(scope="*")) == ([], ["./b", "./a"])
    assert [write(eli, scope) for scope in ("agent:bud/new", "agent:bud")] == [201, 404]
    assert bud.listed(scope="./new") == [TEAL]


def test_scope_required_makes_a_forgotten_scope_an_error(bud):
    bud.principal.scope_required = True
    bud.principal.save()
    note = {"content": TEAL, "type": "world"}
    for response in (
        bud.post("/memories", **note),
        bud.post("/memories/batch", memories=[note | {"scope": "./a"}, note]),
        bud.get("/memories"),
        bud.post("/recall", query="gate"),
        bud.post("/recall", query="gate", scopes=[]),
    ):
        assert refusal(response)["code"] == "scope_required"
    assert write(bud, "./a") == 201
    assert bud.listed(scope="./a") == [TEAL]


def test_the_scopes_of_a_pattern_are_one_parameter_beside_the_team(bud):
    bud.remember_all([{"content": TEAL, "scope": f"./{number}"} for number in range(30)])
    memories = Memory.objects.read_by(bud.actor, ["./*"])
    assert len(memories.query.sql_with_params()[1]) == 2
    assert memories.count() == 30
