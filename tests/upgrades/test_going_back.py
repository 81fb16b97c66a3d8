"""An older version, which this one plays, meets a database that a newer one has migrated."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import migrations
from django.db.migrations.loader import MigrationLoader

from brainkeep.server import schema
from brainkeep.server.console import StartupError
from core.release import VERSION
from testkit.server import Server, free_port
from tests.backup.databases import hosted_database, query
from tests.backup.files import tables_in
from tests.upgrades.releases import BACKUP, all_releases

UPGRADE = """
    INSERT INTO django_migrations (app, name, applied)
        VALUES ('memories', '9999_dreams', now()), ('dreams', '0001_initial', now());
    CREATE TABLE dreams_dream (memory_id bigint REFERENCES memories_memory);
    DELETE FROM memories_keptcopy;
    CREATE TABLE somebody_elses AS SELECT 'left alone' AS note;
"""


def test_every_command_refuses_a_newer_database_until_an_older_backup_replaces_it(django_db_setup, tmp_path):
    backup = all_releases()[-1] / BACKUP
    with hosted_database() as url:
        server = Server(tmp_path, DATABASE_URL=url, BRAIN_SECRET_KEY="s" * 50)
        assert server.command("restore", str(backup)).returncode == 0
        query(url, UPGRADE)
        commands = [["serve", f"--port={free_port()}"], ["web", f"--port={free_port()}"], ["worker"]]
        commands += [["migrate"], ["showmigrations"], ["backup"]]

        with ThreadPoolExecutor(3) as pool:
            results = list(pool.map(lambda command: server.command(*command), commands))

        for result in results:
            assert (result.returncode, result.stdout) == (1, ""), result.args
            assert result.stderr.splitlines()[-1].startswith(
                f"brainkeep: The database was upgraded by a newer Brainkeep than this one ({VERSION}):"
                " it has dreams.0001_initial, memories.9999_dreams. Run the newer version, or go back"
            ), result.args

        result = server.command("restore", "--replace", str(backup))

        assert result.returncode == 0, result.stderr
        assert query(url, "SELECT to_regclass('dreams_dream'), note FROM somebody_elses") == [(None, "left alone")]
        assert query(url, "SELECT count(*) FROM memories_keptcopy") == [
            (len(tables_in(backup)["memories_keptcopy"][1]),)
        ]


def test_migrations_that_a_squash_has_replaced_are_not_taken_for_newer(monkeypatch):
    load_disk = MigrationLoader.load_disk

    def with_a_squash(loader):
        load_disk(loader)
        squashed = loader.disk_migrations["dreams", "0001_squashed"] = migrations.Migration("0001_squashed", "dreams")
        squashed.replaces = [("dreams", "0002_gone")]

    monkeypatch.setattr(MigrationLoader, "load_disk", with_a_squash)

    assert schema.unknown([("dreams", "0002_gone"), ("dreams", "0003_new")]) == [("dreams", "0003_new")]


def test_another_projects_database_is_not_called_newer():
    with pytest.raises(StartupError, match=r"another Django project \(it has shop\.0001_initial\)"):
        schema.refuse_newer({("auth", "0001_initial"), ("shop", "0001_initial")})
