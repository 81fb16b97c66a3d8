import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core.errors import Invalid
from memories import decisions
from tests.transfer.readers.helpers import chatgpt_chat, detected, essence, faults, field, only, read, source, utc
from transfer.importer.readers import READERS
from transfer.importer.records import FactRecord, Record

NOON = 1767268800
TURNS = [("system", "Be kind", None), ("user", "Sow when?", NOON), ("assistant", "In May.", None)]


def test_chatgpt_gives_the_branch_last_shown_with_roles_order_and_times():
    chat = chatgpt_chat("a", *TURNS, ("tool", "42", NOON + 1), ("user", "Thanks", NOON - 5), title=None)
    chat["mapping"]["draft"] = chatgpt_chat("", ("user", "Abandoned", NOON - 60))["mapping"]["1"]
    records = read([chat])
    assert field("content", records) == ["Sow when?", "In May.", "Thanks"]
    assert field("role", records) == ["user", "assistant", "user"]
    assert set(field("occurred_at", records)) == {utc(2026, 1, 1, 12)}
    assert set(field("session", records)) == {"chatgpt:a"}
    assert essence(read([chat | {"current_node": None}])) == essence(records)


def test_a_very_deep_or_circular_tree_is_read_once():
    chat = chatgpt_chat("a", *[("user", "again", None)] * 3_000, current_node=None)
    chat["mapping"]["0"]["parent"] = "3000"
    assert len({key for key, _ in essence(read([chat]))}) == 3_000


@pytest.mark.parametrize("ending", ["", "}}} damaged"])
def test_a_cut_or_damaged_file_gives_what_came_before(ending):
    whole = json.dumps([chatgpt_chat(name, *TURNS) for name in "abc"])
    records = read(whole[:-40] + ending)
    assert (len(essence(records)), list(faults(records))) == (4, ["conversation 3"])


def test_half_an_emoji_or_a_nan_loses_nothing():
    texts = ["cut \ud83d", "\ude00 rest", 'whole 😀 \\ud83d " NaN ' * 3_000 + "end"]
    records = read([chatgpt_chat("a", *(("user", text, float("nan")) for text in texts))])
    assert field("content", records) == ["cut \ufffd", "\ufffd rest", texts[2]]


def test_endless_nesting_is_refused():
    with pytest.raises(Invalid, match="nested"):
        read('[{"mapping": ' + "[" * 100_000)


def test_claude_gives_text_blocks_else_the_plain_text():
    blocks = [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Mulch it."}]
    messages = [
        {"sender": "human", "text": "Dry soil"},
        {"sender": "assistant", "text": "Hm. Mulch", "content": blocks},
    ]
    records = read([{"uuid": "u", "name": None, "created_at": "2026-01-01T12:00:00Z", "chat_messages": messages}])
    assert field("content", records) == ["Dry soil", "Mulch it."]
    assert field("speaker", records) == ["user", "Claude"]
    assert field("occurred_at", records) == [utc(2026, 1, 1, 12)] * 2


def test_mem0_keeps_users_apart_and_warns_at_exactly_twenty():
    items = [{"id": n, "memory": "Likes tea", "user_id": f"u{n % 2}", "metadata": None} for n in range(21)]
    assert [record.owner for record in read(items[:2])] == ["u0", "u1"]
    assert essence(read({"results": items})) == essence(read(items))
    assert [len(faults(read(items[:count]))) for count in (19, 20, 21)] == [0, 1, 0]


def test_muninn_keeps_links_uses_and_alternatives():
    weighed = {"_type": "alternatives", "items": [{"option": "Sprinkler", "rejected": "wasteful"}]}
    memories = [
        {"id": "a", "type": "decision", "summary": "DECISION: Drip\nCONTEXT: Dry\nRATIONALE: Cheap", "refs": [weighed]},
        {"id": "b", "type": "decision", "summary": "Use drip", "refs": json.dumps(["a", "gone", weighed])},
        {"id": "c", "type": "musing", "summary": "Hm", "priority": "7", "access_count": "2", "confidence": None},
    ]
    traced, free, odd = read({"version": "1.0", "config": [], "memories": memories})
    sprinkler = (decisions.Alternative("Sprinkler", "wasteful"),)
    assert decisions.read(traced.fields["content"]) == decisions.Decision("Drip", "Dry", "Cheap", "", sprinkler)
    assert decisions.read(free.fields["content"]).alternatives == sprinkler
    assert free.cites[0] == traced.key
    assert (odd.fields["priority"], odd.recall_count, odd.fields["metadata"]) == (2, 2, {"type": "musing"})


def test_both_shapes_of_the_mcp_graph_read_alike_and_without_repeats():
    pump = {"name": "pump", "entityType": "machine", "observations": ["Is loud", "Is loud"]}
    feeds = {"from": "pump", "to": "pond", "relationType": "feeds"}
    lines = "\n".join(map(json.dumps, [{"type": "entity"} | pump, *[{"type": "relation"} | feeds] * 2]))
    assert detected(lines, "memory.json") == "mcp"
    for records in (read(lines), read({"entities": [pump], "relations": [feeds]})):
        assert field("content", records) == ["pump: Is loud"]
        said = [(fact.statement.key, fact.statement.value) for fact in only(FactRecord, records)]
        assert said == [("type", "machine"), ("feeds", "pond")]


NAMES = "mapping message author role content parts parent current_node create_time chat_messages sender text memory"
NAMES += " id metadata created_at summary refs t tags items _type name observations from to date time results"
ANY_JSON = st.recursive(
    st.none() | st.floats() | st.integers() | st.text(max_size=8) | st.sampled_from(["user", "1/2/33", "May 99999"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(NAMES.split()), inner, max_size=8),
    max_leaves=20,
)
ANY_TEXT = st.lists(st.sampled_from([*'\n\r",;|#-1.: `\0', "note", "date", "2026-01-01", "12:00", "\n## ", "\n1. "]))


@settings(derandomize=True, deadline=None, max_examples=200)
@given(ANY_JSON | st.binary() | ANY_TEXT.map("".join))
def test_any_file_gives_records_or_a_clear_refusal(data):
    for reader in READERS:
        assert reader.recognises(source(data)) in (True, False)
        with suppress(Invalid):
            assert all(isinstance(record, Record) for record in reader.read(source(data)))
