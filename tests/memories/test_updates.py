"""What follows from a link between a memory and a later one that changes it. The links here are given, not detected."""

import pytest

from language.past import asks_about_past
from memories.models import Memory, Update
from memories.updates import links
from tests.callers import ok, refusal
from tests.erase.residue import erase, erase_scope, states
from tests.transfer.exported import export, records, restore

GRAZ, PORTO, OSLO = (
    "I live in Graz, near the river.",
    "Got the keys in Porto, all unpacked.",
    "Oslo it is, as of today.",
)
CHATTER = ["The living room needs paint.", "My sister lives for jazz.", "The river froze.", "We saw a live show."]


@pytest.fixture(autouse=True)
def undetected(monkeypatch):
    monkeypatch.setattr("memories.updates.restatements.link", lambda memories: None)


def row(memory):
    return Memory.objects.get(uid=memory["id"])


def link(earlier, later, confidence=0.9, sentence=None):
    sentence = sentence or earlier["content"]
    start = earlier["content"].index(sentence)
    spans = (start, start + len(sentence)), (0, len(later["content"]))
    links.record([links.Found(row(earlier), row(later), confidence, *spans)])


def updated_by(caller, memory):
    return caller.memory(memory)["updated_by"]


@pytest.fixture
def moved(bud):
    bud.remember_all(CHATTER)
    graz = bud.remember(GRAZ, occurred_at="2023-01-10", tags=["home"])
    porto = bud.remember(PORTO, occurred_at="2024-06-10")
    link(graz, porto)
    return graz, porto


def test_the_successor_comes_along_just_above_with_scores_that_add_up(bud, moved):
    _, porto = moved
    results = ok(bud.post("/recall", query="Where do I live?", n=2, explain=True))["results"]
    assert [(each["content"], each["updated_by"]) for each in results] == [(PORTO, None), (GRAZ, porto["id"])]
    assert results[0]["score"] > results[1]["score"]
    parts = [signal["part"] for signal in results[0]["explain"]["signals"].values()]
    assert sum(parts) == pytest.approx(results[0]["score"], abs=1e-4)
    assert ok(bud.post("/search", query="Where do I live?"))["memories"][0]["id"] == porto["id"]
    assert bud.recalled("Where do I live?", tags=["home"]) == [GRAZ]
    assert bud.recalled("Where do I live?", n=1, now="2024-01-01") == [GRAZ]


def test_the_question_picks_its_place_in_a_chain(bud, moved):
    link(moved[1], bud.remember(OSLO, occurred_at="2025-09-01"))
    wanted = {
        "Where do I live?": OSLO,
        "Do I still live in Graz?": OSLO,
        "Where did I live before?": PORTO,
        "Where did I live before Porto?": GRAZ,
        "Where did I originally live?": GRAZ,
        "Where did I live in 2023?": GRAZ,
        "Where did I live in February 2025?": PORTO,
        "When did I live in Graz?": GRAZ,
    }
    assert {query: bud.recalled(query, n=1, reinforce=False)[0] for query in wanted} == wanted


def test_a_question_about_another_sentence_leaves_the_order(bud):
    turn = bud.remember(f"My cat is called Miso and she hates the vet. {GRAZ}", occurred_at="2023-01-10")
    link(turn, bud.remember(PORTO), sentence=GRAZ)
    assert bud.recalled("What is my cat called?", n=1) == [turn["content"]]
    assert bud.recalled("Where do I live?", n=1) == [PORTO]


def test_of_two_successors_the_clearly_surer_comes_first(bud, moved):
    graz, porto = moved
    link(graz, bud.remember("First week at Brightwell went ok."), 0.55)
    assert (updated_by(bud, graz), bud.recalled("Where do I live?", n=1)) == (porto["id"], [PORTO])


def test_an_unsure_link_changes_nothing_until_it_is_confirmed(bud, moved):
    graz, porto = moved
    link(graz, porto, 0.3)
    assert (updated_by(bud, graz), bud.recalled("Where do I live?", n=1)) == (None, [GRAZ])
    assert [each.is_sure for each in links.successors([row(graz).pk])[row(graz).pk]] == [False]
    assert ok(bud.post(f"/memories/{graz['id']}/mark-updated", by=porto["id"][:8]))["updated_by"] == porto["id"]
    link(graz, porto, 0.3)
    assert updated_by(bud, graz) == porto["id"]


def test_an_undone_link_is_not_found_again(bud, moved):
    graz, porto = moved
    assert ok(bud.post(f"/memories/{graz['id']}/undo-update"))["updated_by"] is None
    link(graz, porto)
    assert bud.recalled("Where do I live?", n=1) == [GRAZ]
    refusal(bud.post(f"/memories/{porto['id']}/undo-update", by=graz["id"]), 409)


def test_only_a_later_memory_of_the_scope_can_be_linked_and_only_by_a_writer(bud, mae, moved):
    graz, porto = moved
    elsewhere = bud.remember(OSLO, scope="shared")
    for other in (porto, graz, elsewhere):
        refusal(bud.post(f"/memories/{porto['id']}/mark-updated", by=other["id"]))
    link(porto, elsewhere)
    assert Update.objects.count() == 1
    refusal(mae.post(f"/memories/{graz['id']}/undo-update"), 404)
    mae.grant("agent:bud")
    refusal(mae.post(f"/memories/{graz['id']}/undo-update"), 403)


