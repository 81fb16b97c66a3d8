import random
from datetime import timedelta

import pytest
import time_machine
from django.db import IntegrityError, connection, transaction
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from accounts.models import AuditEvent
from facts.models import Entity, Fact
from facts.serializers import SOURCES_SHOWN
from tests.callers import at_once, ok, refusal
from tests.facts.helpers import set_city, spans, told, values


def test_new_value_closes_the_old_one_which_keeps_its_id(bud):
    old = ok(set_city(bud, "Graz", category="home", confidence=0.7))
    new = ok(set_city(bud, "Linz"))
    assert (old["category"], old["confidence"], old["permanent"], old["valid_to"]) == ("home", 0.7, False, None)
    assert [(each["by"], each["memory"]) for each in old["sources"]] == [("agent:bud", None)]
    assert values(bud) == ["Linz"]
    assert values(bud, history="true", category="Home") == ["Graz"]
    assert ok(bud.get(f"/facts/{old['id']}"))["valid_to"] == new["valid_from"]


@pytest.mark.parametrize("step", [1, -1])
def test_old_value_never_outranks_its_replacement(bud, step):
    for value, start in [("north", "2024-01-01"), ("south", "2024-06-01")][::step]:
        response = set_city(bud, value, valid_from=start)
        assert (response.status_code, response.json()["value"]) == (201, value)
    assert values(bud) == values(bud, as_of="2024-06-01") == ["south"]
    assert values(bud, as_of="2024-03-01") == ["north"]
    assert values(bud, as_of="2023-03-01") == []


def test_value_that_returns_has_an_interval_of_its_own(bud):
    assert len({ok(set_city(bud, colour))["id"] for colour in ("red", "blue", "red")}) == 3
    assert values(bud, history="true") == ["red", "blue", "red"]


def test_only_a_confirmation_is_a_200(bud):
    steps = [
        ("Graz", "2024-03-01", 201),
        ("graz", None, 200),
        ("Graz", "2024-05-01", 200),
        ("Graz", "2024-01-01", 201),
        ("Graz", "2990-01-01", 200),
        ("Linz", "2995-01-01", 201),
        ("Linz", "2995-01-01", 200),
    ]
    assert [(value, at, set_city(bud, value, valid_from=at).status_code) for value, at, _ in steps] == steps
    assert spans(bud) == [("Graz", "2024-01-01", "2995-01-01"), ("Linz", "2995-01-01", None)]
    assert [(fact["value"], fact["confirmations"]) for fact in ok(bud.get("/facts"))["results"]] == [("Graz", 4)]


def test_known_at_gives_what_was_believed_then(bud):
    ok(set_city(bud, "Graz", valid_from="2024-01-01"))
    before = timezone.now().isoformat()
    ok(set_city(bud, "Linz", valid_from="2024-06-01"))
    assert values(bud, as_of="2024-07-01") == ["Linz"]
    assert values(bud, as_of="2024-07-01", known_at=before) == values(bud, known_at=before) == ["Graz"]
    assert spans(bud, known_at=before) == [("Graz", "2024-01-01", None)]
    assert values(bud, known_at="2024-07-01") == []


def test_future_value_takes_over_by_itself(bud):
    soon = timezone.now() + timedelta(days=2)
    ok(set_city(bud, "Graz"))
    ok(set_city(bud, "Linz", valid_from=soon.isoformat()))
    assert values(bud) == ["Graz"]
    with time_machine.travel(soon + timedelta(hours=1)):
        assert values(bud) == ["Linz"]


def test_bad_dates_name_their_field(bud):
    assert "valid_to" in refusal(set_city(bud, "Graz", valid_from="2024-05-01", valid_to="2024-02-01"))["fields"]
    assert "valid_to" in refusal(set_city(bud, "Graz", valid_to="2024-02-01"))["fields"]
    assert "valid_from" in refusal(set_city(bud, "Graz", valid_from="soon"))["fields"]
    for name in ("as_of", "known_at"):
        assert name in refusal(bud.get("/facts", **{name: "sometime"}))["fields"]
    assert not Entity.objects.exists()


def test_long_random_text_is_saved_or_refused(bud):
    junk = "".join(map(chr, random.Random(1).choices(range(0x20000, 0x2A6DF), k=10_000)))
    assert ok(bud.post("/facts", entity=junk[:500], key=junk[:500], value=junk, category=junk[:500]))["value"] == junk
    assert "entity" in refusal(bud.post("/facts", entity=junk, key="k", value="v"))["fields"]
    assert "value" in refusal(set_city(bud, junk * 3))["fields"]


