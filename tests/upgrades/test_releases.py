"""This version opens the backup and the export of every release, whole. Never change a released folder to pass."""

import json
import re
import zipfile
from datetime import datetime

import psycopg
import pytest
import time_machine

from brainkeep.backup import credentials
from core.release import VERSION
from testkit.server import Server
from tests.backup.databases import hosted_database
from tests.backup.files import tables_in
from tests.transfer.exported import export, records
from tests.transfer.uploads import finished, imported, upload
from tests.upgrades.releases import BACKUP, EXPORT, FOLDER, MAY_BE_EMPTY, all_releases, notes_of
from tests.upgrades.sample import LLM_KEY

# Its backup alone holds sessions, sign-in links, the LLM key and an outdated keyword index.
FIRST = "0.1.0"
# Migrating adds to these.
GROWING = {"django_migrations", "django_content_type", "auth_permission", "django_q_schedule"}
# Where a migration renames or rewrites a table's data, a query here gives its old rows back: {release: {table: SQL}}.
RESHAPED = {
    "0.1.0": {
        # The key is encrypted now, and the probe reads it.
        "accounts_llmconfig": f"SELECT id, url, '{LLM_KEY}', model, daily_tokens FROM accounts_llmconfig",
        "django_q_schedule": r"""
            SELECT id,
                regexp_replace(replace(func, 'search_index', 'indexing'), '^(erase|sleep|transfer)', 'brainkeep.\1'),
                hook, args, kwargs, schedule_type, repeats, next_run, task, name, minutes, cron, cluster,
                intended_date_kwarg FROM django_q_schedule""",
    },
}


@pytest.fixture(scope="module", params=all_releases(), ids=lambda release: release.name)
def release(request):
    return request.param


@pytest.fixture(scope="module")
def restored(release, django_db_setup, tmp_path_factory):
    """What its tables held after the restore, and then what its users saw."""
    with hosted_database() as url:
        server = Server(tmp_path_factory.mktemp("upgrade"), DATABASE_URL=url, BRAIN_ALLOWED_HOSTS="testserver")
        result = server.command("restore", str(release / BACKUP))
        assert result.returncode == 0, result.stderr
        with psycopg.connect(url, options="-c timezone=UTC") as connection:
            rows = {
                table: rows_of(connection, RESHAPED.get(release.name, {}).get(table, f"SELECT {columns} FROM {table}"))
                for table, (columns, _) in tables_in(release / BACKUP).items()
            }
        script = f"from tests.upgrades.probe import probe; probe({notes_of(release)!r}, {str(taken_at(release))!r})"
        result = server.command("shell", "--no-imports", "-c", script)
        assert result.returncode == 0, result.stderr
        return rows, json.loads(result.stdout)


def rows_of(connection, query):
    with connection.cursor().copy(f"COPY ({query}) TO STDOUT") as copy:
        return sorted(b"".join(copy).decode().split("\n")[:-1])


def taken_at(release):
    return datetime.fromisoformat(json.loads((release / EXPORT).read_bytes().splitlines()[0])["exported_at"])


def test_this_version_has_been_recorded():
    assert FOLDER / VERSION in all_releases(), "Run `python -m tests.upgrades.record`."


def test_recording_is_small_and_names_no_place_on_any_machine(release):
    with zipfile.ZipFile(release / BACKUP) as file:
        texts = [file.read(name) for name in file.namelist()] + [(release / EXPORT).read_bytes()]

    assert sum(path.stat().st_size for path in release.iterdir()) < 5_000_000
    assert re.findall(rb"/(?:home|root|tmp|var|usr|Users)/|OWNER TO|127\.0\.0\.1", b"".join(texts)) == []


def test_every_row_of_its_backup_is_there(release, restored):
    rows, _ = restored
    recorded = tables_in(release / BACKUP)

    assert len(recorded) > 50
    if release.name != FIRST:
        # Restoring signs the queued tasks anew.
        assert len(recorded.pop(credentials.TASKS)[1]) == len(rows[credentials.TASKS])
    for table, (_, old_rows) in recorded.items():
        assert old_rows or table.startswith(MAY_BE_EMPTY), table
        assert set(old_rows) <= set(rows[table]) if table in GROWING else old_rows == rows[table], table


def test_its_key_and_session_still_work_and_recall_finds_things(release, restored):
    _, seen = restored

    assert seen["recalls"] == notes_of(release)["recalls"]
    assert seen["signed_in"] == (release.name == FIRST)
    assert "Written after the upgrade." in seen["memories"]


def test_it_keeps_its_embedding_model(release, restored):
    _, seen = restored
    _, [row] = tables_in(release / BACKUP)["memories_embeddingmodel"]

    assert seen["model"] in row.split("\t")


def test_its_memories_are_reindexed_in_the_background(release, restored):
    _, seen = restored

    assert seen["not_reindexed"] == 0
    assert seen["inflected"] == [0, 1] or release.name != FIRST


def test_its_llm_key_is_encrypted_and_its_unused_link_still_fits_the_password(release, restored):
    _, seen = restored

    assert seen["llm_key"] == (LLM_KEY if release.name == FIRST else None)
    assert LLM_KEY not in seen["llm_row"]
    assert seen["links_fit"] == ([True] if release.name == FIRST else [])


def test_its_half_done_import_finishes(release, restored):
    _, seen = restored

    assert seen["job"] == "done"
    assert [seen["memories"].count(content) for content in notes_of(release)["imported"]] == [1, 1]


def test_every_record_of_its_export_is_there(release, bud):
    data = (release / EXPORT).read_bytes()
    old = records(data)[:-1]

    with time_machine.travel(taken_at(release)):
        result = imported(bud, EXPORT, data)
        new = records(export(bud))[:-1]
        recalls = {query: bud.recalled(query)[0] for query in notes_of(release)["recalls"]}

    assert (result["imported"], result["problems"]) == (len(old), [])
    # Later versions may add fields. A fact's id is made from those of its scope and entity.
    for before, after in zip(old, new, strict=True):
        names = set(before) - ({"id"} if before["record"] == "fact" else set())
        assert {name: after[name] for name in names} == {name: before[name] for name in names}
    assert recalls == notes_of(release)["recalls"]


def test_newer_export_is_refused_and_nothing_of_it_is_imported(bud):
    data = (all_releases()[-1] / EXPORT).read_bytes()
    job = finished(bud, upload(bud, EXPORT, re.sub(rb'"version": \d+', b'"version": 99', data, count=1)))

    assert "This export has version 99, and this server reads up to" in json.dumps(job)
    assert (job["state"], bud.listed(scope="*")) == ("failed", [])
