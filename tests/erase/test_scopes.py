import json

import pytest

from accounts import jobs
from accounts.jobs import run_slice
from accounts.models import Job, Level, Scope
from tests.callers import lose_tasks, ok, refusal, run_worker
from tests.erase.residue import erase_scope, exists, residue, supersede
from tests.transfer.uploads import upload


@pytest.fixture
def small_slices(monkeypatch):
    monkeypatch.setattr("erase.purge.BATCH_MEMORIES", 2)
    monkeypatch.setattr("erase.scope.BATCH_ROWS", 2)
    monkeypatch.setattr("erase.tasks.SLICE_SECONDS", 0)


def test_it_is_a_dry_run_by_default_and_spares_sub_scopes_and_other_teams(bud, outsider):
    bud.remember_all(["One", "Two"])
    bud.remember("Three", scope="./a")
    outsider.remember("Four")
    ok(bud.post("/working-memory", kind="goal", content="Ship it"))
    planned = ok(bud.post("/scopes/erase", scope="agent:bud"))
    assert (planned["memories"], planned["counts"]["working_memory"], planned["sub_scopes_kept"]) == (2, 1, 1)
    assert len(bud.listed()) == 2
    assert erase_scope(bud, "agent:bud")["counts"] == planned["counts"]
    assert ok(bud.post("/scopes/erase", scope="agent:bud"))["counts"] == {}
    assert (bud.listed(scope="*"), outsider.listed()) == (["Three"], ["Four"])


def test_it_needs_manage_and_exactly_one_scope(bud, mae):
    bud.remember("Ours", scope="shared")
    for dry_run in (True, False):
        refusal(bud.post("/scopes/erase", scope="shared", dry_run=dry_run), 403)
        refusal(mae.post("/scopes/erase", scope="agent:bud", dry_run=dry_run), 404)
    for body in ({}, {"scope": "*"}, {"scope": "./*"}, {"scope": " "}):
        assert "scope" in refusal(bud.post("/scopes/erase", dry_run=False, **body))["fields"]
    bud.grant("shared", Level.MANAGE)
    assert erase_scope(bud, "shared")["memories"] == 1
    assert bud.actor.may(Level.MANAGE, Scope.objects.get(name="shared").pk)


def test_a_sub_scope_that_was_never_written_has_nothing_to_erase(bud):
    assert ok(bud.post("/scopes/erase", scope="./new"))["memories"] == erase_scope(bud, "./new")["memories"] == 0


def test_a_sub_scopes_name_goes_and_its_pinned_key_gains_nothing(bud, mae):
    pinned = bud.with_key(pinned_scopes=["agent:bud/quillon-4"], label="For Quillon 4")
    bud.remember("Mine")
    pinned.remember("Theirs")
    for scope in ("./quillon-4", "./quillon-42"):
        ok(bud.post("/working-memory", kind="note", content="Call back", scope=scope))
    mae.grant("agent:bud/quillon-4")
    Job.objects.filter(pk=ok(bud.post("/sleep", scope="./quillon-4"))["job"]["id"]).update(state="failed")
    erase_scope(pinned, "./quillon-4")
    assert residue("quillon") == {"accounts_scope.name", "accounts_auditevent.details"}
    erase_scope(bud, "./quillon-42")
    assert residue("quillon") == set()
    refusal(pinned.get("/memories"), 404)
    refusal(pinned.post("/memories", content="Again", type="world"), 404)
    assert pinned.listed(scope="*") == []


def test_versions_in_other_scopes_stay_as_one_lineage_and_the_answer_says_so(bud):
    first = bud.remember("Port 1")
    third = supersede(bud, supersede(bud, first, "Port 2", scope="./a"), "Port 3", scope="shared")
    assert erase_scope(bud, "./a")["with_earlier_versions_elsewhere"] == 1
    assert exists(bud, first)
    assert refusal(bud.post(f"/memories/{first['id']}/restore"), 409)["current"] == third["id"]


def test_the_job_goes_on_in_slices_and_takes_what_is_written_meanwhile(bud, small_slices):
    bud.remember_all([f"Note {n}" for n in range(5)], scope="./a")
    for n in range(5):
        ok(bud.post("/working-memory", kind="note", content=f"Slot {n}", scope="./a"))
    job = ok(bud.post("/scopes/erase", scope="./a", dry_run=False))["job"]
    run_slice(job["id"])
    assert len(bud.listed(scope="./a")) == 3
    bud.remember("Late", scope="./a")
    run_worker()
    assert ok(bud.get(f"/jobs/{job['id']}"))["result"]["memories"] == 6
    assert not Scope.objects.filter(kind="sub").exists()


def test_the_job_stops_when_the_right_is_withdrawn(bud, small_slices):
    grant = bud.grant("ops", Level.MANAGE)
    bud.remember_all([f"Note {n}" for n in range(5)], scope="ops")
    job = ok(bud.post("/scopes/erase", scope="ops", dry_run=False))["job"]
    run_slice(job["id"])
    grant.level = Level.WRITE
    grant.save()
    run_worker()
    assert (ok(bud.get(f"/jobs/{job['id']}"))["state"], len(bud.listed(scope="ops"))) == ("failed", 3)


def test_counts_are_in_a_users_words(bud):
    bud.remember("I live in Graz and I like olives.", speaker="Ines")
    bud.sleep()
    counts = ok(bud.post("/scopes/erase", scope="agent:bud"))["counts"]
    assert counts.pop("other") > 0
    assert counts == {"memories": 1, "facts": 1, "relations": 1, "entities": 2}


@pytest.mark.parametrize("listed_scopes", [1_000, 0])
def test_running_import_does_not_bring_an_erased_sub_scope_back(bud, monkeypatch, listed_scopes):
    monkeypatch.setattr("transfer.importer.report.LISTED_SCOPES", listed_scopes)
    monkeypatch.setattr(jobs, "SLICE_SECONDS", 0)
    rows = [{"id": name, "memory": f"{name} orders gaskets", "user_id": name} for name in ("kim", "lou")]
    job = ok(upload(bud, "mem0.json", json.dumps({"results": rows}), format="mem0"))["job"]
    for _ in range(10):
        if not Scope.objects.filter(name="agent:bud/kim").exists():
            jobs.run_slice(job["id"])
    assert bud.listed(scope="./kim") and ok(bud.get(f"/jobs/{job['id']}"))["state"] == "running"
    lose_tasks()

    erase_scope(bud, "./kim")
    jobs.run_slice(job["id"])
    assert "erased" in ok(bud.get(f"/jobs/{job['id']}"))["error"]
    assert not Scope.objects.filter(name="agent:bud/kim").exists() and bud.listed(scope="./lou")
