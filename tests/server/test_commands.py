import re
import socket

import psycopg
import pytest

from brainkeep.server.console import StartupError
from brainkeep.server.postgres.embedded import EmbeddedPostgres
from brainkeep.server.requirements import check_versions
from config import environment
from testkit.database import copy_migrated_database


@pytest.fixture(scope="module")
def own_postgres(tmp_path_factory):
    """Stands for a user's own. Never TEST_DATABASE_URL, since these tests damage it on purpose."""
    with EmbeddedPostgres(tmp_path_factory.mktemp("own-postgres"), durable=False) as postgres:
        yield postgres.url


def new_database(url, name, options=""):
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} {options}")
    return f"{url.rpartition('/')[0]}/{name}"


def refusal(server, **settings):
    """The one line with which `serve` gives up."""
    result = server.command("serve", "--port", str(server.port), **settings)
    lines = [line for line in result.stderr.splitlines() if not line.startswith("Starting Brainkeep")]
    assert (result.returncode, result.stdout, len(lines)) == (1, "", 1), result.stderr
    return lines[0]


def test_createkey_with_the_server_down_prints_the_key_alone_and_stops_postgres(server):
    result = server.command("createkey", "--team", "acme", "--agent", "bud")

    assert re.fullmatch(r"bk_\w+\n", result.stdout), result.stderr
    assert server.postmaster() is None
    assert not (server.home / "postgres" / "data" / "postmaster.pid").exists()


def test_first_start_writes_no_secret_to_systemds_journal(server):
    copy_migrated_database(server.home)
    (log := server.folder / "serve.log").touch()
    server.environment["JOURNAL_STREAM"] = f"{log.stat().st_dev}:{log.stat().st_ino}"

    server.start(for_model=False)

    assert "`brainkeep signin` prints a sign-in link" in server.output
    assert not re.search("bk_|/sign-in/", server.output)


def test_own_postgres_is_used_instead_of_the_embedded_one(server, own_postgres):
    url = new_database(own_postgres, "own")

    result = server.command("createkey", "--team", "acme", "--agent", "bud", DATABASE_URL=url)

    assert result.returncode == 0, result.stderr
    with psycopg.connect(url) as connection:
        assert connection.execute("SELECT name FROM accounts_team").fetchall() == [("acme",)]
    assert not (server.home / "postgres").exists()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [(["--help"], "BRAIN_HOME"), (["--version"], "brainkeep 0"), (["createkey", "--help"], "--team")],
)
def test_help_and_version_need_no_data_folder(server, arguments, expected):
    assert expected in server.command(*arguments).stdout
    assert not server.home.exists()


def test_mistyped_command_gets_a_suggestion_and_creates_nothing(server):
    assert "Did you mean 'serve'?" in server.command("server").stderr
    assert not server.home.exists()


def test_busy_port_is_one_line_before_any_database_is_made(server):
    with socket.create_server(("127.0.0.1", server.port)):
        assert f"Port {server.port} is already in use" in refusal(server)
    assert not (server.home / "postgres").exists()


def test_unusable_file_in_the_data_folder_is_one_line(server):
    (server.home / "secret-key").mkdir(parents=True)

    assert f"Cannot use {server.home / 'secret-key'}" in refusal(server)


def test_bad_setting_is_one_line(server):
    assert "BRAIN_EMBEDDING_RUNTIME must be one of" in refusal(server, BRAIN_EMBEDDING_RUNTIME="fast")


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        (environment.HOME, __file__),
        (environment.HOME, "~no-such-user/data"),
        (environment.HOME, "/" + "long" * 100),
        (environment.PUBLIC_URL, "https://"),
        (environment.PUBLIC_URL, "brain.example.com"),
        (environment.PUBLIC_URL, "https://example.com/brain"),
    ],
)
def test_unusable_value_names_its_setting(monkeypatch, setting, value):
    monkeypatch.setenv(setting.name, value)
    with pytest.raises(environment.BadSetting, match=f"^{setting.name} must be"):
        setting.read()


def test_public_url_is_spelled_as_a_browser_sends_it(monkeypatch):
    monkeypatch.setenv("BRAIN_PUBLIC_URL", "HTTPS://Brain.Example.com:8443/")
    assert environment.PUBLIC_URL.read() == "https://brain.example.com:8443"


def test_unreachable_database_is_one_line_without_the_password(server):
    with socket.socket() as never_listens:
        never_listens.bind(("127.0.0.1", 0))
        line = refusal(server, DATABASE_URL=f"postgres://me:hunter2@127.0.0.1:{never_listens.getsockname()[1]}/x")

    assert "Cannot reach the database" in line
    assert "hunter2" not in line


def test_missing_pgvector_is_one_line(server, own_postgres):
    without_extensions = f"{own_postgres}?options=-cextension_control_path%3D/no-extensions"

    assert "lacks pgvector" in refusal(server, DATABASE_URL=without_extensions)


def test_pgvector_that_only_a_superuser_can_switch_on_is_one_line(server, own_postgres):
    with psycopg.connect(own_postgres, autocommit=True) as connection:
        connection.execute("CREATE ROLE plain LOGIN PASSWORD 'plain'")
    url = re.sub(r"//.*@", "//plain:plain@", new_database(own_postgres, "plain", "OWNER plain"))

    assert "CREATE EXTENSION vector" in refusal(server, DATABASE_URL=url)


@pytest.mark.parametrize(("postgres", "pgvector", "named"), [(15, "0.8.1", "Postgres 15"), (16, "0.7.4", "0.7.4")])
def test_old_versions_are_refused(postgres, pgvector, named):
    check_versions(16, "0.10.0")
    with pytest.raises(StartupError, match=named):
        check_versions(postgres, pgvector)
