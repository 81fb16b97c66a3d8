from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.models import Level, Scope
from tests.callers import ok


def test_agents_are_those_of_the_callers_team(bud, mae, ana, outsider):
    agents = ok(bud.get("/agents"))["results"]
    assert [(agent["name"], bool(agent["last_seen_at"])) for agent in agents] == [("bud", True), ("mae", False)]
    assert [agent["name"] for agent in ok(outsider.get("/agents"))["results"]] == ["bud"]


def test_scopes_are_listed_with_what_the_caller_may_do(bud, mae):
    bud.grant("ops")
    mae.grant("secret", Level.WRITE)
    bud.remember("x", scope="./a")

    def access(caller, **query):
        return {scope["name"]: scope["access"] for scope in ok(caller.get("/scopes", **query))["results"]}

    assert access(bud) == {"agent:bud": "manage", "agent:bud/a": "manage", "ops": "read", "shared": "write"}
    assert set(access(bud.with_key(read_only=True)).values()) == {"read"}
    assert access(bud, prefix="agent:bud/") == {"agent:bud/a": "manage"}


def test_five_thousand_scopes_cost_no_more_queries_than_one(bud, team):
    bud.remember("The gate is teal", scope="./0")

    def costs(round, named):
        counts = []
        for request in (
            lambda: bud.remember(f"Lunch number {round}", scope=f"./new-{round}"),
            lambda: bud.listed(),
            lambda: bud.listed(scope="*"),
            lambda: bud.listed(scope=[f"./unwritten-{number}" for number in range(named)]),
            lambda: bud.recall("gate", scopes=["./0"]),
            lambda: bud.recall("gate", scopes=["./*"]),
            lambda: ok(bud.get("/scopes", limit=500)),
        ):
            with CaptureQueriesContext(connection) as captured:
                request()
            counts.append(len(captured))
        return counts

    # Once for nothing, which reads the first scope into the search cache.
    bud.recall("gate", scopes=["./0"])
    few = costs(1, named=1)
    below = {"team": team, "kind": "sub", "owner": bud.principal, "parent": Scope.objects.get(name="agent:bud")}
    Scope.objects.bulk_create(Scope(name=f"agent:bud/{number}", **below) for number in range(1, 5000))
    assert costs(2, named=200) == few

    names, following = [], "/scopes?limit=500"
    while following:
        page = ok(bud.get(following))
        names += [scope["name"] for scope in page["results"]]
        following = page["next"]
    assert len(names) == len(set(names)) == 5004
