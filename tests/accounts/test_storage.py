import json

import pytest
from django.contrib.auth.models import User
from django.test import Client

from accounts import storage
from accounts.models import StorageEntry
from core.database import fetch
from tests.callers import ok, refusal, run_worker
from tests.transfer.exported import export
from tests.transfer.uploads import finished, upload


@pytest.fixture
def cap(team, monkeypatch):
    """Sets the cap, in bytes, to what is used and this much more."""
    monkeypatch.setattr(storage, "MEGABYTE", 1)

    def cap(room):
        team.storage_cap_mb = stored(team) + room
        team.save()
        storage.recount(team)

    return cap


def stored(team):
    return fetch("SELECT accounts_stored_bytes(%s)", [team.pk])[0][0]


def test_full_team_is_refused_until_it_erases(bud, outsider, team, cap):
    memory = bud.remember("Gaskets come on Mondays. " * 20, scope="./old")
    ok(bud.post("/procedures", slug="deploy", title="Deploy", steps=["Pull"]))
    cap(5)
    refused = [
        bud.post("/memories", content="Seals come on Fridays.", type="world"),
        bud.patch(f"/memories/{memory['id']}", title="Deliveries"),
        bud.post("/facts", entity="Ines", key="city", value="Graz"),
        bud.post("/procedures", slug="build", title="Build", steps=["Compile"]),
        upload(bud, "notes.md", "- Seals come on Fridays."),
    ]
    assert [refusal(each, 403)["code"] for each in refused] == ["storage_full"] * 5
    outsider.remember("Another team has room.")
    cap(-100)
    ok(bud.patch(f"/memories/{memory['id']}", content="Gaskets come on Mondays. " * 19))
    assert bud.recalled("gaskets", scopes=["./old"])
    ok(bud.post("/scopes/erase", scope="./old", dry_run=False))
    run_worker()
    bud.remember("Seals come on Fridays.")
    assert storage.used_bytes(team) == stored(team)


def test_ledger_stays_short_and_is_kept_only_under_a_cap(bud, outsider, team, cap, monkeypatch):
    monkeypatch.setattr(storage, "MOST_ENTRIES", 2)
    cap(10_000)
    for number in range(4):
        bud.remember(f"Note {number}")
    outsider.remember("Note")
    assert storage.used_bytes(team) == 4 * len("Note 0")
    assert StorageEntry.objects.count() == StorageEntry.objects.filter(team=team).count() <= 2


def test_import_stops_at_the_cap_and_keeps_what_it_stored(bud, team, cap, monkeypatch):
    monkeypatch.setattr("transfer.importer.staging.BATCH_RECORDS", 2)
    machines = [{"name": f"Machine {number}", "entityType": "pump"} for number in range(6)]
    response = upload(bud, "memory.json", json.dumps({"entities": machines, "relations": []}))
    cap(5 * len("Machine 0typepump") - stored(team))
    job = finished(bud, response)
    assert (job["state"], "storage cap" in job["error"]) == ("failed", True)
    assert job["result"]["imported"] == len(ok(bud.get("/facts"))["results"]) == 4
    assert job["progress"] == pytest.approx(4 / 6, abs=0.01)


def test_only_a_server_admin_sets_the_cap(bud, ana, team):
    bud.remember("Twelve bytes")
    path, caps = f"/admin/accounts/team/{team.pk}/change/", []
    for user in (ana.principal.user, User.objects.create_superuser("root")):
        browser = Client()
        browser.force_login(user)
        assert browser.post(path, {"time_zone": "UTC", "storage_cap_mb": 3}).status_code == 302
        team.refresh_from_db()
        caps.append(team.storage_cap_mb)
    assert caps == [None, 3]
    browser.force_login(ana.principal.user)
    assert "12\xa0bytes" in browser.get(path).text
    assert "12\xa0bytes of 3.0\xa0MB" in browser.get("/settings/team", follow=True).text


def test_restore_stops_at_the_cap_and_counts_what_it_stored(bud, outsider, team, cap, monkeypatch):
    monkeypatch.setattr("transfer.restore.batches.BATCH_LINES", 1)
    outsider.remember_all(f"Note {number}" for number in range(5))
    response = upload(bud, "export.jsonl", export(outsider))
    cap(3 * len("Note 0") - stored(team))
    job = finished(bud, response)
    assert (job["state"], job["result"]["imported"], len(bud.listed())) == ("failed", 3, 3)
    assert export(bud)
