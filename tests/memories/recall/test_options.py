"""Filters, listing, batches, explanations and uses."""

import pytest

from memories.models import Memory
from memories.recall import candidates, corpus
from tests.callers import ok, refusal
from tests.memories.recall.notes import HOUSEHOLD


@pytest.fixture
def pumps(bud):
    bud.remember_all(
        [
            {"content": "pump a", "tags": ["x", "y"], "occurred_at": "2023-01-01T12:00", "speaker": "Ines"},
            {"content": "pump b", "tags": ["x"], "occurred_at": "2023-02-01T12:00", "type": "anomaly", "session": "s"},
            {"content": "pump c", "occurred_at": "2023-03-01", "confidence": 0.2, "metadata": {"site": {"id": "5%"}}},
        ]
    )
    Memory.objects.filter(content="pump c").update(state="archived")
    return bud


FILTERS = [
    ({}, "abc"),
    ({"tags": ["y", "z"]}, "a"),
    ({"tags": ["x", "y"], "tag_mode": "all"}, "a"),
    ({"tags": ["it's %s"]}, ""),
    ({"types": ["anomaly"]}, "b"),
    ({"session": "s"}, "b"),
    ({"speaker": "ines"}, "a"),
    ({"metadata": {"site": {"id": "5%"}}}, "c"),
    ({"since": "2023-02-01"}, "bc"),
    ({"until": "2023-02-01"}, "ab"),
    ({"min_confidence": 0.5}, "ab"),
    ({"archive": "exclude"}, "ab"),
    ({"archive": "only"}, "c"),
]


@pytest.mark.parametrize("query", ["pump", "pump in February 2023", ""])
def test_filters_apply(pumps, query):
    for filters, expected in FILTERS:
        found = pumps.recalled(query, reinforce=False, **filters)
        assert sorted(found) == [f"pump {letter}" for letter in expected], filters


def test_no_query_lists_newest_first_and_is_no_use(pumps):
    results = ok(pumps.post("/recall", n=2))["results"]
    assert [(each["content"], each["score"], each["recall_count"]) for each in results] == [
        ("pump c", None, 0),
        ("pump b", None, 0),
    ]


def test_filter_applies_before_the_cut_with_and_without_the_index(bud, monkeypatch, settings):
    for start in (0, 1000):
        bud.remember_all(f"Pump fault {number}" for number in range(start, start + 1000))
    bud.remember_all((f"Inspection {number} found a worn pump impeller" for number in range(12)), tags=["audit"])

    def check():
        for mode in ("hybrid", "keywords", "vectors"):
            assert [each["tags"] for each in bud.recall("pump fault", tags=["audit"], mode=mode)] == [["audit"]] * 10
        assert bud.recalled("pump fault 1234")[0] == "Pump fault 1234"
        assert "impeller" in bud.recalled("worn impeller blades", mode="vectors")[0]

    check()
    settings.SEARCH_CACHE_MB = 0
    check()
    # The ways of a large scope: the HNSW index, cached counts, and only some of a common term's postings.
    monkeypatch.setattr(candidates, "SCANNED_EXACTLY", 5)
    monkeypatch.setattr(corpus, "FEW", 5)
    monkeypatch.setattr(corpus, "LARGE", 50)
    monkeypatch.setattr(corpus, "COMMON", 50)
    monkeypatch.setattr(candidates, "MOST_POSTINGS", 50)
    check()


def test_strict_makes_nothing_an_error(pumps):
    assert refusal(pumps.post("/recall", query="pump", tags=["z"], strict=True), 404)["code"] == "no_results"
    assert len(pumps.recall("pump", strict=True)) == 3


def test_reversed_times_are_refused(pumps):
    assert list(refusal(pumps.post("/recall", since="2023-05-01", until="2023-02-01"))["fields"]) == ["until"]


def test_batch_answers_in_order(bud):
    bud.remember_all(HOUSEHOLD)
    answers = ok(bud.post("/recall/batch", queries=[{"query": "boiler", "n": 1}, {"query": "warranty", "n": 1}]))
    assert [answer["results"][0]["content"] for answer in answers["results"]] == HOUSEHOLD[:2]


def test_refused_batch_names_the_query_and_uses_nothing(bud):
    memory = bud.remember("pump")
    refused = bud.post("/recall/batch", queries=[{"query": "pump"}, {"query": "pump", "scopes": ["nowhere"]}])
    assert refusal(refused, 404)["message"].startswith("queries[1]")
    assert ok(bud.get(f"/memories/{memory['id']}"))["recall_count"] == 0


def test_explained_parts_add_up_to_the_score(pumps):
    results = pumps.recall("When did Ines check the pump in January 2023?", explain=True)
    for result in results:
        signals = result["explain"]["signals"]
        assert sum(signal["part"] for signal in signals.values()) == pytest.approx(result["score"], abs=1e-4)
    first = results[0]["explain"]["signals"]
    assert all(first[name]["part"] > 0 for name in ("meaning", "speaker", "date"))
    assert "explain" not in pumps.recall("pump")[0]


def test_recall_is_a_use_only_for_a_writer_who_wants_it(bud, vic):
    path = f"/memories/{bud.remember('pump', scope='shared', occurred_at='2023-01-01')['id']}"
    before = ok(bud.get(path))
    bud.recall("pump", reinforce=False)
    vic.recall("pump")
    bud.with_key(read_only=True).recall("pump")
    assert ok(bud.get(path))["recall_count"] == 0
    bud.recall("pump")
    after = ok(bud.get(path))
    assert after["recall_count"] == 1 and after["last_recalled_at"] and after["activation"] > before["activation"]
