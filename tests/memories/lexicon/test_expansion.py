from dataclasses import replace
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from memories.recall.signals import SIGNALS
from tests.callers import ok
from tests.memories.lexicon.notes import COMPILER, TEACHING, UNRELATED, expansions

LINK = ("weekend project", "compiler")


@pytest.mark.parametrize("query", ["weekend project", "How is my weekend project going?", "the weekend project"])
def test_nickname_finds_the_note_that_only_names_the_thing(bud, query, monkeypatch):
    bud.remember_all([*TEACHING, COMPILER, *UNRELATED])

    results = bud.recall(query, explain=True, reinforce=False)

    assert {each["content"] for each in results[:3]} == set(TEACHING)
    # Fourth or fifth: how close the model puts one unrelated note depends on the processor that it was exported for.
    assert [each["content"] for each in results[:5] if each["explain"]["signals"]["lexicon"]["part"]] == [COMPILER]
    assert LINK in expansions(bud, query)
    monkeypatch.setitem(SIGNALS, "lexicon", replace(SIGNALS["lexicon"], weight=0))
    assert COMPILER not in bud.recalled(query)[:5]


def test_four_notes_are_enough_and_one_is_not(bud):
    bud.remember_all([TEACHING[0], COMPILER])
    assert expansions(bud, "weekend project") == set()
    bud.remember_all(TEACHING[1:])
    assert {LINK, ("weekend project", "Rust")} <= expansions(bud, "weekend project")
    assert ("compiler", "weekend project") in expansions(bud, "compiler")


def test_word_that_is_everywhere_is_no_partner(bud):
    bud.remember_all([f"Journal: {text}" for text in [*TEACHING, *UNRELATED]])
    assert {related for _, related in expansions(bud, "weekend project")} == {"compiler", "Rust"}


def test_words_that_are_not_side_by_side_are_no_phrase(bud):
    bud.remember_all(["Last weekend. Project budgets doubled", "Project budgets were cut over the weekend"])
    assert "weekend project" not in {term.lower() for term, _ in expansions(bud, "weekend project")}


def test_link_stays_in_its_scope(bud, mae, outsider):
    bud.remember_all(TEACHING)
    bud.remember(COMPILER, scope="shared")

    lifted = {each["content"]: each["explain"]["signals"] for each in bud.recall("weekend project", explain=True)}

    assert LINK in expansions(bud, "weekend project")
    assert lifted[COMPILER]["lexicon"]["value"] == 0
    assert expansions(mae, "weekend project") == expansions(outsider, "weekend project") == set()


def test_filters_hold_for_what_expansion_finds(bud):
    bud.remember_all([*TEACHING, COMPILER, {"content": "The compiler got a manual.", "tags": ["docs"]}])
    assert bud.recalled("weekend project", tags=["docs"]) == ["The compiler got a manual."]


def test_link_fades_unless_it_is_used(bud, mae):
    for caller in (bud, mae):
        caller.remember_all([*TEACHING, COMPILER])
    start = timezone.now()
    with time_machine.travel(start + timedelta(days=200)):
        mae.recall("weekend project")
    with time_machine.travel(start + timedelta(days=400)):
        assert expansions(bud, "weekend project") == set()
        assert LINK in expansions(mae, "weekend project")


def test_added_link_finds_by_a_word_that_no_memory_holds(bud):
    bud.remember_all([COMPILER, *UNRELATED])
    assert bud.recalled("Zorvex")[:1] != [COMPILER]
    ok(bud.post("/lexicon", term="compiler", related="Zorvex"))

    assert bud.recalled("zorvex")[0] == COMPILER
    assert expansions(bud, "zorvex") == {("Zorvex", "compiler")}
    assert expansions(bud, "zorvex", mode="keywords") == set()
    assert bud.recalled("Byzantine naval tactics") == []
