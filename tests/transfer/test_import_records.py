"""What becomes of records, whichever reader they come from."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from accounts import jobs
from accounts.models import Scope
from core import limits
from facts.statements import Statement
from inference.embedding import ModelUnavailable
from memories.models import Memory, PendingVector
from tests.callers import ok, run_worker
from tests.transfer.uploads import finished, imported, upload
from transfer.importer import episodes, readers, staging
from transfer.importer.records import FactRecord, Fault, MemoryRecord, PastRun, ProcedureRecord, Skipped, SlotRecord
from transfer.importer.validation import split_text
from transfer.models import Sighting, StagedBatch, Upload, UploadChunk

MARCH, APRIL = datetime(2024, 3, 1, tzinfo=UTC), datetime(2024, 4, 1, tzinfo=UTC)


def note(key, content, *, cites=(), owner="", is_shared=False, **fields):
    fields = {"content": content, **fields}
    return MemoryRecord(place=f"row {key}", key=key, fields=fields, cites=cites, owner=owner, is_shared=is_shared)


EVERY_KIND = [
    FactRecord(place="fact 1", statement=Statement("Mae", "city", "Graz", valid_from=MARCH), source_key="a"),
    FactRecord(place="fact 2", statement=Statement("Mae", "city", "Linz", valid_from=APRIL)),
    FactRecord(place="fact 3", statement=Statement("Mae", "knows", "Ana", is_relation=True)),
    FactRecord(place="fact 4", statement=Statement("mae", "knows", "ana", is_relation=True)),
    note("a", "Mae moved to Graz.", cites=["b", "gone"], occurred_at=MARCH),
    MemoryRecord(place="row b", key="b", fields={"content": "Lease signed.", "external_id": "L"}, recall_count=7),
    Skipped(place="row c"),
    note("a", "Mae moved to Graz."),
    ProcedureRecord(
        place="procedure 1",
        slug="Deploy API",
        title="Deploy",
        steps=["Pull", "Test"],
        version=3,
        runs=[PastRun("failure", APRIL, 3, 2, "Timed out"), PastRun("failure", MARCH, 1, 5), PastRun("success", APRIL)],
    ),
    SlotRecord(place="slot 1", kind="goal", content="Ship it"),
]


@pytest.fixture
def reads(monkeypatch):
    """Sets what any file reads as. Returns a list that grows with each reading."""

    def install(records):
        readings = []
        reader = SimpleNamespace(NAME="given", recognises=bool, read=lambda source: readings.append(1) or iter(records))
        monkeypatch.setattr(readers, "READERS", [reader])
        return readings

    return install


@pytest.fixture
def bring(bud, reads):
    return lambda records, **fields: reads(records) or imported(bud, "given.txt", "x", **fields)


def test_every_kind_arrives_with_its_times_links_and_sources(bud, bring):
    result = bring(EVERY_KIND)
    kinds = {"memories": 2, "facts": 2, "relations": 1, "procedures": 1, "procedure_runs": 3, "slots": 1}
    assert (result["kinds"], result["imported"], result["skipped"], result["problems"]) == (kinds, 7, 3, [])
    lease, moved = ok(bud.get("/memories"))["results"]
    assert (lease["external_id"], lease["recall_count"]) == ("L", 7)
    assert (moved["occurred_at"][:10], moved["refs"]) == ("2024-03-01", [lease["id"]])
    assert moved["metadata"] == {"dangling_refs": ["gone"]}
    [earlier] = ok(bud.get("/facts", entity="Mae", as_of="2024-03-15"))["results"]
    assert earlier["value"] == "Graz"
    assert moved["id"] in str(earlier["sources"])
    procedure = ok(bud.get("/procedures/deploy-api"))
    assert (procedure["version"], procedure["steps"], procedure["new_failures"]) == (3, ["Pull", "Test"], 1)
    runs = [event for event in ok(bud.get("/procedures/deploy-api/history"))["results"] if event.get("error")]
    assert [(run["step"], run["error"]) for run in runs] == [(2, "Timed out"), (None, "(step 5 of version 1)")]
    assert not PendingVector.objects.exists()
    assert bud.recalled("rental contract")[0] == "Lease signed."
    assert not any(model.objects.exists() for model in (Upload, UploadChunk, StagedBatch, Sighting))


def test_dry_run_counts_alike_and_second_run_adds_nothing(bud, bring):
    dry = bring(EVERY_KIND, scope="./old", dry_run=True)
    assert not Scope.objects.filter(name="agent:bud/old").exists()
    assert not Memory.objects.exists()
    assert bring(EVERY_KIND, scope="./old") == dry | {"dry_run": False}
    for dry_run in (True, False):
        again = bring(EVERY_KIND, scope="./old", dry_run=dry_run)
        assert (again["imported"], again["skipped"], again["problems"]) == (0, 10, [])


def test_slices_and_a_crash_change_nothing_and_the_file_is_read_once(bud, reads, bring, monkeypatch):
    whole = bring(EVERY_KIND, dry_run=True)
    monkeypatch.setattr(jobs, "SLICE_SECONDS", 0)
    monkeypatch.setattr(staging, "BATCH_RECORDS", 1)
    assert bring(EVERY_KIND, dry_run=True) == whole
    commit, calls = episodes.commit, []

    def crash_once(run, ready):
        commit(run, ready)
        calls.append(1)
        if len(calls) == 2:
            raise RuntimeError

    monkeypatch.setattr(episodes, "commit", crash_once)
    readings = reads(EVERY_KIND)
    response = upload(bud, "given.txt", "x")
    assert 0 < finished(bud, response)["progress"] < 1
    jobs.resume_stalled()
    assert finished(bud, response)["result"] == whole | {"dry_run": False}
    assert len(readings) == 1


def test_dangling_citation_is_linked_by_the_import_that_brings_it(bud, bring):
    first = note("a", "We chose Postgres.", cites=["b"], occurred_at=MARCH)
    bring([first])
    bring([first, note("b", "The benchmark ran.")])
    cited, citing = ok(bud.get("/memories"))["results"]
    assert (citing["refs"], citing["metadata"]) == ([cited["id"]], {})


def test_bad_records_are_mended_or_named_and_never_stop_the_rest(bud, bring, monkeypatch):
    monkeypatch.setattr(limits, "CONTENT_CHARS", 30)
    long = "One two three four five six. Seven eight nine ten."
    result = bring(
        [
            note("1", "A\0\ud800B", importance=99, confidence="0.5"),
            note("2", " "),
            note("3", "Bad time", occurred_at="secret"),
            note("4", "Bad role", role="secret", metadata={"x": float("nan")}, title="t" * 2_000),
            note("5", long),
            note("1", "Other words"),
            Fault(place="row 7", why="Unreadable."),
            FactRecord(place="row 8", statement=Statement("Mae", "is", "mae", is_relation=True)),
            ProcedureRecord(place="row 9", slug="empty", title="", steps=[]),
        ]
    )
    assert sorted(int(problem["place"][-1]) for problem in result["problems"]) == [1, 1, 2, 3, 4, 4, 4, 7, 8, 9]
    assert "secret" not in str(result)
    first, second, *parts = Memory.objects.order_by("pk")
    assert (first.content, first.importance, first.confidence, second.role) == ("A\ufffd\ufffdB", 10, 0.5, "")
    assert (len(parts), "".join(part.content for part in parts)) == (2, long)


def test_problems_are_counted_beyond_those_listed(bring):
    result = bring([Fault(place=f"row {number}", why="Unreadable.") for number in range(300)])
    assert (len(result["problems"]), result["problem_count"]) == (200, 300)


def test_owners_share_a_scope_only_on_request(bud, reads, bring):
    records = [note("1", "Tea", owner="a*"), note("2", "Coffee", owner="a_"), note("3", "Water", is_shared=True)]
    assert len(bring(records)["scopes"].keys() - {"agent:bud/a_", "shared"}) == 1
    assert (bud.listed(), bud.listed(scope="./a_")) == (["Water"], ["Coffee"])
    assert bring(records, scope="./old")["scopes"].keys() > {"agent:bud/old", "agent:bud/old/a_"}
    assert bring(records, scope="./all", pool=True)["scopes"] == {"agent:bud/all": 3}
    assert bring(records[:1])["scopes"] == {"agent:bud": 1}
    reads(records)
    for caller, fields in ((bud, {"scope": "shared"}), (bud.with_key(pinned_scopes=["./one"]), {})):
        job = finished(caller, upload(caller, "given.txt", "x", **fields))
        assert (job["state"], '"pool" option' in job["error"], job["result"]["imported"]) == ("failed", True, 0)
    assert not Upload.objects.exists()


def test_full_working_memory_is_not_pushed_out(bring):
    records = [SlotRecord(place=f"slot {n}", kind="note", content=f"Note {n}") for n in range(21)]
    for dry_run, count in ((True, 20), (False, 20), (False, 0)):
        result = bring(records, dry_run=dry_run)
        assert (result["imported"], [problem["place"] for problem in result["problems"]]) == (count, ["slot 20"])


def test_without_the_model_the_result_says_degraded(bud, bring, monkeypatch):
    def away():
        raise ModelUnavailable("The model is away.")

    monkeypatch.setattr("memories.vectors.backlog.worker_encoder", away)
    assert bring([note("1", "Kept all the same")])["degraded"] == ["vectors"]
    run_worker()
    assert bud.listed() == ["Kept all the same"]


@given(st.text("ab \n", max_size=200), st.integers(2, 40))
def test_splitting_loses_no_letter(text, most):
    parts = split_text(text, most)
    assert all(len(part) <= most for part in parts)
    assert "".join("".join(parts).split()) == "".join(text.split())
