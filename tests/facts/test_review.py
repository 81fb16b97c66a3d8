from datetime import timedelta

import pytest
from django.utils import timezone

from facts.models import Assertion
from tests.callers import ok, refusal
from tests.facts.helpers import draw, set_city, told, values


def conflicts(caller):
    return ok(caller.get("/facts/conflicts"))["results"]


def doubtful(caller):
    return ok(caller.get("/facts/review"))["results"]


def decide(caller, waiting, verdict):
    return caller.post(f"/facts/review/{waiting['id']}/{verdict}")


@pytest.mark.parametrize(("verdict", "winner"), [("accept", "Linz"), ("reject", "Graz")])
@pytest.mark.parametrize("occurred_at", [None, "2020-01-01"])
def test_conflict_is_settled_either_way_and_stays_settled(bud, verdict, winner, occurred_at):
    ok(set_city(bud, "Graz", permanent=bool(occurred_at)))
    memory = told(bud, "Linz", occurred_at=occurred_at)
    [conflict] = conflicts(bud)
    assert (conflict["value"], conflict["fact"]["value"], values(bud)) == ("Linz", "Graz", ["Graz"])
    assert conflict["sources"][0]["memory"] == memory["id"]
    assert decide(bud, conflict, verdict).status_code == 204
    refusal(decide(bud, conflict, verdict), 409)
    draw(ok(bud.patch(f"/memories/{memory['id']}", content="Ines lives in Linz")), "Linz")
    assert (values(bud), conflicts(bud)) == ([winner], [])


def test_extracted_value_replaces_an_extracted_one_and_precedes_a_set_one(bud):
    ok(set_city(bud, "Wels"))
    told(bud, "Linz", occurred_at="2024-06-01")
    told(bud, "Graz", occurred_at="2024-01-01")
    assert (values(bud, history="true"), conflicts(bud)) == (["Graz", "Linz", "Wels"], [])


def test_conflict_goes_with_its_memory_or_the_value_that_it_opposed(bud):
    ok(set_city(bud, "Graz"))
    memory = told(bud, "Linz")
    told(bud, "Wels")
    bud.delete(f"/memories/{memory['id']}")
    assert [each["value"] for each in conflicts(bud)] == ["Wels"]
    ok(set_city(bud, "Steyr"))
    assert conflicts(bud) == []


def test_set_value_corrects_an_accepted_one_of_the_same_date(bud):
    ok(set_city(bud, "Graz", valid_from="2024-01-01"))
    told(bud, "Linz", occurred_at="2024-01-01")
    decide(bud, conflicts(bud)[0], "accept")
    assert values(bud) == ["Linz"]
    assert ok(set_city(bud, "Wels", valid_from="2024-01-01"))["value"] == "Wels"


@pytest.mark.parametrize("how", ["ends", "valid_to"])
def test_memory_cannot_silently_end_a_set_relation(bud, how):
    ok(bud.post("/relations", subject="Ines", predicate="likes", object="tea", valid_from="2024-01-01"))
    details = {"ends": True} if how == "ends" else {"valid_to": timezone.now() - timedelta(days=1)}
    told(bud, "tea", key="likes", is_relation=True, **details)
    [conflict] = conflicts(bud)
    assert [conflict["relation"]] == ok(bud.get("/relations"))["results"]
    decide(bud, conflict, "accept")
    assert ok(bud.get("/relations"))["results"] == []


@pytest.mark.parametrize(("verdict", "asserted"), [("accept", ["Graz"]), ("reject", [])])
def test_doubtful_statement_waits_for_a_writer(bud, mae, verdict, asserted):
    told(bud, "Graz", doubtful=True)
    [held] = doubtful(bud)
    assert (held["value"], values(bud), doubtful(mae)) == ("Graz", [], [])
    refusal(decide(mae, held, verdict), 404)
    mae.grant("agent:bud")
    refusal(decide(mae, held, verdict), 403)
    assert decide(bud, held, verdict).status_code == 204
    assert (values(bud), doubtful(bud)) == (asserted, [])


def test_scopes_disagree_only_for_those_who_read_both(bud, mae):
    def disagreements(caller):
        found = ok(caller.get("/facts/conflicts"))["disagreements"]
        return [[(fact["scope"], fact["value"]) for fact in each["facts"]] for each in found]

    ok(set_city(bud, "Graz"))
    ok(mae.post("/facts", entity="INÉS", key="City", value="Linz", scope="shared"))
    assert (disagreements(bud), disagreements(mae)) == ([[("agent:bud", "Graz"), ("shared", "Linz")]], [])
    ok(set_city(bud, "linz"))
    assert disagreements(bud) == []


@pytest.mark.parametrize("verdict", ["accept", "reject"])
@pytest.mark.parametrize("occurred_at", [None, "2020-01-01"])
def test_undo_restores_exactly_what_the_decision_changed(bud, verdict, occurred_at):
    fact = ok(set_city(bud, "Graz", permanent=True, category="home"))
    told(bud, "Linz", occurred_at=occurred_at)
    told(bud, "Linz", occurred_at=occurred_at, confidence=0.8)
    before, waiting = list(Assertion.objects.order_by("pk").values()), conflicts(bud)
    decide(bud, waiting[0], verdict)
    assert decide(bud, waiting[0], "undo").status_code == 204
    assert list(Assertion.objects.order_by("pk").values()) == before
    assert [each["fact"]["id"] for each in conflicts(bud)] == [fact["id"]] * 2
    assert refusal(decide(bud, waiting[0], "undo"), 409)["code"] == "not_decided"


def test_decision_that_was_overruled_since_is_not_undone(bud):
    told(bud, "Linz", doubtful=True)
    [waiting] = doubtful(bud)
    decide(bud, waiting, "accept")
    bud.delete(f"/facts/{ok(bud.get('/facts'))['results'][0]['id']}")
    assert refusal(decide(bud, waiting, "undo"), 409)["code"] == "fact_changed"
