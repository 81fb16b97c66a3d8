from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from accounts.models import Scope
from memories.lexicon import forget_traces
from memories.models import Association, Memory
from tests.callers import ok, refusal
from tests.memories.lexicon.notes import COMPILER, TEACHING, expansions, links, sleep

LINK = ("weekend project", "compiler")
PAIR = frozenset(LINK)


@pytest.fixture
def taught(bud):
    notes = bud.remember_all([*TEACHING, COMPILER])
    sleep(bud)
    return notes[:3]


def test_sleep_lists_links_as_typed_and_reads_each_memory_once(bud):
    bud.remember_all([*TEACHING, COMPILER])
    assert sleep(bud, dry_run=True)["lexicon_read"] == 4
    assert links(bud) == {}
    assert sleep(bud)["lexicon_read"] == 4
    link = links(bud, term="Weekend Projects")[PAIR]
    assert (link["kind"], link["support"], link["scope"]) == ("learned", 3, "agent:bud")
    assert sleep(bud)["lexicon_read"] == 0

    bud.remember("The weekend project needs a faster compiler.")
    assert sleep(bud)["lexicon_read"] == 1
    assert (links(bud)[PAIR]["id"], links(bud)[PAIR]["support"]) == (link["id"], 4)


def test_list_pages_through_every_link(bud, taught):
    page, ids = {"next": "/lexicon?limit=1"}, []
    while page["next"]:
        page = ok(bud.get(page["next"]))
        ids += [link["id"] for link in page["results"]]
    assert ids == [link["id"] for link in links(bud).values()]
    assert len(ids) > 1


@pytest.mark.parametrize(
    "change",
    [
        lambda bud, id: bud.delete(f"/memories/{id}"),
        lambda bud, id: bud.patch(f"/memories/{id}", content=id),
        lambda bud, id: bud.post(f"/memories/{id}/supersede", content=id),
        lambda bud, id: bud.post(f"/memories/{id}/move", scope="shared"),
    ],
    ids=["forget", "edit", "supersede", "move"],
)
def test_link_ends_with_the_notes_that_taught_it(bud, taught, change):
    assert PAIR in links(bud)
    for note in taught[:2]:
        assert change(bud, note["id"]).status_code < 300

    assert PAIR not in links(bud)
    assert expansions(bud, "weekend project", scopes=["agent:bud"]) == set()


def test_removed_link_is_not_learned_again_but_can_be_added(bud, taught):
    assert bud.delete(f"/lexicon/{links(bud)[PAIR]['id']}").status_code == 204
    bud.remember("The weekend project needs a faster compiler.")
    sleep(bud)

    assert PAIR not in links(bud)
    assert expansions(bud, "weekend project") == {("weekend project", "Rust")}
    assert ("compiler", "weekend project") not in expansions(bud, "compiler")
    ok(bud.post("/lexicon", term="weekend project", related="compiler"))
    assert LINK in expansions(bud, "weekend project")


def test_link_can_be_removed_by_its_words_before_any_sleep(bud):
    bud.remember_all(TEACHING)
    assert bud.post("/lexicon/remove", term="compilers", related="weekend project").status_code == 204
    assert expansions(bud, "weekend project") == {("weekend project", "Rust")}


def test_pinned_and_added_links_do_not_fade(bud, taught):
    pinned = ok(bud.patch(f"/lexicon/{links(bud)[PAIR]['id']}", pinned=True))
    added = ok(bud.post("/lexicon", term="Café Noir", related="loops"))
    learned = links(bud, kind="learned")
    with time_machine.travel(timezone.now() + timedelta(days=180)):
        for pair, link in links(bud, kind="learned").items():
            assert link["strength"] == pytest.approx(learned[pair]["strength"] / 2, abs=0.002)
    with time_machine.travel(timezone.now() + timedelta(days=400)):
        sleep(bud)
        assert learned
        assert {link["id"]: link["strength"] for link in links(bud).values()} == {pinned["id"]: 1, added["id"]: 1}
        assert expansions(bud, "weekend project") == {LINK}
        assert ok(bud.patch(f"/lexicon/{pinned['id']}", pinned=False))["strength"] == 0
        assert PAIR not in links(bud)


def test_only_writers_of_a_scope_change_its_links(bud, mae, outsider, taught):
    path = f"/lexicon/{links(bud)[PAIR]['id']}"
    for stranger in (mae, outsider):
        assert links(stranger, scope="*") == {}
        for response in (stranger.get(path), stranger.patch(path, pinned=True), stranger.delete(path)):
            refusal(response, 404)
    mae.grant("agent:bud")
    assert ok(mae.get(path))["kind"] == "learned"
    refusal(mae.patch(path, pinned=True), 403)
    refusal(mae.delete(path), 403)
    refusal(mae.post("/lexicon", term="cat", related="dog", scope="agent:bud"), 403)
    assert ok(bud.post("/lexicon", term="cat", related="dog", scope="./new"))["scope"] == "agent:bud/new"


@pytest.mark.parametrize(
    ("term", "related", "field"),
    [("the", "cat", "term"), ("cat", "Cats", "related"), ("cat", "b c d e f g h", "related"), ("\0", "cat", "term")],
)
def test_bad_link_is_refused_by_name(bud, term, related, field):
    assert field in refusal(bud.post("/lexicon", term=term, related=related))["fields"]
    refusal(bud.get("/lexicon/nonsense"), 404)


def test_erased_words_leave_no_trace(bud, taught):
    bud.remember_all(["Zorvex supplies the gaskets", "Ordered gaskets from Zorvex", "Zorvex gaskets came late"])
    sleep(bud)
    ok(bud.patch(f"/lexicon/{next(iter(links(bud, term='Zorvex').values()))['id']}", pinned=True))
    ok(bud.post("/lexicon", term="Zorvex", related="vendor"))
    kept = ok(bud.post("/lexicon", term="compiler", related="toolchain"))

    forget_traces(Scope.objects.get(name="agent:bud"), Memory.objects.filter(content__contains="Zorvex"))

    assert "zorvex" not in str(list(Association.objects.values())).lower()
    assert PAIR in links(bud)
    assert ok(bud.get(f"/lexicon/{kept['id']}")) == kept


def test_blocked_pairs_are_listed_on_request_until_they_are_unblocked(bud, mae):
    ok(bud.post("/lexicon", term="pg", related="postgres"))
    for related in ("plum", "quince"):
        assert bud.post("/lexicon/remove", term="fruit", related=related).status_code == 204
    [pair] = links(bud, kind="blocked", term="plums").values()
    assert (pair["term"], pair["related"], pair["kind"], pair["strength"]) == ("fruit", "plum", "blocked", 0)
    assert (len(links(bud)), len(links(bud, kind=["blocked", "added"])), links(mae, kind="blocked")) == (1, 3, {})
    assert bud.post("/lexicon/unblock", term="plum", related="fruit").status_code == 204
    assert list(links(bud, kind="blocked")) == [frozenset(["fruit", "quince"])]


def test_unblocking_a_pair_that_is_not_blocked_there_is_refused(bud):
    bud.post("/lexicon/remove", term="fruit", related="plum")
    ok(bud.post("/lexicon", term="pg", related="postgres"))
    for wrong in ({"related": "plump"}, {"scope": "shared"}, {"term": "pg", "related": "postgres"}):
        answer = bud.post("/lexicon/unblock", **{"term": "fruit", "related": "plum"} | wrong)
        assert answer.status_code == 404 and "not blocked in" in answer.text
    assert len(links(bud, kind=["blocked", "added"])) == 2