def test_names_match_whatever_their_case_accents_and_spacing(bud):
    ok(bud.post("/facts", entity="İzmir Depot", key="dock count", value="4"))
    ok(bud.post("/facts", entity=" izmir  DEPOT", key="Dock_Count", value=5))
    assert values(bud, entity="IzmirDepot", key="dock-count", history="true") == ["4", "5"]
    assert values(bud, entity="Izmir") == []


@pytest.mark.django_db(transaction=True)
def test_parallel_writes_make_one_entity_and_one_timeline(bud):
    answers = at_once(30, lambda n: bud.post("/facts", entity="İzmir Depot", key=f"k{n % 2}", value=f"v{n}"))
    assert {answer.status_code for answer in answers} == {201}
    assert (Entity.objects.count(), len(values(bud)), len(values(bud, history="true"))) == (1, 2, 30)


def test_postgres_itself_refuses_two_values_at_a_time(bud):
    ok(set_city(bud, "Graz", valid_from="2024-01-01", valid_to="2024-06-01"))
    other = Fact.objects.get()
    other.pk, other.valid_from, other.valid_to = None, other.valid_to - timedelta(seconds=1), None
    with pytest.raises(IntegrityError, match="one_value_at_a_time"), transaction.atomic():
        other.save()
    other.valid_from += timedelta(seconds=1)
    other.save()


def test_look_up_prefers_the_own_scope_or_asks(bud, mae, ana):
    def look_up(caller, **more):
        return caller.get("/facts/lookup", entity="ines", key="city", **more)

    refusal(look_up(bud), 404)
    ok(set_city(bud, "Graz"))
    ok(set_city(bud, "Linz", scope="shared"))
    assert values(bud) == ["Graz", "Linz"]
    assert [ok(look_up(each))["value"] for each in (bud, mae)] == ["Graz", "Linz"]
    assert "scope" in refusal(look_up(ana), 409)["fields"]
    assert ok(look_up(ana, scope="shared"))["value"] == "Linz"


def test_only_those_with_the_right_read_and_change(bud, mae, vic, outsider):
    path = f"/facts/{ok(set_city(bud, 'Graz'))['id']}"
    for stranger in (mae, outsider):
        assert values(stranger) == []
        assert [each.status_code for each in (stranger.get(path), stranger.delete(path))] == [404, 404]
    mae.grant("agent:bud")
    assert ok(mae.get(path))["value"] == "Graz"
    for denied in (mae.delete(path), mae.post(f"{path}/end"), set_city(vic, "Linz")):
        refusal(denied, 403)
    refusal(bud.get("/facts/nonsense"), 404)


def test_repeats_under_an_idempotency_key_do_nothing_twice(bud):
    body = {"entity": "Ines", "key": "city", "value": "Graz"}
    first, again = (bud.send("POST", "/facts", body, {"Idempotency-Key": "a"}) for _ in range(2))
    assert (again.status_code, again.json()) == (201, first.json())
    for _ in range(2):
        assert bud.send("DELETE", f"/facts/{ok(first)['id']}", None, {"Idempotency-Key": "b"}).status_code == 204
    assert not any(word in str(list(AuditEvent.objects.values())) for word in body.values() if word != "key")


def test_sources_are_bounded_and_counted(bud):
    for _ in range(SOURCES_SHOWN + 2):
        fact = ok(set_city(bud, "Graz"))
    assert (len(fact["sources"]), fact["confirmations"]) == (SOURCES_SHOWN, SOURCES_SHOWN + 1)


def test_pages_cost_the_same_and_skip_nothing(bud):
    for n in range(6):
        told(bud, f"v{n}", key=f"k{n // 2}")
    costs = []
    for limit in (2, 5):
        with CaptureQueriesContext(connection) as queries:
            page = ok(bud.get("/facts", history="true", limit=limit))
        costs.append(len(queries))
    assert costs[0] == costs[1]
    assert [fact["value"] for fact in page["results"] + ok(bud.get(page["next"]))["results"]] == [
        f"v{n}" for n in range(6)
    ]


def test_statistics_count_what_the_caller_reads(bud, mae):
    ok(set_city(bud, "Graz"))
    ok(set_city(bud, "Linz", category="home", confidence=0.5, permanent=True))
    ok(bud.post("/relations", subject="Ines", predicate="likes", object="tea"))
    told(bud, "Wels")
    told(bud, "cook", key="job", doubtful=True)
    ones = dict.fromkeys(["facts", "relations", "permanent", "past", "conflicts", "held_for_review"], 1)
    others = {"entities": 2, "upcoming": 0, "mean_confidence": 0.5, "categories": {"home": 1}}
    assert ok(bud.get("/facts/stats")) == ones | others
    assert not any(ok(mae.get("/facts/stats")).values())
