from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memories.working_memory import SlotDraft
from memories.working_memory.markdown import HEADINGS, dump, load
from tests.callers import ok, refusal

AWKWARD = [
    "\n",
    "\r",
    " ",
    "\t",
    "- ",
    "---",
    "## Goals",
    "```",
    "<!-- priority: 2 -->",
    "&#10;",
    "\u2028",
    "\ufeff",
    "1.",
]
letters = st.characters(codec="utf-8", exclude_characters="\x00")
texts = st.lists(st.sampled_from(AWKWARD) | st.text(letters, max_size=4), max_size=8).map("".join).filter(str.strip)
moments = st.datetimes(datetime(2000, 1, 1), datetime(2999, 1, 1), timezones=st.just(UTC))  # noqa: DTZ001
items = st.builds(
    SlotDraft, st.sampled_from(list(HEADINGS)), texts, st.none() | st.integers(-1, 2), st.none() | moments
)

BY_HAND = """Loose remark
on two lines

## Current goal
1. Ship the café menu <!-- priority: 2 -->

Open tasks
----------
* [ ] Call the printer
  - ask about paper
* Pay the invoice

## Whatever
```
# not a heading

- not an item
```
"""


@settings(max_examples=300)
@given(st.lists(items, max_size=4), st.lists(texts, max_size=2))
def test_any_text_survives_a_dump_and_a_load(slots, turns):
    assert load(dump(slots, turns)) == sorted(slots, key=lambda item: list(HEADINGS).index(item.kind))


@pytest.mark.parametrize("saved", [BY_HAND, "\ufeff" + BY_HAND.replace("\n", " \r\n"), BY_HAND.replace("\n", "\r")])
def test_file_written_by_hand_is_read(saved):
    assert load(saved) == [
        SlotDraft("note", "Loose remark\non two lines"),
        SlotDraft("goal", "Ship the café menu", 2),
        SlotDraft("task", "[ ] Call the printer\n- ask about paper"),
        SlotDraft("task", "Pay the invoice"),
        SlotDraft("note", "```\n# not a heading\n\n- not an item\n```"),
    ]


def test_dump_loads_into_another_session_once(bud):
    ok(bud.post("/working-memory", content="Ship it\n\n  soon ", kind="goal", session="s", expires_at="2999-01-01"))
    bud.remember("Hello there", session="s", speaker="Warden")
    text = ok(bud.get("/working-memory/dump", session="s"))["markdown"]
    assert "- Warden: Hello there" in text
    for _ in range(2):
        ok(bud.post("/working-memory/load", markdown=text, session="t"))
    [slot] = ok(bud.get("/working-memory", session="t"))["slots"]
    assert (slot["kind"], slot["content"], slot["expires_at"]) == ("goal", "Ship it\n\n  soon ", "2999-01-01T00:00:00Z")


def test_load_reports_what_found_no_room_or_has_expired(bud):
    ok(bud.post("/working-memory", content="replaced", priority=2))
    text = "".join(f"- note {number}\n" for number in range(21)) + "- past <!-- expires: 2001-01-01 -->"
    answer = ok(bud.post("/working-memory/load", markdown=text, replace=True))
    assert (len(answer["slots"]), [slot["content"] for slot in answer["evicted"]]) == (20, ["note 0"])
    assert answer["expired"] == 1


@pytest.mark.parametrize(
    "entry", ["a <!-- priority: 9 -->", "a <!-- expires: soon -->", "x" * 4_001], ids=["priority", "time", "size"]
)
def test_bad_entry_is_named_by_line_and_nothing_changes(bud, entry):
    ok(bud.post("/working-memory", content="kept"))
    error = refusal(bud.post("/working-memory/load", markdown=f"- fine\n- {entry}", replace=True))
    assert "Line 2" in error["message"]
    assert [slot["content"] for slot in ok(bud.get("/working-memory"))["slots"]] == ["kept"]
