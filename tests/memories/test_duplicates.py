import pytest

from memories.models import Memory
from tests.callers import at_once, ok, refusal

BACKUPS = {"content": "Backups run at 02:00", "type": "world", "occurred_at": "2026-03-01T10:00:00Z"}


def test_same_words_within_four_hours_are_one_memory(bud):
    first = bud.remember(**BACKUPS)
    for time in ("06:00", "10:00", "14:00"):
        again = bud.post("/memories", **BACKUPS | {"occurred_at": f"2026-03-01T{time}Z"})
        assert (again.status_code, again.json()["id"], again.json()["duplicate"]) == (200, first["id"], True)


def test_any_other_difference_makes_another_memory(bud):
    bud.remember(**BACKUPS)
    for change in (
        {"occurred_at": "2026-03-01T14:00:01Z"},
        {"type": "decision"},
        {"speaker": "Warden"},
        {"scope": "./a"},
        {"external_id": "b"},
        {"session": "s"},
        {"session": "s"},
    ):
        assert bud.post("/memories", **BACKUPS | change).status_code == 201, change


def test_a_value_that_returns_is_stored_again(bud):
    answers = [bud.remember(f"Der Tisch ist für {n} Personen.")["duplicate"] for n in (4, 5, 4, 4)]
    assert answers == [False, False, False, True]
    assert [text.split()[-2] for text in bud.listed()] == ["4", "5", "4"]


def test_a_person_may_return_to_what_they_said_after_any_other_words(bud):
    said = bud.remember_all(["I live in Kiel.", "We moved to Ulm.", "I live in Kiel."], speaker="Ines")
    assert not any(each["duplicate"] for each in said)


def test_another_subject_in_between_leaves_a_repeat_a_repeat(bud):
    bud.remember_all(["Backups run at 02:00", "The gate is teal"])
    assert bud.remember("Backups run at 02:00")["duplicate"]


def test_a_batch_that_is_sent_again_adds_nothing(bud):
    notes = [f"The table is for {n}." for n in (4, 5, 4, 6)]
    assert [[each["duplicate"] for each in bud.remember_all(notes)] for _ in "12"] == [[False] * 4, [True] * 4]


def test_forgotten_memory_can_be_told_again(bud):
    bud.remember(**BACKUPS)
    Memory.objects.update(state="forgotten")
    assert not bud.remember(**BACKUPS)["duplicate"]


def test_repeated_external_id_returns_the_first_or_conflicts(bud):
    first = bud.remember(**BACKUPS, external_id="b")
    assert bud.remember(BACKUPS["content"], external_id="b", importance=9).items() >= {
        ("id", first["id"]),
        ("importance", 5),
        ("duplicate", True),
    }
    error = refusal(bud.post("/memories", content="Other", type="world", external_id="b"), 409)
    assert first["id"] in error["fields"]["external_id"][0]
    assert not bud.remember("Other", external_id="b", scope="shared")["duplicate"]


@pytest.mark.django_db(transaction=True)
def test_parallel_repeats_are_one_memory(bud):
    for more in ({}, {"external_id": "b"}, {"scope": "./new"}):
        answers = at_once(16, lambda _, more=more: bud.post("/memories", **BACKUPS, **more))
        assert sorted(answer.status_code for answer in answers) == [200] * 15 + [201]
        assert len({answer.json()["id"] for answer in answers}) == 1
    assert Memory.objects.count() == 3


@pytest.mark.django_db(transaction=True)
def test_of_parallel_claims_to_an_external_id_one_wins(bud):
    answers = at_once(8, lambda index: bud.post("/memories", content=f"Take {index}", type="world", external_id="b"))
    assert sorted(answer.status_code for answer in answers) == [201] + [409] * 7


@pytest.mark.django_db(transaction=True)
def test_parallel_first_batches_in_any_order_of_scopes_all_succeed(bud):
    def send(index):
        scopes = [f"./{index // 2}a", f"./{index // 2}b"][:: 1 if index % 2 else -1]
        return ok(bud.post("/memories/batch", memories=[BACKUPS | {"scope": s} for s in scopes], background=True))

    assert sum(answer["job"]["result"]["stored"] for answer in at_once(8, send)) == Memory.objects.count() == 8
