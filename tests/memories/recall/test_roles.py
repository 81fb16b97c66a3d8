"""Chats between a user and an assistant."""

import pytest

from memories.recall import roles
from tests.memories.recall.notes import HOUSEHOLD

ROLE_SIGNALS = ("second_hand", "advice", "answered", "lasting")
CHORES = [turn for note in HOUSEHOLD[:8] for turn in (note, "Thanks, I have made a note of that.")]


def chat(caller, *turns, session="s", **fields):
    """The user speaks first, and then each in turn."""
    said = [{"content": text, "role": ("user", "assistant")[place % 2]} for place, text in enumerate(turns)]
    caller.remember_all(said, session=session, **fields)


def signals(caller, query):
    results = caller.recall(query, explain=True, reinforce=False, n=50)
    return {
        each["content"]: {name: part["value"] for name, part in each["explain"]["signals"].items()} for each in results
    }


def test_users_words_beat_many_answers_on_the_same_subject(bud):
    told = "I can spend 900 euros on the bike, what should I look at?"
    chat(bud, told, "Look at the frame first.")
    essay = f"Set a budget before you buy bike number {{}}. {'. '.join(HOUSEHOLD[:18])}."
    chat(bud, *(turn for number in range(32) for turn in (f"Go on, part {number}", essay.format(number))), session="t")

    assert told in bud.recalled("What is my budget for the bike?", n=3)


@pytest.mark.parametrize(
    ("query", "wanted"),
    [
        ("Which hotel did you book?", "Avenida"),
        ("What did you recommend for my knee?", "ice"),
        ("What is the confirmation code?", "Avenida"),
    ],
)
def test_answer_comes_first_when_it_is_asked_for_or_the_only_source(bud, query, wanted):
    chat(bud, *CHORES, session="chores")
    chat(bud, "Please book a hotel in Lisbon", "I booked the Hotel Avenida. The confirmation code is K7Q2.")
    chat(bud, "My knee hurts after running", "Rest the knee for a week, and put ice on it.", session="t")

    assert wanted in bud.recalled(query)[0]


def test_users_statement_beats_the_assistants_echo(bud):
    chat(bud, *CHORES, "My daughter is called Noor, can you suggest a gift?", "Your daughter Noor might like a kite.")

    assert bud.recalled("What is my daughter called?")[0].startswith("My daughter")


def test_answer_vouches_for_the_turn_before_it(bud):
    chat(bud, *CHORES, "It is a Brompton", "That is a fine folding bicycle.")

    assert "It is a Brompton" in bud.recalled("Which bicycle do I ride?", n=2)


def test_standing_instruction_is_found_with_no_shared_word(bud):
    instruction = "stop giving me cups and ounces, I cook in grams"
    chat(bud, *CHORES, session="chores")
    chat(bud, instruction, "Understood.")
    chat(bud, "The banana bread came out well", "I am glad to hear it.", session="t")

    assert instruction in bud.recalled("A recipe for banana pancakes", n=3)


def test_note_does_not_lose_for_having_no_role(bud):
    chat(bud, *CHORES, "I parked by the gate today, is that allowed?", "Parking by the gate is fine.")
    bud.remember("The gate code is 4471")

    assert bud.recalled("gate code")[0] == "The gate code is 4471"


@pytest.mark.parametrize("days", [("Tuesday", "Thursday"), ("Thursday", "Tuesday")])
def test_later_of_two_statements_comes_first(bud, days):
    for month, day in enumerate(days, 1):
        chat(bud, f"I have yoga on {day}", "Noted.", session=day, occurred_at=f"2024-0{month}-01")

    found = signals(bud, "When do I have yoga?")

    assert next(iter(found)) == f"I have yoga on {days[1]}"


def test_signals_for_roles_are_zero_without_roles(bud):
    bud.remember_all(["I prefer tea", "I always drink tea at four"], speaker="Ines", session="s")
    bud.remember("Omar prefers green tea")

    found = signals(bud, "What did you say about tea?")

    assert len(found) == 3 and not any(values[name] for values in found.values() for name in ROLE_SIGNALS)


def test_filter_for_answers_still_gets_its_results(bud):
    bud.remember_all([{"content": note, "role": "assistant", "speaker": "bot"} for note in HOUSEHOLD])
    bud.remember("When was the boiler serviced?", role="user")

    assert len(bud.recall("boiler", speaker="bot", n=20)) == 20


@pytest.mark.parametrize(
    ("query", "asks"),
    [
        ("what did you recommend", True),
        ("the wine you suggested last week", True),
        ("You’ve already told me the dose", True),
        ("What was your second suggestion?", True),
        ("What did the assistant say about tax?", True),
        ("what was I quoted for the roof", True),
        ("Can you recommend a wine?", False),
        ("Could you put it in a table?", False),
        ("What do you know about me?", False),
        ("What did I tell you about the roof?", False),
    ],
)
def test_asking_for_old_advice_is_not_asking_for_new(query, asks):
    assert roles.asks_for_answer(query) == asks


@pytest.mark.parametrize(
    ("text", "lasts"),
    [
        ("stop sending me walls of text", True),
        ("From now on, prices in euros", True),
        ("ok but please don't use emoji", True),
        ("I'd much rather take the train", True),
        ("I'm allergic to sesame", True),
        ("When I ask for code, leave out the comments", True),
        ("I never received the parcel", False),
        ("They had a failed upload and never wrote to support", False),
        ("Never put a table in an answer", True),
        ("Never exceed the budget", True),
        ("The bus does not stop here", False),
        ("I'd like a refund", False),
        ("never mind that", False),
    ],
)
def test_lasting_wishes_are_told_from_passing_ones(text, lasts):
    assert roles.is_lasting(text) == lasts


@pytest.mark.parametrize(
    ("text", "tells"), [("I moved to Porto, any tips?", True), ("Should I move?", False), ("Where is my order?", False)]
)
def test_statement_before_a_question_is_no_mere_question(text, tells):
    assert roles.tells_something(text) == tells
