"""The signals that come from who said a thing, when, and after what."""

import pytest

from memories.recall.conversations import concerning, named_speakers
from memories.vectors import current_encoder
from tests.callers import ok
from tests.memories.recall.notes import HOUSEHOLD


def chat(caller, session, *turns, **fields):
    caller.remember_all([{"speaker": who, "content": said} for who, said in turns], session=session, **fields)


def test_answer_is_found_by_the_question_before_it(bud):
    chat(bud, "chores", *(("Ines", note) for note in HOUSEHOLD))
    chat(bud, "s", ("Omar", "Where did you go on your honeymoon?"), ("Ines", "Tbilisi, and it poured all week."))
    assert "Tbilisi, and it poured all week." in bud.recalled("Where was Ines's honeymoon?", n=2)


def test_context_does_not_cross_scopes_that_share_a_session_name(bud):
    chat(bud, "s", ("Omar", "What is the gate code?"), scope="./a")
    chat(bud, "s", ("Ines", "It is 4471."), scope="./b")
    assert bud.recalled("gate code", scopes=["./a"]) == ["What is the gate code?"]


def test_neighbour_that_fails_a_filter_is_context_but_no_result(bud):
    chat(bud, "s", ("Omar", "What is the gate code?"), ("Ines", "It is 4471."))
    assert bud.recalled("gate code", speaker="Ines") == ["It is 4471."]


def test_named_speaker_is_lifted_and_the_other_still_found(bud):
    chat(bud, "a", ("Ines", "My favourite colour is green"))
    chat(bud, "b", ("Omar", "My favourite colour is red"))
    for name, other in (("Ines", "Omar"), ("Omar", "Ines")):
        assert [each["speaker"] for each in bud.recall(f"What is {name}'s favourite colour?")] == [name, other]


@pytest.mark.parametrize(
    ("query", "named"),
    [
        ("what does zoe like", {"Zoë Lund": 1}),
        ("Did Zoë Lund call?", {"Zoë Lund": 1, "Melanie Lund": 0.5}),
        ("What does Mel paint?", {"Melanie Lund": 1}),
        ("Will it rain?", {}),
        ("What did Will say?", {"Will": 1}),
        ("李明喜欢什么", {"李明": 1}),
    ],
)
def test_names_are_recognised(query, named):
    assert named_speakers(query, ["Zoë Lund", "Melanie Lund", "Will", "李明", "?"]) == named


@pytest.mark.parametrize(
    ("when", "day"),
    [
        ("on 8 May 2023", "2023-05-08"),
        ("in January", "2023-01-10"),
        ("last week", "2023-09-06"),
        ("2022-11-02", "2022-11-02"),
    ],
)
def test_named_date_lifts_and_does_not_filter(bud, when, day):
    days = ["2022-11-02", "2023-01-10", "2023-05-08", "2023-09-06"]
    bud.remember_all({"content": "Replaced the pump seal", "occurred_at": each} for each in days)
    results = bud.recall(f"What was replaced {when}?", now="2023-09-13")
    assert results[0]["occurred_at"].startswith(day) and len(results) == len(days)


def test_question_about_days_alone_finds_those_days(bud):
    bud.remember_all(HOUSEHOLD[1:], occurred_at="2023-01-01")
    bud.remember(HOUSEHOLD[0], occurred_at="2023-09-12T10:00")
    bud.remember("What a day! I ran a marathon yesterday", occurred_at="2023-05-01")
    for query in ("What happened yesterday?", "2023-09-12", "What did we talk about on 12 September?"):
        assert bud.recalled(query, now="2023-09-13")[0] == HOUSEHOLD[0]
    assert bud.recalled("What happened in March 2019?") == []


@pytest.mark.parametrize("query", ["what uses port 2019", "the lake formed 40000 years ago"])
def test_numbers_are_not_dates(bud, query):
    bud.remember(query)
    answer = ok(bud.post("/recall", query=query, explain=True))
    assert answer["explain"]["periods"] == [] and len(answer["results"]) == 1


@pytest.mark.parametrize("now", ["0002-01-01", "9998-12-31"])
def test_dates_at_the_ends_of_the_calendar_do_no_harm(bud, now):
    bud.remember("pump")
    for query in ("pump last year", "pump next year", "pump before 2020", "pump on 31 December 9999"):
        assert bud.recalled(query, now=now) == ["pump"]


