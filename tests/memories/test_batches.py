from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts.models import Scope
from core import limits
from memories import store
from memories.models import Memory, PendingVector
from tests.callers import ok, refusal, run_worker


def note(content, **fields):
    return {"content": content, "type": "world", **fields}


def test_results_keep_their_order_and_mark_repeats(bud):
    old = bud.remember("One")
    response = bud.post("/memories/batch", memories=[note("Two"), note("One"), note("Two")])
    two, one, two_again = response.json()["results"]
    assert response.status_code == 201
    assert (one["id"], two_again["id"]) == (old["id"], two["id"])
    assert [two["duplicate"], one["duplicate"], two_again["duplicate"]] == [False, True, True]


def test_batch_scope_is_for_items_that_name_none(bud):
    results = ok(bud.post("/memories/batch", scope="./a", memories=[note("1"), note("2", scope="shared")]))["results"]
    assert [memory["scope"] for memory in results] == ["agent:bud/a", "shared"]


def test_one_bad_item_stores_nothing_and_is_named(bud):
    bud.grant("ops")
    good = note("Good", scope="./new", external_id="x")
    for background in (False, True):
        for bad, status, place in (
            (note("Bad", importance=11), 400, "memories[1].importance"),
            (note("Bad", tags=["a", ""]), 400, "memories[1].tags[1]"),
            (note("Bad", titel="x"), 400, "memories[1].titel"),
            ("Bad", 400, "memories[1]"),
            (None, 400, "memories[1]"),
            (note("Bad", scope="ops"), 403, "memories[1]"),
            (note("Bad", refs=["abcdef"]), 404, "memories[1].refs[0]"),
            (good | {"content": "Bad"}, 409, "memories[1].external_id"),
        ):
            error = refusal(bud.post("/memories/batch", memories=[good, bad], background=background), status)
            assert list(error["fields"]) == [place]
            assert error["message"].startswith("memories[1]")
    assert not Memory.objects.exists()
    assert not Scope.objects.filter(kind="sub").exists()


def test_queries_do_not_grow_with_the_batch(bud):
    cited = bud.remember("Cited")["id"]

    def queries(count):
        with CaptureQueriesContext(connection) as captured:
            bud.remember_all([f"Note {index} of {count}" for index in range(count)], refs=[cited])
        return len(captured)

    assert queries(2) == queries(20)


def test_background_batch_is_stored_at_once_and_embedded_by_its_job(bud):
    memories = [note("The boiler was serviced in March"), note("Lunch moved to noon"), note("Lunch moved to noon")]
    response = bud.post("/memories/batch", memories=memories, background=True)
    job = response.json()["job"]
    assert (response.status_code, job["state"], response["Location"]) == (202, "queued", f"/api/v1/jobs/{job['id']}")
    waiting = ok(bud.post("/recall", query="boiler"))
    assert waiting["degraded"]
    assert waiting["results"][0]["content"] == memories[0]["content"]

    run_worker()
    job = ok(bud.get(f"/jobs/{job['id']}"))
    assert (job["state"], job["progress"], job["error"]) == ("done", 1, None)
    assert (job["result"]["stored"], job["result"]["duplicates"], len(job["result"]["ids"])) == (2, 1, 3)
    done = ok(bud.post("/recall", query="heating maintenance", mode="vectors"))
    assert (done["degraded"], done["results"][0]["id"]) == ([], job["result"]["ids"][0])


def test_worker_embeds_what_is_too_much_to_wait_for(bud, monkeypatch):
    monkeypatch.setattr(limits, "INLINE_EMBEDDING_CHARS", 10)
    bud.remember_all(["First", "Second", "Third"])
    assert PendingVector.objects.count() == 2
    run_worker()
    assert not PendingVector.objects.exists()


def test_a_large_batch_stores_what_single_writes_do(bud):
    notes = [
        note(f'Ana said "{number} % done" \\ 😀 yesterday, and I am thrilled!', tags=["a,b", "{c}", "NULL"])
        | {"occurred_at": "2024-03-01T10:00:00.123456+05:30", "metadata": {"x": [None, 0.1]}, "confidence": 0.1 + 0.2}
        for number in range(store.OVERLAP_FROM)
    ]
    notes[0]["content"] = "The password is hunter2!xyz"
    bud.remember_all(notes, scope="./batch")
    for each in notes:
        bud.remember(scope="./single", **each)

    def stored(scope):
        rows = Memory.objects.filter(scope__name=f"agent:bud/{scope}").order_by("pk")
        own = {"id", "uid", "scope", "created_at", "updated_at"}
        names = [field.name for field in Memory._meta.concrete_fields if field.name not in own]
        return list(rows.values(*names, "usage__check_at"))

    assert stored("batch") == stored("single")
    for row, sent in zip(stored("batch"), notes, strict=True):
        assert all(row[name] == sent[name] for name in ("content", "tags", "metadata", "confidence"))
    assert stored("batch")[0]["secret_kinds"]
    assert not any("hunter" in term for term in stored("batch")[0]["terms"])
    assert not PendingVector.objects.exists()