def test_a_link_follows_forgetting_moves_and_edits(bud, moved):
    graz, porto = moved
    bud.delete(f"/memories/{porto['id']}")
    assert updated_by(bud, graz) is None
    ok(bud.post(f"/memories/{porto['id']}/restore"))
    ok(bud.patch(f"/memories/{graz['id']}", title="Home"))
    assert updated_by(bud, graz) == porto["id"]
    ok(bud.post(f"/memories/{graz['id']}/move", scope="shared"))
    assert updated_by(bud, graz) is None
    ok(bud.post(f"/memories/{porto['id']}/move", scope="shared"))
    assert (updated_by(bud, graz), Update.objects.get().scope.name) == (porto["id"], "shared")
    ok(bud.patch(f"/memories/{porto['id']}", content="Lost my keys."))
    assert updated_by(bud, graz) is None


def test_a_link_is_erased_with_a_memory_or_a_scope(bud, moved):
    erase(bud, moved[1])
    assert not Update.objects.exists()
    link(bud.remember(GRAZ, scope="./c1"), bud.remember(PORTO, scope="./c1"))
    erase_scope(bud, "./c1")
    assert not Update.objects.exists()


def test_pruning_spares_the_successor_of_what_stays(bud):
    old = bud.remember("The blue van does the rounds.", occurred_at="2020-01-01", priority=2)
    new = bud.remember("Swapped it for a bike.", occurred_at="2020-06-01", priority=-1, importance=1)
    other = bud.remember("It rained.", occurred_at="2020-06-01", priority=-1, importance=1)
    link(old, new)
    ok(bud.post("/maintenance/prune", dry_run=False))
    assert [bud.memory(each)["state"] == "forgotten" for each in (new, other)] == [False, True]


def test_links_and_their_undoing_survive_export_and_restore(bud, outsider, moved):
    graz, porto = moved
    link(porto, bud.remember(OSLO))
    ok(bud.post(f"/memories/{porto['id']}/undo-update"))
    data = export(bud)
    assert restore(outsider, data)["problems"] == restore(outsider, data)["problems"] == []
    assert records(export(outsider), "update") == records(data, "update")
    assert (updated_by(outsider, graz), updated_by(outsider, porto)) == (porto["id"], None)


@pytest.fixture
def conflict(bud):
    """Returns the memory that agrees with the set value, the one that contradicts it, and that one's statement."""
    ok(bud.post("/facts", entity="Mae", key="editor", value="Helix", valid_from="2024-01-01"))
    helix = bud.remember("Helix, always.", occurred_at="2024-02-01")
    emacs = bud.remember("Mae's editor is Emacs.", occurred_at="2024-03-01")
    states(helix, "Mae", "editor", "Helix")
    return helix, emacs, states(emacs, "Mae", "editor", "Emacs")[0]


def test_a_rejected_statement_is_marked_and_ranks_below_the_choice_until_it_is_edited(bud, conflict):
    helix, emacs, statement = conflict
    link(helix, emacs)
    assert bud.post(f"/facts/review/{statement.uid}/reject").status_code == 204
    results = ok(bud.post("/recall", query="What is Mae's editor?"))["results"]
    shown = [(each["id"], each["rejected"], each["updated_by"]) for each in results]
    assert shown == [(helix["id"], False, None), (emacs["id"], True, None)]
    assert not ok(bud.patch(f"/memories/{emacs['id']}", content="Mae's editor was never Emacs."))["rejected"]


def test_an_accepted_statement_ranks_above_what_it_replaced(bud, conflict):
    helix, emacs, statement = conflict
    assert bud.post(f"/facts/review/{statement.uid}/accept").status_code == 204
    results = ok(bud.post("/recall", query="Is it always Helix?"))["results"]
    assert [(each["id"], each["rejected"]) for each in results] == [(emacs["id"], False), (helix["id"], False)]


def test_questions_about_the_past_are_told_from_those_about_now():
    past = """Where did I live before?|Where did I use to work?|What car did I used to drive|What's my old address?
        previous employer|What was the standup time originally?|Who was my manager before Ana?|What did we migrate from?
        Which queue did we use at first?|What was my first job?|Who led the team until March?|Tove's former team
        What time was the standup before it moved?|Where was my last job?|What did we use before the current one?"""
    present = """What did we pick for the queue?|Where do I live?|How old is my cat?|What is used to deploy?
        What should I do before the standup?|I used to live in Graz. Where do I live now?|When is the first meeting?
        What address did I give you before?|What did we decide in our previous chat?|What changed in the past week?
        What did we use to fix the build?|What is the last train?|What did I tell you earlier about my diet?"""
    asked = [[each.strip() for each in text.replace("\n", "|").split("|")] for text in (past, present)]
    assert [each for each in asked[0] if not asks_about_past(each)] == []
    assert [each for each in asked[1] if asks_about_past(each)] == []
