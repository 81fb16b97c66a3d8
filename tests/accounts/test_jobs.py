from collections import Counter

import pytest

from accounts import jobs
from accounts.keys import revoke_key
from sleep.models import SleepRun
from sleep.stages import shown
from tests.callers import ok, refusal, run_worker


@pytest.fixture
def start(monkeypatch):
    def start(caller, work):
        monkeypatch.setitem(jobs._slices, "trial", work)
        return f"/jobs/{jobs.start(caller.actor, 'trial', {}).pk}"

    return start


def in_quarters(job, actor):
    job.progress += 0.25
    job.result = [*(job.result or []), job.progress]
    return job.progress == 1


def test_job_runs_slice_by_slice_and_only_once(bud, start):
    path = start(bud, in_quarters)
    jobs.resume_stalled()
    run_worker()
    assert ok(bud.get(path)).items() >= {"state": "done", "result": [0.25, 0.5, 0.75, 1], "error": None}.items()


def test_job_is_seen_by_its_owner_and_admins_only(bud, mae, ana, outsider, start):
    path = start(bud, in_quarters)
    callers = [bud, bud.with_key(), ana, bud.with_key(pinned_scopes=["./a"]), mae, outsider]
    assert [caller.get(path).status_code for caller in callers] == [200, 200, 200, 404, 404, 404]
    refusal(bud.get("/jobs/nonsense"), 404)


def test_job_stops_when_its_key_is_revoked(bud, ana, start):
    path = start(bud, lambda job, actor: revoke_key(actor.key))
    run_worker()
    job = ok(ana.get(path))
    assert job["state"] == "failed"
    assert "revoked" in job["error"]


def test_job_that_keeps_crashing_is_given_up(bud, start):
    path = start(bud, lambda job, actor: 1 / 0)
    states = []
    for _ in range(jobs.MOST_ATTEMPTS + 1):
        run_worker()
        states.append(ok(bud.get(path))["state"])
        jobs.resume_stalled()
    assert states == ["running"] * jobs.MOST_ATTEMPTS + ["failed"]


def test_sleep_that_dies_keeps_count_of_what_it_did(bud, monkeypatch):
    bud.remember("I live in Graz.", speaker="Ines")
    path = f"/jobs/{ok(bud.post('/sleep'))['job']['id']}"
    with monkeypatch.context() as patch:
        patch.setattr("sleep.cycle._publish", lambda scope, done: 1 / 0)
        run_worker()
    jobs.resume_stalled()
    run_worker()
    result = ok(bud.get(path))["result"]
    assert result["scopes"] == 1
    assert shown(Counter(SleepRun.objects.get().counts)).items() <= result.items()
