"""Backing up and restoring with DATABASE_URL, as a role that is no superuser."""

import subprocess
from pathlib import Path

import psycopg
import pytest
from django.apps import apps
from django.core.signing import Signer
from django.db import connection

from brainkeep.backup import archive, pg_dump
from brainkeep.backup.create import back_up
from brainkeep.backup.restore import restore_backup
from brainkeep.server import schema
from brainkeep.server.console import StartupError
from core.database import fetch
from testkit.server import Server
from tests.backup.databases import PASSWORD, hosted_database, query
from tests.backup.files import forged, tables_in
from tests.upgrades.releases import BACKUP, all_releases

SAMPLE = all_releases()[-1] / BACKUP
SECRET_KEY = "another key than the backup's, and long enough for Django"
MEMORIES = "SELECT id, content FROM memories_memory ORDER BY 1"


@pytest.fixture(scope="module")
def server(django_db_setup, tmp_path_factory):
    """Never started. Its database holds the sample, and keeps pgvector in another schema than the sample's did."""
    with hosted_database(pgvector_schema="extensions") as url:
        server = Server(tmp_path_factory.mktemp("hosted"), DATABASE_URL=url, BRAIN_SECRET_KEY=SECRET_KEY)
        server.restoring = server.command("restore", str(SAMPLE))
        assert server.restoring.returncode == 0, server.restoring.stderr
        yield server


@pytest.fixture
def url(server):
    return server.environment["DATABASE_URL"]


@pytest.fixture
def refusal(server, url, monkeypatch):
    """The reason why an operation gives up, having changed no memory."""
    for name in ("BRAIN_HOME", "BRAIN_SECRET_KEY", "DATABASE_URL"):
        monkeypatch.setenv(name, server.environment[name])
    # It would close the tests' own connections.
    monkeypatch.setattr("brainkeep.server.database.disconnect", lambda: None)

    def attempt(operation, path, **options):
        before = query(url, MEMORIES)
        with pytest.raises(StartupError) as refused:
            operation(path, **options)
        assert query(url, MEMORIES) == before
        return str(refused.value)

    return attempt


def test_under_another_secret_key_queued_tasks_are_signed_again(server, url):
    signer = Signer(key=SECRET_KEY, salt="brainkeep")
    payloads = query(url, "SELECT payload FROM django_q_ormq")

    assert len([signer.unsign(payload) for (payload,) in payloads]) > 0
    assert "people must sign in again" in server.restoring.stderr
    assert not server.home.exists()


def test_backup_holds_what_was_restored_and_no_table_of_anybody_else(server, url):
    query(url, "CREATE TABLE IF NOT EXISTS somebody_elses ()")

    result = server.command("backup")

    path = Path(result.stdout.strip())
    assert path.parent == server.folder, result.stderr
    tables, sample = tables_in(path), tables_in(SAMPLE)
    assert "somebody_elses" not in tables
    assert [len(tables[name][1]) for name in sample if name.startswith("memories_")] == [
        len(rows) for name, (_, rows) in sample.items() if name.startswith("memories_")
    ]
    with archive.read(path) as backup:
        assert backup.manifest.schemas == ["extensions", "public"]
        assert backup.secret_key != SECRET_KEY
    assert [tables[name][1] for name in ("django_session", "accounts_signinlink")] == [[], []]


def test_replacing_keeps_a_revoked_key_revoked(server, url):
    keys = "SELECT prefix, revoked_at FROM accounts_key ORDER BY 1"
    query(url, "UPDATE accounts_key SET revoked_at = now() WHERE id = (SELECT min(id) FROM accounts_key)")
    before = query(url, keys)

    result = server.command("restore", "--replace", str(SAMPLE))

    assert result.returncode == 0, result.stderr
    assert query(url, keys) == before


def test_password_is_on_no_command_line(url, monkeypatch, tmp_path):
    commands, start = [], subprocess.Popen
    monkeypatch.setattr(subprocess, "Popen", lambda command, **more: commands.append(command) or start(command, **more))
    with psycopg.connect(url) as holder:
        program = pg_dump.find(holder.info.server_version // 10_000, tmp_path, embedded=False)
        [(snapshot,)] = holder.execute("SELECT pg_export_snapshot()")
        dump = b"".join(pg_dump.run(program, f"{url}?sslpassword=hunter2", snapshot, ["accounts_team"]))

    assert b"acme" in dump
    assert "--dbname" in str(commands)
    assert [secret for secret in (PASSWORD[:4], "p%40ss", "hunter2") if secret in str(commands)] == []


def test_postgres_that_no_pg_dump_here_can_read_is_one_line(tmp_path):
    with pytest.raises(StartupError, match=r"needs pg_dump 99 or later.*postgresql-client-99"):
        pg_dump.find(99, tmp_path, embedded=False)


def test_backup_overwrites_no_other_file(server, refusal):
    (server.folder / "thesis.txt").write_text("years of work")

    assert "is no Brainkeep backup, so it was left alone" in refusal(back_up, server.folder / "thesis.txt")
    assert (server.folder / "thesis.txt").read_text() == "years of work"


def test_backup_replaces_one_of_its_own_database_alone(server, refusal):
    other = forged(SAMPLE, server.folder / "other.zip", created_at="2020-01-01T00:00:00+00:00")
    before = other.read_bytes()
    assert "is a backup of another database" in refusal(back_up, other)
    assert other.read_bytes() == before

    own = forged(SAMPLE, server.folder / "own.zip", taken_at="long ago")
    back_up(own)
    with archive.read(own) as replaced:
        assert replaced.manifest.taken_at != "long ago"


def test_database_with_data_is_kept_unless_told(refusal):
    assert "already holds data" in refusal(restore_backup, SAMPLE, replace=False)


def test_database_is_not_pulled_from_under_a_worker_on_another_machine(url, refusal):
    with psycopg.connect(url, application_name="brainkeep worker 0.1.0 elsewhere:7"):
        assert "in use by: brainkeep worker 0.1.0 elsewhere:7" in refusal(restore_backup, SAMPLE, replace=True)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"brainkeep_version": "99.0"}, "from a newer Brainkeep (99.0)"),
        ({"migrations": ["memories.9999_dreams"]}, "lacks its migrations memories.9999_dreams"),
        ({"edit_dump": lambda dump: dump.replace(b"Porto", b"Braga") + b"SELECT 1 / 0;\n"}, "division by zero"),
        ({"edit_dump": lambda dump: dump[: dump.index(b"COPY public.memories_memory")]}, "has no rows of"),
    ],
)
def test_backup_that_cannot_be_loaded_changes_nothing(refusal, tmp_path, changes, cause):
    assert cause in refusal(restore_backup, forged(SAMPLE, tmp_path / "odd.zip", **changes), replace=True)


def test_backups_take_all_that_migrations_make(db):
    """They take tables, with what belongs to those, and functions by name. A type of ours would be lost."""
    connection.ensure_connection()
    loose = fetch(
        """
        SELECT pg_describe_object(classid, objid, 0) FROM pg_depend WHERE refobjid = 'public'::regnamespace
        AND classid <> 'pg_extension'::regclass AND objid NOT IN (SELECT objid FROM pg_depend WHERE deptype = 'e')
        AND objid NOT IN (SELECT oid FROM pg_class WHERE relkind IN ('r', 'S'))
        """
    )

    assert sorted(loose) == sorted((f"function {each}",) for each in schema.functions(connection.connection))
    tables = {model._meta.db_table for model in apps.get_models(include_auto_created=True)}
    assert set(schema.tables(connection.connection)) == tables | {"django_migrations"}
