import pytest
from django.utils import timezone

from tests.callers import ok, refusal
from tests.facts.helpers import draw, set_city, spans, told, values


def current(caller):
    return ok(caller.get("/facts/lookup", entity="Ines", key="city"))


def test_retracting_brings_the_earlier_value_back(bud):
    ok(set_city(bud, "Graz", valid_from="2024-01-01"))
    wrong = ok(set_city(bud, "Linz", valid_from="2024-06-01"))
    before = timezone.now().isoformat()
    assert bud.delete(f"/facts/{wrong['id']}").status_code == 204
    assert spans(bud) == [("Graz", "2024-01-01", None)]
    assert values(bud, known_at=before) == ["Linz"]
    refusal(bud.get(f"/facts/{wrong['id']}"), 404)
    assert set_city(bud, "Linz").status_code == 201


def test_retracting_one_spell_leaves_the_other(bud):
    last = [ok(set_city(bud, value)) for value in ("Graz", "Linz", "Graz")][-1]
    bud.delete(f"/facts/{last['id']}")
    assert values(bud, history="true") == ["Graz", "Linz"]


def test_ending_keeps_the_history_and_outlasts_later_confirmations(bud):
    ok(set_city(bud, "Graz", valid_from="2024-01-01"))
    ok(set_city(bud, "Linz", valid_from="2024-06-01"))
    end = f"/facts/{ok(set_city(bud, 'Linz'))['id']}/end"
    assert "valid_to" in refusal(bud.post(end, valid_to="2024-02-01"))["fields"]
    assert ok(bud.post(end, valid_to="2024-09-01")) == ok(bud.post(end))
    assert spans(bud) == [("Graz", "2024-01-01", "2024-06-01"), ("Linz", "2024-06-01", "2024-09-01")]


def test_sleep_does_not_bring_back_what_was_retracted(bud):
    memory, forgotten = told(bud, "Graz"), told(bud, "Graz", occurred_at="2024-01-01")
    unread = bud.remember("Ines is at home in Graz")
    bud.delete(f"/memories/{forgotten['id']}")
    bud.delete(f"/facts/{current(bud)['id']}")
    draw(memory, "Graz")
    draw(ok(bud.patch(f"/memories/{memory['id']}", content="Ines lives in Graz!")), "Graz")
    draw(unread, "Graz")
    ok(bud.post(f"/memories/{forgotten['id']}/restore"))
    assert values(bud, history="true") == []
    draw(bud.remember("Now Ines has really moved to Graz"), "Graz")
    assert values(bud) == ["Graz"]


def test_fact_lasts_as_long_as_its_last_source(bud):
    sources = [told(bud, "Graz", occurred_at=day)["id"] for day in ("2024-01-01", "2024-02-01")]
    assert [each["memory"] for each in current(bud)["sources"]] == sources
    bud.delete(f"/memories/{sources[0]}")
    assert [each["memory"] for each in current(bud)["sources"]] == sources[1:]
    bud.delete(f"/memories/{sources[1]}")
    assert values(bud) == []
    ok(bud.post(f"/memories/{sources[0]}/restore"))
    assert values(bud) == ["Graz"]


@pytest.mark.parametrize(("method", "suffix"), [("PATCH", ""), ("POST", "/supersede")])
def test_correction_of_the_source_reaches_the_fact(bud, method, suffix):
    ok(bud.send(method, f"/memories/{told(bud, 'Graz')['id']}{suffix}", {"content": "Ines never said where"}))
    assert values(bud) == []


def test_source_that_moved_out_of_sight_is_not_named(bud, mae):
    memory = draw(bud.remember("Ines lives in Graz", scope="shared"), "Graz")
    before = timezone.now().isoformat()
    ok(bud.patch(f"/memories/{memory['id']}", scope="agent:bud"))
    assert values(mae) == []
    assert [len(ok(each.get("/facts", known_at=before))["results"][0]["sources"]) for each in (bud, mae)] == [1, 0]


def test_end_of_a_retracted_fact_goes_with_it(bud):
    path = f"/facts/{ok(set_city(bud, 'Graz', valid_from='2024-01-01'))['id']}"
    ok(bud.post(f"{path}/end", valid_to="2024-06-01"))
    bud.delete(path)
    assert ok(set_city(bud, "Graz", valid_from="2024-02-01"))["valid_to"] is None


def test_what_sleep_drew_follows_its_memory_and_stays_retracted(bud):
    path = f"/memories/{bud.remember('I live in Graz', speaker='Ines')['id']}"
    bud.sleep()
    assert values(bud, entity="Ines") == ["Graz"]
    bud.delete(path)
    assert values(bud) == []
    ok(bud.post(f"{path}/restore"))
    [fact] = ok(bud.get("/facts"))["results"]
    bud.delete(f"/facts/{fact['id']}")
    ok(bud.patch(path, content="I live in Graz."))
    bud.sleep()
    assert values(bud) == []
