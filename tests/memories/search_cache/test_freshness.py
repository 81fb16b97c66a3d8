"""Whatever has been committed counts in the very next search, and the cache finds what Postgres would."""

import threading
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.db.models import F

from accounts.models import Scope
from memories.models import Change
from memories.recall.corpus import MEMORIES
from memories.search_cache import open_indexes, store
from memories.tasks import trim_change_log
from memories.vectors import current_encoder
from tests.callers import ok
from tests.erase.residue import erase, erase_scope
from tests.facts.helpers import tell
from tests.memories.recall.notes import HOUSEHOLD


@pytest.fixture(autouse=True)
def empty_cache(monkeypatch):
    monkeypatch.setattr(store, "_entries", {})


def cached(caller, *scopes):
    return open_indexes(MEMORIES, caller.actor.team.pk, caller.actor.scopes_to_read(scopes), current_encoder())


def holders(caller, term, *scopes):
    return cached(caller, *scopes).frequencies([term]).get(term, 0)


def finish_loading():
    store._background.submit(tuple).result()


def test_each_kind_of_change_counts_at_once(bud):
    bud.remember_all(HOUSEHOLD)
    assert holders(bud, "kayak") == 0
    memory = bud.remember("The kayak is in the shed.")
    path = f"/memories/{memory['id']}"
    assert bud.recalled("Where is my boat?")[0] == memory["content"]
    ok(bud.patch(path, content="The tuba is in the shed."))
    assert (holders(bud, "kayak"), holders(bud, "tuba")) == (0, 1)
    bud.delete(path)
    assert holders(bud, "tuba") == 0
    ok(bud.post(f"{path}/restore"))
    assert (holders(bud, "tuba", "."), holders(bud, "tuba", "shared")) == (1, 0)
    ok(bud.post(f"{path}/move", scope="shared"))
    assert (holders(bud, "tuba", "."), holders(bud, "tuba", "shared")) == (0, 1)
    erase(bud, memory)
    assert holders(bud, "tuba") == 0


def test_an_erased_scope_is_empty_at_once(bud, ana):
    bud.remember("The kayak is in the shed.", scope="shared")
    assert holders(bud, "kayak") == 1
    erase_scope(ana, "shared")
    assert cached(bud).size == 0


def test_what_is_rolled_back_goes(bud):
    bud.remember_all(HOUSEHOLD)
    with transaction.atomic():
        bud.remember("The kayak is in the shed.")
        assert holders(bud, "kayak") == 1
        transaction.set_rollback(True)
    assert (holders(bud, "kayak"), cached(bud).size) == (0, len(HOUSEHOLD))


def test_a_write_that_commits_after_a_later_one_is_not_missed(transactional_db, bud):
    written, may_commit = threading.Event(), threading.Event()
    bud.remember_all(HOUSEHOLD)

    def write_slowly():
        with transaction.atomic():
            slow.remember("The kayak is in the shed.", scope="shared")
            written.set()
            may_commit.wait(60)
        connection.close()

    # Its transaction holds its key's count of requests.
    slow = bud.with_key()
    (writer := threading.Thread(target=write_slowly)).start()
    try:
        assert written.wait(60)
        bud.remember("The tuba is in the attic.")
        assert (holders(bud, "kayak"), holders(bud, "tuba")) == (0, 1)
    finally:
        may_commit.set()
        writer.join()
    assert holders(bud, "kayak") == 1


def test_a_large_scope_or_change_is_read_in_the_background(transactional_db, bud, monkeypatch):
    monkeypatch.setattr(store, "INLINE_ROWS", 3)
    monkeypatch.setattr(store, "INLINE_CHANGES", 3)
    for batch in (HOUSEHOLD, [f"Kayak {number} is in the shed." for number in range(5)]):
        bud.remember_all(batch)
        assert cached(bud, ".") is None
        assert bud.recalled(batch[1])[0] == batch[1]
        finish_loading()
        assert cached(bud, ".").size == len(bud.listed())


def test_the_least_recently_used_make_room_and_what_cannot_fit_is_left_to_postgres(transactional_db, bud, settings):
    for name in "abc":
        bud.remember_all(HOUSEHOLD, scope=f"./{name}")
    cached(bud, "./a")
    settings.SEARCH_CACHE_MB = 2.5 * next(iter(store._entries.values())).nbytes / 1e6
    for name in "bac":
        cached(bud, f"./{name}")
    kept = Scope.objects.filter(pk__in=[place.scope_id for place in store._entries])
    assert {scope.name[-1] for scope in kept} == {"a", "c"}

    settings.SEARCH_CACHE_MB = 0.001
    assert cached(bud, "./b") is None
    assert bud.recalled("boiler", scopes=["./b"])[0] == HOUSEHOLD[0]


def test_an_index_that_has_outlived_the_log_is_read_afresh(bud, monkeypatch):
    assert holders(bud, "kayak") == 0
    bud.remember("The kayak is in the shed.")
    Change.objects.update(at=F("at") - store.LOG_KEPT)
    trim_change_log()
    assert not Change.objects.exists()
    monkeypatch.setattr(store, "IDLE", timedelta(microseconds=1))
    assert holders(bud, "kayak") == 1


def test_the_teams_index_shows_only_the_scopes_that_are_read(bud, mae, monkeypatch):
    monkeypatch.setattr(store, "MOST_SCOPES", 1)
    monkeypatch.setattr(store, "MANY_SCOPES", 2)
    mine = bud.remember("The kayak is in the shed.", scope="./customer")
    before = bud.recall("kayak", scopes=["*"], reinforce=False, now="2040-01-01")
    mae.remember_all(["The kayak is red.", "The kayak leaks."])

    assert [place.scope_id for place in store._entries] == [None]
    assert holders(bud, "kayak", "*") == 1
    assert bud.recall("kayak", scopes=["*"], reinforce=False, now="2040-01-01") == before
    assert [each["id"] for each in before] == [mine["id"]]


@pytest.mark.parametrize("query", ["When was the boiler serviced?", "Where does Ines live?", "waranty", "in May 2024"])
def test_it_answers_as_postgres_does(bud, settings, query):
    bud.remember_all(HOUSEHOLD)
    for role, content in [("user", "Is the boiler old?"), ("assistant", "It was fitted in 2009, and serviced since.")]:
        bud.remember(content, role=role, session="s", occurred_at="2024-05-02", scope="shared")
    for name, city in [("Ines", "Graz"), ("Emil", "Porto")]:
        tell(bud, name, "city", city)

    def search():
        found = ok(bud.post("/search", query=query))
        return {each["id"]: each["score"] for each in found["memories"]}, [each["id"] for each in found["facts"]]

    scores, facts = search()
    settings.SEARCH_CACHE_MB = 0
    assert scores or facts
    assert search() == (pytest.approx(scores, abs=0.01), facts)


def test_a_fact_counts_in_the_next_context(bud):
    def context():
        return ok(bud.post("/context", query="Which city is Ines in?"))["text"]

    tell(bud, "Ines", "city", "Graz")
    assert "Graz" in context()
    fact = tell(bud, "Ines", "city", "Porto")
    assert "Porto" in context() and "Graz" not in context()
    assert bud.delete(f"/facts/{fact['id']}").status_code < 300
    assert "Porto" not in context()
