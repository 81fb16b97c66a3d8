import pytest

from facts import search as searching
from facts.tasks import index_facts
from inference import embedding
from memories.vectors.current import make_current
from tests.callers import ok, refusal
from tests.facts.helpers import relate, relate_from_memory, tell

FACTS = [
    ("Ines", "city", "Lisbon"),
    ("Ines", "employer", "Northwind"),
    ("Ines", "allergy", "peanuts"),
    ("Tom", "city", "Oslo"),
    ("bastion", "ssh_port", "2222"),
    ("printer", "owner", "IT"),
    ("Tom", "pet", "a golden retriever"),
]


@pytest.fixture
def told(bud):
    for fact in FACTS:
        tell(bud, *fact)
    return bud


def search(caller, query, **options):
    return ok(caller.post("/search", query=query, **options))


def values(caller, query, **options):
    return [fact["value"] for fact in search(caller, query, **options)["facts"]]


def test_one_query_finds_memories_facts_and_relations(told):
    memory = told.remember("Ines asked for the invoice")
    relate(told, "Ines dislikes cilantro", "mill supplies bakery")
    found = search(told, "Ines", n=2)
    assert [each["id"] for each in found["memories"]] == [memory["id"]]
    assert [each["entity"] for each in found["facts"]] == ["Ines", "Ines"]
    assert [each["object"] for each in found["relations"]] == ["cilantro"]
    assert found["procedures"] == found["degraded"] == []
    assert told.memory(memory)["recall_count"] == 0


def test_fact_is_found_at_once_by_its_words(told):
    tell(told, "boiler", "serviced", "March", category="housekeeping")
    for query, value in {"SSH": "2222", "lisbon": "Lisbon", "IT": "IT", "housekeeping": "March"}.items():
        assert values(told, query)[0] == value


def test_fact_is_found_by_its_meaning(told):
    assert values(told, "where does Ines live")[0] == "Lisbon"
    assert values(told, "who does Ines work for")[0] == "Northwind"
    assert values(told, "dog breed") == ["a golden retriever"]


@pytest.mark.parametrize("query", ["quantum chromodynamics lecture", "how to bake bread", "--"])
def test_unrelated_query_finds_nothing(told, query):
    assert values(told, query) == []


def test_no_character_is_search_syntax(told):
    assert values(told, "Lisbon 100% '; {x} \\ %s")[0] == "Lisbon"


def test_only_what_holds_now_is_found(bud):
    tell(bud, "Ines", "city", "Graz", valid_from="2020-01-01")
    memory = relate_from_memory(bud, "Ines likes figs")
    assert values(bud, "Ines") == ["Graz"] and search(bud, "figs")["relations"]
    tell(bud, "Ines", "city", "Lisbon")
    bud.delete(f"/memories/{memory['id']}")
    assert values(bud, "Ines") == ["Lisbon"] and not search(bud, "figs")["relations"]


def test_search_stays_within_the_scopes(bud, mae, outsider):
    for caller, colour in ((bud, "teal"), (mae, "amber"), (outsider, "amber")):
        tell(caller, "gate", "colour", colour)
        caller.remember(f"The gate colour is {colour}")
    index_facts()
    assert values(bud, "gate colour") == ["teal"]
    assert "amber" not in str(search(bud, "amber gate", scopes=["*"]))
    assert values(bud, "gate", scopes=["./unwritten"]) == []
    refusal(bud.post("/search", query="gate", scopes=["agent:mae"]), 404)


def test_without_the_model_words_still_find_and_the_answer_says_so(told, monkeypatch):
    def away(name, **options):
        raise embedding.ModelUnavailable("It is away.")

    with monkeypatch.context() as outage:
        outage.setattr(embedding, "load", away)
        index_facts()
        assert values(told, "ssh") == ["2222"]
        assert search(told, "ssh")["degraded"] == ["vectors"]
    assert values(told, "dog breed") == ["a golden retriever"]


def test_worker_indexes_what_a_search_has_no_time_for(told, monkeypatch):
    monkeypatch.setattr(searching, "INLINE_ENTRIES", 2)
    monkeypatch.setattr(searching, "INLINE_PASSAGE_CHARS", 0)
    found = search(told, "retriever")
    assert len(found["facts"]) == 1 and found["degraded"] == ["facts_pending", "vectors_pending"]
    index_facts()
    found = search(told, "where does Ines live")
    assert found["facts"][0]["value"] == "Lisbon" and found["degraded"] == []


def test_vectors_of_a_former_model_are_never_compared(told, monkeypatch):
    other = "sentence-transformers/all-MiniLM-L6-v2"
    embedding.load(other, wait_seconds=900)
    monkeypatch.setattr(embedding, "unload", lambda name: None)
    monkeypatch.setattr(searching, "INLINE_PASSAGE_CHARS", 0)
    index_facts()
    make_current(other)
    found = search(told, "dog breed")
    assert (found["facts"], found["degraded"]) == ([], ["vectors_pending"])
    index_facts()
    assert values(told, "dog breed")[0] == "a golden retriever"


def test_query_is_required(bud):
    assert "query" in refusal(bud.post("/search", query=" "))["fields"]
