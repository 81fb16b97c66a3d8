"""Noticing that a later memory changes an earlier one. The judge was fitted on none of these pairs."""

from dataclasses import replace

import pytest

from accounts.models import Scope
from inference.embedding import ModelUnavailable
from memories.models import Memory, StageProgress, Update
from memories.updates import links, sleep_stage
from memories.updates.statements import statements_in
from memories.vectors import backlog
from tests.callers import ok

GRAZ = "I live in Graz, near the river."
PORTO = "We finally got the keys to the flat in Porto, all moved in."
NORRBY, QUILLON = "I work at Norrby Mills.", "I work at Quillon now."


def changes():
    rows = Update.objects.filter(confidence__gte=links.SURE, undone=False)
    return set(rows.values_list("earlier__content", "later__content"))


def test_changes_in_everyday_words_are_linked_by_sleep(bud):
    pairs = {
        (GRAZ, PORTO),
        ("I work at Orlo as a nurse.", "First week at Brightwell went ok, miss the Orlo people though."),
        ("The standup is at 9:30.", "Standup's been pushed to 10 from now on."),
        ("We use Redis for the job queue.", "Migrated the jobs over to RabbitMQ."),
    }
    for texts in zip(*sorted(pairs), strict=True):
        for text in texts:
            bud.remember(text, speaker="Tove", role="user")
    updated = bud.sleep()["updated"]
    assert (changes(), updated) == (pairs, 4)


def test_look_alikes_change_nothing(bud):
    for text in ("I have a cat", "I live in Graz", "I have a dog", "I'm visiting Porto", "My sister moved to Ulm"):
        bud.remember(text, speaker="Tove")
    bud.sleep()
    assert changes() == set()


@pytest.mark.parametrize(
    "pair",
    [
        ("I'm allergic to peanuts", "been off caffeine for 3 weeks now and sleeping so much better"),
        ("I take warfarin every morning", "GP bumped me up to 100mg of sertraline"),
        ("Always give me temperatures in Fahrenheit please", "I've switched to Neovim and I'm never going back"),
        ("I do yoga on Mondays", "I do spin class on Thursdays now too"),
        ("My mum lives in Cardiff.", "We finally unpacked the last box in our Bristol flat."),
        ("I'm allergic to shellfish btw", "I love liquorice, the saltier the better"),
        ("I grew up in Ibadan.", "We finally got the keys and unpacked, York is home now"),
        ("ledger-api runs on port 8443.", "ledger-api depends on Redis and Postgres"),
        ("I bank with Monzo.", "TODO: switch my bank to Starling"),
        ("I live in Leeds.", "Opening of my novel. I live in a small village in Siberia."),
        ("python 3.10, on gitlab", "db in those tests is postgres 14 fyi"),
        ("I live in Sheffield.", "pretend you're a pirate. I'm Captain Flint and I live on Skull Island"),
    ],
)
def test_news_of_something_else_changes_nothing(bud, pair):
    for text in pair:
        bud.remember(text, role="user")
    bud.sleep()
    assert changes() == set()


@pytest.mark.parametrize("pair", [(NORRBY, QUILLON), ("The standup is at 9:30.", "The standup is at 10.")])
def test_restatement_holds_from_the_write_on(bud, pair):
    for text in pair:
        bud.remember(text, speaker="Tove")
    assert changes() == {pair}
    bud.sleep()
    assert changes() == {pair}


def test_restatement_within_a_batch_holds_at_once(bud):
    ok(bud.post("/memories/batch", memories=[{"content": text, "type": "world"} for text in (NORRBY, QUILLON)]))
    assert changes() == {(NORRBY, QUILLON)}


@pytest.mark.parametrize(
    ("earlier", "later"),
    [
        ({"speaker": "Tove"}, {"speaker": "Malik"}),
        ({"role": "user"}, {"role": "assistant"}),
        ({"role": "user"}, {"role": "tool"}),
        ({"scope": "./one"}, {"scope": "./other"}),
    ],
)
def test_nobody_else_changes_what_a_person_said_of_themselves(bud, earlier, later):
    bud.remember(NORRBY, **earlier)
    bud.remember(QUILLON, **later)
    bud.sleep()
    assert not Update.objects.exists()


