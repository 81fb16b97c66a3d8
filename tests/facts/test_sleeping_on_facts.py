import pytest
from django.utils import timezone

from facts.extraction.episodes import Episode
from facts.extraction.llm_answers import read_answer
from tests.callers import ok, refusal
from tests.facts.helpers import edges, tell


def hear(caller, *texts):
    for text in texts:
        caller.remember(text, speaker="Ravi")
    caller.sleep()


def facts(caller, **query):
    return [(each["key"], each["value"]) for each in ok(caller.get("/facts", **query))["results"]]


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("city", "I live in Delhi."),
        ("lives_in", "I moved to Delhi last month."),
        ("works at", "I work at Bosch."),
        ("favourite_colour", "My favorite color is red."),
    ],
)
def test_sleep_disputes_a_value_set_under_a_synonym(bud, key, text):
    tell(bud, "Ravi", key, "Pune")
    hear(bud, text)
    assert facts(bud) == [(key, "Pune")]
    assert ok(bud.get("/facts/stats"))["conflicts"] == 1


def test_a_key_set_later_takes_over_what_sleep_wrote(bud):
    hear(bud, "I live in Delhi.")
    assert ok(bud.get("/facts/lookup", entity="Ravi", key="city"))["value"] == "Delhi"
    tell(bud, "Ravi", "city", "Pune")
    assert facts(bud, history=True) == [("city", "Delhi"), ("city", "Pune")]
    assert facts(bud, key="location") == facts(bud, q="Pune") == [("city", "Pune")]


def test_two_keys_set_directly_stay_apart(bud):
    tell(bud, "Ravi", "city", "Pune")
    tell(bud, "Ravi", "location", "Room 4")
    assert (facts(bud, key="city"), facts(bud, key="location")) == ([("city", "Pune")], [("location", "Room 4")])
    assert ok(bud.get("/facts/lookup", entity="Ravi", key="residence"))["value"] == "Room 4"


def test_a_recent_move_wins_and_an_old_one_is_history(bud):
    hear(bud, "I live in Graz.", "I moved to Porto last month.", "I moved to Berlin in 2019.")
    assert facts(bud) == [("location", "Porto")]
    assert facts(bud, as_of="2020-01-01") == [("location", "Berlin")]


def test_what_an_llm_finds_is_dated_too():
    answer = [{"episode": 1, "entity": "Jo", "key": "city", "value": "Berlin"}]
    [found] = read_answer(answer, [Episode(1, "Jo moved to Berlin in 2019.", "Al", timezone.now())]).statements[1]
    assert found.valid_from.year == 2019


def test_an_ending_alone_shows_no_entities(bud):
    hear(bud, "atlas no longer depends on ledger-db.")
    assert ok(bud.get("/entities"))["results"] == []
    assert "entities" not in ok(bud.post("/scopes/erase", scope="agent:bud"))["counts"]


def test_a_graph_spells_a_predicate_one_way_and_has_no_loops(bud):
    ok(bud.post("/relations", subject="a", predicate="depends on", object="b"))
    ok(bud.post("/relations", subject="b", predicate="depends_on", object="c"))
    assert "object" in refusal(bud.post("/relations", subject="a", predicate="calls", object="A"))["fields"]
    assert edges(bud) == {"a depends_on b", "b depends_on c"}


def test_true_and_false_are_values(bud):
    assert [tell(bud, "atlas", "public", value)["value"] for value in (True, False)] == ["true", "false"]
