from hypothesis import given
from hypothesis import strategies as st

from core import limits
from memories.decisions import Alternative, Decision, read, write
from tests.callers import ok, refusal
from tests.memories.test_versions import supersede

DECISION = {
    "choice": "Use Postgres",
    "context": "We need a store",
    "rationale": "One system\nto back up",
    "tradeoffs": "No sharding",
    "alternatives": [{"option": "SQLite", "rejected": "One writer"}, {"option": "Files", "rejected": None}],
}


def alternatives(caller, memory):
    return ok(caller.get(f"/memories/{memory['id']}/alternatives"))["results"]


def test_decision_is_readable_recallable_and_data(bud, mae):
    answer = bud.post("/decisions", **DECISION, tags=["db"])
    memory = answer.json()
    assert (answer.status_code, memory["type"], memory["tags"]) == (201, "decision", ["db", "decision-trace"])
    assert memory["content"] == (
        "Decision: Use Postgres\nContext: We need a store\nRationale: One system\n    to back up\n"
        "Trade-offs: No sharding\nAlternative: SQLite\n  Rejected: One writer\nAlternative: Files"
    )
    assert bud.recall("why not sqlite")[0]["decision"] == DECISION
    assert alternatives(bud, memory) == DECISION["alternatives"]
    assert alternatives(bud, bud.remember(memory["content"])) == []
    refusal(mae.get(f"/memories/{memory['id']}/alternatives"), 404)


def test_data_follows_an_edit_and_a_supersede(bud):
    memory = ok(bud.post("/decisions", **DECISION))
    here = f"/memories/{memory['id']}"
    assert ok(bud.patch(here, metadata={"a": 1}, tags=["db"]))["decision"] == DECISION
    ok(bud.patch(here, content=memory["content"].replace("SQLite", "DuckDB")))
    assert alternatives(bud, memory)[0]["option"] == "DuckDB"
    revised = ok(bud.post("/decisions", choice="Use DuckDB", context="c", rationale="r", supersedes=memory["id"]))
    assert (revised["supersedes"], revised["tags"]) == (memory["id"], ["db", "decision-trace"])
    assert (revised["decision"]["choice"], alternatives(bud, revised)) == ("Use DuckDB", [])
    assert supersede(bud, revised, "We dropped the store")["decision"] is None
    assert len(alternatives(bud, memory)) == 2


def test_tradeoffs_may_be_a_list(bud):
    assert ok(bud.post("/decisions", **DECISION | {"tradeoffs": ["a", "b"]}))["decision"]["tradeoffs"] == "a\nb"


def test_bad_decision_is_refused_by_field(bud):
    for place, change in (
        ("rationale", {"rationale": " "}),
        ("content", {"content": "x"}),
        ("tradeoffs", {"tradeoffs": [1, {}]}),
        ("alternatives[0].option", {"alternatives": [{"rejected": "x"}]}),
        ("tags", {"tags": list(map(str, range(limits.TAGS)))}),
    ):
        assert place in refusal(bud.post("/decisions", **DECISION | change))["fields"]
    assert "At most" in refusal(bud.post("/decisions", **DECISION | {"choice": "x" * limits.CONTENT_CHARS}))["message"]
    assert bud.listed() == []


pieces = st.sampled_from(["\n", "\r", " ", "    ", "x", "é", "Context:", "Alternative: ", "  Rejected: ", "\u2028"])
optional = st.lists(pieces, max_size=6).map("".join)
text = optional.filter(bool)


@given(st.builds(Decision, text, text, text, optional, st.lists(st.builds(Alternative, text, optional)).map(tuple)))
def test_any_decision_reads_back_as_it_was_written(decision):
    assert read(write(decision)) == decision