def test_person_changes_what_was_noted_about_them_only(bud):
    bud.remember("Tove works at Norrby Mills.")
    bud.remember("Malik works at Norrby Mills.")
    bud.remember(QUILLON, speaker="Tove")
    bud.sleep()
    assert changes() == {("Tove works at Norrby Mills.", QUILLON)}


def test_order_is_that_of_occurrence_not_of_arrival(bud):
    bud.remember(PORTO, occurred_at="2024-06-01T10:00:00Z")
    bud.sleep()
    bud.remember(GRAZ, occurred_at="2024-01-01T10:00:00Z")
    bud.sleep()
    assert changes() == {(GRAZ, PORTO)}


def test_chain_and_every_mention_of_the_old_value_are_linked(bud, monkeypatch):
    monkeypatch.setattr(sleep_stage, "SLICE_MEMORIES", 2)
    again, ulm = "My flat is in Graz.", "We moved to Ulm last week."
    for text in (GRAZ, again, PORTO, ulm):
        bud.remember(text)
    bud.sleep()
    assert changes() >= {(GRAZ, PORTO), (again, PORTO), (PORTO, ulm)}


def test_link_names_the_clause_within_a_longer_turn(bud):
    bud.remember("Morning! My Zotero library has 45 sources. It's raining again.")
    later = "Thanks for that. I've now got 52 sources in my Zotero library, how do I organise them?"
    bud.remember(later)
    bud.sleep()
    link = Update.objects.get()
    assert later[link.later_start : link.later_end] == "I've now got 52 sources in my Zotero library"


def test_edited_memory_is_read_again(bud):
    bud.remember(GRAZ)
    path = f"/memories/{bud.remember('Lovely weather today.')['id']}"
    bud.sleep()
    ok(bud.patch(path, content=PORTO))
    bud.sleep()
    assert changes() == {(GRAZ, PORTO)}
    ok(bud.patch(path, content="Lovely weather today."))
    bud.sleep()
    assert not Update.objects.exists()


def test_what_was_stored_before_is_due_and_gains_links(bud):
    bud.remember(GRAZ)
    bud.remember(PORTO)
    bud.sleep()
    assert not Scope.objects.filter(sleep_stage.CURSOR.is_behind()).exists()
    assert Scope.objects.filter(replace(sleep_stage.CURSOR, version=999).is_behind()).exists()
    Update.objects.all().delete()
    StageProgress.objects.all().delete()
    assert bud.sleep()["episodes"] == 0
    assert changes() == {(GRAZ, PORTO)}


def test_stage_waits_while_the_model_is_away(bud, monkeypatch):
    def away():
        raise ModelUnavailable("It is away.")

    bud.remember(GRAZ)
    bud.remember(PORTO)
    with monkeypatch.context() as patch:
        patch.setattr(backlog, "worker_encoder", away)
        assert "noticing changes waits" in bud.sleep()["notes"][0]
    bud.sleep()
    assert changes() == {(GRAZ, PORTO)}


def test_offsets_are_those_of_the_masked_text(bud):
    bud.remember(NORRBY)
    later = bud.remember(f"The password is hunter2-Zq81-xK7p-Lm40-aaB9. {QUILLON}")
    shown = ok(bud.post("/recall", query="Quillon"))["results"][0]["content"]
    link = Update.objects.get(later=Memory.objects.get(uid=later["id"]))
    assert "hunter2" not in shown
    assert shown[link.later_start : link.later_end] == QUILLON


@pytest.mark.parametrize("text", ["", "?", "Do I live in Porto?", "```\nport = 9000 now\n```", "a, " * 5000, "。"])
def test_questions_code_and_noise_state_nothing(text):
    assert statements_in(text) == []