def test_answer_is_found_at_the_end_of_a_burst_after_the_question(bud):
    chat(bud, "chores", *(("Ines", note) for note in HOUSEHOLD))
    asked = [("Omar", "where did you go on your honeymoon?"), ("Omar", "just curious")]
    chat(bud, "s", *asked, ("Ines", "haha"), ("Ines", "oh man"), ("Ines", "tbilisi, and it poured all week"))
    assert "tbilisi, and it poured all week" in bud.recalled("Where was Ines's honeymoon?", n=2)


def test_yesterday_in_a_memory_means_the_day_before_it_was_said(bud):
    said = "Yesterday we replaced the pump seal"
    told = bud.remember(said, occurred_at="2023-05-09T10:00")
    bud.remember(said, occurred_at="2023-05-08T10:00")

    def best(day):
        [first, _] = bud.recall(f"Which seal on {day} May 2023?", explain=True, reinforce=False)
        return first["id"], first["explain"]["signals"]["speaks_of"]["value"]

    assert best(8) == (told["id"], 1)
    ok(bud.patch(f"/memories/{told['id']}", occurred_at="2023-05-05T10:00"))
    assert best(4) == (told["id"], 1)


def test_typo_is_read_as_the_word_that_memories_hold_and_real_words_are_left(bud):
    bud.remember_all([*HOUSEHOLD, "The restaurant closes on Mondays.", "Both lobbies were painted.", "Ticket ABCDE-1"])

    def asked(query):
        return ok(bud.post("/recall", query=query, explain=True))

    answer = asked("restuarant")
    assert answer["explain"]["corrections"] == {"restuarant": "restaurant"}
    assert answer["results"][0]["content"] == "The restaurant closes on Mondays."
    assert asked("pointed ABCDF-1")["explain"]["corrections"] == {}


@pytest.mark.parametrize(
    ("query", "embedded"),
    [
        ("Where does Ines's dog sleep?", "Where does your dog sleep?"),
        ("What do Ines and Omar cook?", "What do you cook?"),
        ("what does ines cook", "what does you cook"),
        ("Ines", "Ines"),
        ("When are support hours?", "When are support hours?"),
        ("What does Zed cook?", "What does Zed cook?"),
    ],
)
def test_query_is_put_to_a_regular_speaker_but_other_words_stay(bud, monkeypatch, query, embedded):
    chat(bud, "s", ("Ines", "Zed cooks soup"), ("Omar", "Zed has a dog"), ("support", "We open at nine"))
    embedder, seen = current_encoder().embedder, []
    embed = embedder.embed_queries
    monkeypatch.setattr(embedder, "embed_queries", lambda texts: seen.extend(texts) or embed(texts))
    bud.recall(query)
    assert seen == [embedded]


def test_unknown_name_is_not_taken_for_a_similar_one(bud):
    bud.remember("Mikael owns the billing service.")

    assert ok(bud.post("/recall", query="What does Mikaela own?", explain=True))["explain"]["corrections"] == {}


@pytest.mark.parametrize(
    ("query", "answer"),
    [
        ("What is Marta's favourite band?", "Marta's favourite band is Radiohead"),
        ("What is Priya's favourite band?", "Priya's favourite band is Abba"),
        ("What is Omar's favourite band?", "my favourite band is Blur"),
    ],
)
def test_what_is_told_of_a_speaker_beats_what_they_tell_of_another(bud, query, answer):
    said = [
        ("Priya", "Marta's favourite band is Radiohead"),
        ("Marta", "Priya's favourite band is Abba"),
        ("Omar", "my favourite band is Blur"),
    ]
    bud.remember_all([{"speaker": who, "content": text, "session": who} for who, text in said])

    assert bud.recalled(query)[0] == answer


@pytest.mark.parametrize(
    ("text", "value"),
    [("Zoë's dog is ill", 1), ("I think zoe moved", 1), ("Thanks, Zoë!", 0), ("hey zoe is that yours", 0)],
)
def test_speaking_to_somebody_is_not_telling_of_them(text, value):
    assert concerning({"Zoë Ng": 1.0}, [("Omar", text)]) == [value]


def test_bare_punctuation_finds_only_what_holds_it(bud):
    bud.remember_all(["heyy", "yo", "guess what", "what?!"], session="chat", speaker="Ana")

    assert bud.recalled('(["') == []
    assert bud.recalled("?!")[0] == "what?!"


def test_empty_day_is_not_answered_with_the_days_after_it(bud):
    bud.remember("The fence was painted yesterday.", occurred_at="2026-12-08T12:00:00Z")

    def asked(day):
        return bud.recalled(f"What happened on {day} December?", now="2026-12-20T12:00:00Z")

    assert asked(3) == []
    assert asked(7) == asked(8) == ["The fence was painted yesterday."]
