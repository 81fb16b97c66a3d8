"""The doctor answers usefully when things are broken. tests/backup/test_round_trip.py has it see a sound server."""

import json
import socket

from brainkeep.doctor.runner import CHECKS
from testkit.server import Server
from tests.backup.databases import hosted_database, query
from tests.upgrades.releases import BACKUP, all_releases


def examined(server, **settings):
    result = server.command("doctor", "--json", **settings)
    report = json.loads(result.stdout)
    assert (result.returncode, report["ok"], result.stderr) == (1, False, "")
    assert {check["check"] for check in report["checks"]} == set(CHECKS)
    assert all(check["hint"] for check in report["checks"] if check["status"] in ("warning", "failed"))
    return {check["check"]: check["message"] for check in report["checks"] if check["status"] == "failed"}


def contents(url):
    tables = query(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
    return query(url, " UNION ALL ".join(f"SELECT t::text FROM {table} t" for (table,) in tables) + " ORDER BY 1")


def test_every_bad_setting_is_named_and_no_data_folder_is_made(tmp_path):
    server = Server(tmp_path, BRAIN_DECAY="fast", BRAIN_EMBEDDING_RUNTIME="gpu", BRAIN_PUBLIC_ULR="https://example.com")

    result = server.command("doctor")

    assert result.returncode == 1
    for words in (
        "BRAIN_DECAY must be",
        "RUNTIME must be",
        "Did you mean BRAIN_PUBLIC_URL?",
        "There is no database in",
    ):
        assert words in result.stdout
    assert not server.home.exists()


def test_bad_database_url_does_not_lead_to_the_embedded_one(tmp_path):
    assert set(examined(Server(tmp_path), DATABASE_URL="mysql://me:hunter2@localhost/x")) == {"settings"}


def test_database_that_is_away_is_named_without_its_password(tmp_path):
    with socket.socket() as never_listens:
        never_listens.bind(("127.0.0.1", 0))
        url = f"postgres://me:hunter2@127.0.0.1:{never_listens.getsockname()[1]}/x"
        failures = examined(Server(tmp_path), DATABASE_URL=url)

    assert list(failures) == ["database"]
    assert "Cannot reach the database" in failures["database"]
    assert "hunter2" not in failures["database"]


def test_empty_database_is_not_migrated_and_a_stopped_server_is_left_as_it_is(django_db_setup, tmp_path):
    with hosted_database() as url:
        server = Server(tmp_path, DATABASE_URL=url, BRAIN_SECRET_KEY="s" * 50)
        assert examined(server) == {"migrations": "The database is empty."}
        assert query(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'") == []

        assert server.command("restore", str(all_releases()[-1] / BACKUP)).returncode == 0
        query(url, "DELETE FROM django_q_schedule WHERE name = 'Sleep: nightly'")
        before = contents(url)
        failures = examined(server)

        assert (failures["schedules"], "None is connected" in failures["worker"]) == ("Missing: Sleep: nightly.", True)
        assert contents(url) == before
        assert not server.home.exists()

        assert server.command("signin").returncode == 0
        assert query(url, "SELECT count(*) FROM django_q_schedule WHERE name = 'Sleep: nightly'") == [(1,)]
