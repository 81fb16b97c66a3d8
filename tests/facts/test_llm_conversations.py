"""An LLM reads a conversation in order, and what it finds follows every turn that it rests on."""

from datetime import timedelta

import pytest
from django.utils import timezone

from facts import consolidation
from facts.models import Assertion, UnreadByLlm
from inference.llm import client
from sleep import tasks
from tests.callers import ok
from tests.facts.test_trusting import known
from tests.llm_server import completion, endless, fault, stating

# A Wednesday.
DAY = "2025-06-11T10:00:00Z"


def chat(caller, *texts, **fields):
    """The user speaks first."""
    voices = [{"role": "user", "speaker": "Noor"}, {"role": "assistant"}]
    common = {"session": "one", "occurred_at": DAY, **fields}
    return [caller.remember(text, **voices[number % 2], **common) for number, text in enumerate(texts)]


def citing(words, entity, key, value, **more):
    return lambda asked: {
        "statements": [{"episode": asked.episode(words), "entity": entity, "key": key, "value": value, **more}]
    }


def test_it_is_sent_the_turns_before_their_dates_the_record_and_the_teams_instructions(llm, bud, team):
    chat(bud, "I live in Graz.", "Noted.")
    bud.sleep()
    team.llm_instructions = "Keep order numbers."
    team.save()
    chat(bud, "Any news?", occurred_at="2025-06-12T10:00:00Z")
    bud.sleep()
    asked = llm.requests[-1]
    assert [(each["text"], each["date"], "background" in each) for each in asked.data["episodes"]] == [
        ("I live in Graz.", "Wednesday 2025-06-11", True),
        ("Noted.", "Wednesday 2025-06-11", True),
        ("Any news?", "Thursday 2025-06-12", False),
    ]
    assert asked.data["on_record"] == [{"entity": "Noor", "key": "location", "value": "Graz"}]
    assert asked.system.endswith("Keep order numbers.")


@pytest.mark.parametrize("how", ["forget", "erase"])
def test_she_is_resolved_and_the_fact_goes_with_the_turn_that_named_her(llm, bud, how):
    llm.script(citing("She started", "Rosa", "employer", "Fjordline", since="2025-06-06"))
    named, *_ = chat(bud, "Rosa rang.", "How is she?", "She started at Fjordline last Friday.")
    bud.sleep()
    [fact] = ok(bud.get("/facts"))["results"]
    assert (fact["entity"], fact["value"], fact["valid_from"][:10]) == ("Rosa", "Fjordline", "2025-06-06")
    path = f"/memories/{named['id']}"
    bud.delete(path) if how == "forget" else bud.post(f"{path}/erase")
    assert known(bud) == set()
    assert Assertion.objects.exists() == (how == "forget")


def test_yes_takes_its_value_from_the_offer(llm, bud):
    llm.script(citing("yes, do that", "Noor", "plan", "Family Plus"))
    chat(bud, "I need more room.", "Shall I move you to Family Plus?", "yes, do that")
    bud.sleep()
    assert known(bud) == {("Noor", "plan", "Family Plus")}


def test_of_the_assistant_only_its_deeds_are_kept(llm, bud):
    llm.script(stating(("assistant", "booked", "Hotel Lumiar"), ("Noor", "location", "Porto")))
    chat(bud, "Get me a room.", "I have booked Hotel Lumiar, as you live in Porto.")
    bud.sleep()
    assert known(bud) == {("Noor", "assistant_booked", "Hotel Lumiar")}


def test_value_on_record_is_ended_and_its_source_linked(llm, bud):
    [old] = chat(bud, "I work at Orlo.")
    bud.sleep()
    llm.script(citing("last day", "Noor", "employer", "Orlo", ends=True))
    [new] = chat(bud, "Yesterday was my last day there.", session="two", occurred_at="2025-09-01")
    bud.sleep()
    assert known(bud) == set()
    assert ok(bud.get(f"/memories/{old['id']}"))["updated_by"] == new["id"]


def test_profile_takes_only_what_the_user_said(llm, bud):
    said = "Meine Tochter verträgt keine Nüsse"
    quotes = [{"episode": 1, "kind": "health", "quote": quote} for quote in (said, "Ich bin Diabetiker")]
    llm.script({"statements": [], "profile": quotes})
    chat(bud, f"{said}, was soll ich backen?")
    bud.sleep()
    assert [each["text"] for each in ok(bud.get("/profile"))["entries"]] == [said]


def test_batch_that_is_too_long_is_halved_and_nothing_is_lost(llm, bud):
    def small_model(asked):
        return completion("{", finish_reason="length") if len(asked.data["episodes"]) > 3 else {"statements": []}

    llm.script(small_model)
    chat(bud, *(f"Turn {number}." for number in range(7)))
    assert bud.sleep()["read_by_llm"] == 7


def test_llm_that_is_too_slow_is_sent_less_at_once(llm, bud, monkeypatch, time_machine):
    monkeypatch.setattr(client, "TRY_SECONDS", 0.3)
    llm.script(lambda asked: endless(pause_seconds=0.1) if len(asked.data["episodes"]) > 4 else {"statements": []})
    chat(bud, *(f"Turn {number}." for number in range(8)))
    assert bud.sleep()["read_by_llm"] == 0
    time_machine.move_to(timezone.now() + timedelta(minutes=20))
    assert bud.sleep()["read_by_llm"] == 8


def test_what_was_read_locally_while_it_was_down_gets_its_turn(llm, bud, time_machine):
    llm.script(fault(500))
    chat(bud, "I live in Graz.", "Noted.", "Fjordline pays my wages.")
    bud.sleep()
    assert (known(bud), UnreadByLlm.objects.count()) == ({("Noor", "location", "Graz")}, 3)
    llm.script(stating(("Noor", "employer", "Fjordline")))
    time_machine.move_to(timezone.now() + timedelta(minutes=20))
    tasks.sleep_when_idle()
    assert Assertion.objects.filter(origin="llm", value="Fjordline").exists()
    assert ("Noor", "location", "Graz") in known(bud) and not UnreadByLlm.objects.exists()


def test_scope_that_is_read_again_loses_what_is_no_longer_found(llm, bud):
    llm.script(citing("yes", "Noor", "plan", "Family Plus"))
    chat(bud, "Hello.", "Family Plus?", "yes")
    bud.sleep()
    llm.script({"statements": []})
    assert consolidation.read_scope_again(bud.actor, None) == 3
    bud.sleep()
    assert known(bud) == set()
