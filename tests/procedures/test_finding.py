import pytest

from inference.embedding import ModelUnavailable
from procedures import search, search_index
from procedures.models import Entry
from tests.callers import ok
from tests.procedures.workflows import DEPLOY, create

OTHERS = {
    "rotate-keys": ("Rotate credentials", ["Make a new secret", "Update the vault", "Revoke the old secret"]),
    "restore-db": ("Restore the database from a backup", ["Stop writes", "Load the latest dump", "Run the tests"]),
    "onboard": ("Onboard a new employee", ["Create their accounts", "Order a laptop", "Book an intro meeting"]),
    "refund": ("Refund a customer", ["Find the order", "Reverse the payment", "Send a confirmation"]),
}


@pytest.fixture
def stocked(bud):
    create(bud)
    for slug, (title, steps) in OTHERS.items():
        create(bud, slug=slug, title=title, steps=steps)


def found(caller, task):
    return [each["slug"] for each in ok(caller.post("/search", query=task))["procedures"]]


def test_a_task_finds_its_procedure_by_words_or_meaning(stocked, bud, mae):
    wanted = {
        "how do I ship the API?": "deploy-api",
        "deploy-api": "deploy-api",
        "a buyer wants their money back": "refund",
        "someone was just hired and starts on Monday": "onboard",
        "recover postgres after data loss": "restore-db",
    }
    assert {task: next(iter(found(bud, task)), None) for task in wanted} == wanted
    assert found(mae, "deploy-api") == []


def test_an_unrelated_task_finds_nothing(stocked, bud):
    tasks = ["how do I bake sourdough bread?", "the capital of Peru", "best time to run a marathon in spring", "?!"]
    assert {task: found(bud, task) for task in tasks} == {task: [] for task in tasks}


def test_a_search_follows_edits_and_retirement_at_once(bud):
    create(bud)
    ok(bud.patch(DEPLOY, steps=["Ask Zorvex"]))
    assert found(bud, "zorvex") == ["deploy-api"]
    bud.delete(DEPLOY)
    assert found(bud, "zorvex") == []


def test_without_the_model_words_still_find_it_and_the_worker_catches_up(bud, monkeypatch):
    def unavailable():
        raise ModelUnavailable("The model is missing.")

    with monkeypatch.context() as patch:
        for module in (search_index, search):
            patch.setattr(module, "current_encoder", unavailable)
        create(bud)
        answer = ok(bud.get("/procedures", q="how do I ship the API?"))
    assert (len(answer["results"]), answer["degraded"]) == (1, [search.NO_VECTORS])
    search_index.catch_up()
    assert Entry.objects.get().model_id is not None


def test_another_models_vectors_are_never_compared(stocked, bud, monkeypatch):
    Entry.objects.update(model_id=-1, heading_vector=[1, 0], body_vector=[1, 0])
    monkeypatch.setattr(search, "INLINE_ENTRIES", 2)
    answer = ok(bud.get("/procedures", q="deploy the API"))
    assert (answer["results"][0]["slug"], answer["degraded"]) == ("deploy-api", [search.VECTORS_PENDING])
