import time

import pytest
from django.db import connection

from accounts.models import Scope
from memories import store
from sleep import cycle
from tests.callers import at_once
from tests.erase.residue import erase, erase_scope, residue
from tests.llm_server import stating

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.mark.parametrize("whole_scope", [False, True])
def test_sleep_does_not_revive_what_was_erased_while_the_llm_answered(bud, llm, whole_scope):
    memory = bud.remember("Zorvex supplies the gaskets", scope="./a")
    bud.remember("Quillon supplies the gaskets", scope="./b")

    def erase_and_then_answer(asked):
        erase_scope(bud, "./a") if whole_scope else erase(bud, memory)
        connection.close()
        return stating(("gaskets", "supplier", "Zorvex"))

    llm.script(erase_and_then_answer, stating(("gaskets", "supplier", "Quillon")))
    assert bud.sleep()["read_by_llm"] == 2
    assert residue("Zorvex") == set()
    assert "facts_fact.value" in residue("Quillon")


def test_sleep_passes_over_a_scope_that_has_just_gone(bud):
    bud.remember("Note", scope="./a")
    scope = Scope.objects.get(kind="sub")
    erase_scope(bud, "./a")
    assert cycle.sleep(scope, "idle", time.monotonic() + 5).finished


def test_citing_a_memory_that_is_erased_meanwhile_is_a_conflict(bud, monkeypatch):
    cited = bud.remember("Zorvex supplies the gaskets")
    embed = store.embed_now
    monkeypatch.setattr(store, "embed_now", lambda memories: erase(bud, cited) or embed(memories))
    response = bud.post("/memories", content="So we order there", type="world", refs=[cited["id"]])
    assert (response.status_code, response.json()["error"]["code"], bud.listed()) == (409, "erased", [])


def test_no_request_that_races_with_an_erase_fails(bud):
    for round in range(6):
        id = bud.remember(f"Zorvex supplies gasket {round}", scope="./a", session="s")["id"]
        actions = [
            lambda id=id: bud.post(f"/memories/{id}/erase"),
            lambda id=id: bud.post(f"/memories/{id}/erase"),
            lambda id=id: bud.post(f"/memories/{id}/supersede", content="Another supplier"),
            lambda id=id: bud.patch(f"/memories/{id}", importance=9),
            lambda id=id: bud.post("/memories", content=f"See {id}", type="world", refs=[id]),
            lambda id=id: bud.get(f"/memories/{id}/chain"),
            lambda: bud.post("/recall", query="gasket", scopes=["./a"]),
        ]
        statuses = at_once(len(actions), lambda index, actions=actions: actions[index]().status_code)
        assert sorted(statuses[:2]) == [204, 404] and max(statuses) < 500, statuses
    assert residue("Zorvex") == set()
