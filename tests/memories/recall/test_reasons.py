"""A reason is true of the memory that it is given for."""

import pytest

from memories.recall import RecallRequest, pipeline, ranking, recall
from memories.recall.reasons import EVERY_NOTE, WORDS
from memories.recall.signals import SIGNALS

WIFI = "Our office wifi password is kept in the red binder."
MEANING = SIGNALS["meaning"].meaning


def reasons(caller, query, content):
    [found] = [each for each in caller.recall(query, explain=True) if each["content"] == content]
    signals = found["explain"]["signals"]
    assert sum(each["part"] for each in signals.values()) == pytest.approx(found["score"], abs=1e-4)
    assert all(bool(each["reason"]) == bool(each["part"]) for each in signals.values())
    return {name: each["reason"] for name, each in signals.items()}


def test_a_note_is_credited_with_no_conversation_and_no_name(bud):
    bud.remember(WIFI, priority=-1, confidence=0.5)
    given = reasons(bud, "wifi password", WIFI)
    assert (given["session"], given["reply"], given["window"]) == (MEANING, MEANING, WORDS)
    assert given["nearby"] == "Its meaning and its words, taken together"
    assert {given[name] for name in ("length", "statement", "specific")} == {EVERY_NOTE}
    assert "low" in given["priority"] and "below" in given["confidence"]


def test_with_no_vector_nothing_is_credited_to_meaning(bud, monkeypatch):
    bud.remember(WIFI)
    monkeypatch.setattr(pipeline, "_encoder", lambda request: None)
    given = reasons(bud, "wifi password", WIFI)
    assert {given[name] for name in ("meaning", "window", "nearby", "reply", "session")} == {WORDS}


def test_a_turn_is_credited_with_its_neighbours_only_where_they_earned_the_part(bud):
    question, answer = "Where is the wifi password?", "In the red binder."
    bud.remember_all([{"content": question, "speaker": "Ines"}, {"content": answer, "speaker": "Tom"}], session="chat")
    asked, told = (reasons(bud, "wifi password", turn) for turn in (question, answer))
    assert asked["window"] == WORDS and "its words" in asked["session"] and "its words" in asked["reply"]
    assert told["window"].startswith("The turns around it") and told["session"].startswith("Another turn")
    assert told["reply"].startswith("It follows a question")


def test_reading_a_signals_value_works_out_no_reason(bud, monkeypatch):
    bud.remember(WIFI)
    monkeypatch.setattr(ranking, "reason_for", lambda *case: pytest.fail("Nobody asked"))
    [hit] = recall(bud.actor, RecallRequest("wifi password", no_filler=True)).hits
    assert sum(each.part for each in hit.signals.values()) == pytest.approx(hit.score, abs=1e-4)
