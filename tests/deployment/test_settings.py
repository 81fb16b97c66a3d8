"""What a deployment is told of its settings."""

import os
import socket

import pytest

from brainkeep.server import requirements, shared_secret
from brainkeep.server.address import Address, prepare_to_listen
from brainkeep.server.console import StartupError
from brainkeep.server.postgres.embedded import EmbeddedPostgres
from brainkeep.server.standalone import wait_for_database
from config import environment
from testkit.server import Server, free_port, wait_until
from tests.deployment.machines import Machine


@pytest.fixture
def server(tmp_path):
    return Server(tmp_path)


@pytest.fixture
def nowhere():
    with socket.socket() as never_listens:
        never_listens.bind(("127.0.0.1", 0))
        yield f"postgres://me@127.0.0.1:{never_listens.getsockname()[1]}/x"


def test_deployment_check_is_clean_with_an_https_address(server):
    result = server.command("check", "--deploy", "--fail-level=WARNING", BRAIN_PUBLIC_URL="https://brain.example.com")

    assert result.returncode == 0, result.stderr


def test_part_that_lacks_a_setting_names_it_and_makes_no_data_folder(server, nowhere):
    without_secret = server.command("web", DATABASE_URL=nowhere, BRAIN_SECRET_KEY=" ")
    without_database = server.command("worker", BRAIN_SECRET_KEY="shared")

    assert (without_secret.returncode, without_database.returncode) == (1, 1)
    assert without_secret.stderr.startswith("brainkeep: `web` needs BRAIN_SECRET_KEY,")
    assert without_database.stderr.startswith("brainkeep: `worker` needs DATABASE_URL,")
    assert not server.home.exists()


def test_part_that_waits_for_its_database_stops_cleanly(tmp_path, nowhere):
    worker = Machine(tmp_path / "worker", "worker", DATABASE_URL=nowhere, BRAIN_SECRET_KEY="shared")
    worker.launch()
    worker.says("for the database")
    worker.stop()

    assert (worker.process.returncode, worker.output.split()[-1]) == (0, "Stopping")


def test_waiting_for_a_database_ends_by_itself(nowhere, capsys):
    wait_for_database(nowhere, seconds=0.1)

    assert capsys.readouterr().err == "Waiting up to 0.1 s for the database\n"


def test_secret_key_is_guarded_again_after_a_lost_connection_and_free_once_all_have_stopped(tmp_path, monkeypatch):
    def is_refused(secret):
        with monkeypatch.context() as other:
            other.setenv("BRAIN_SECRET_KEY", secret)
            try:
                with shared_secret.held():
                    return False
            except StartupError:
                return True

    monkeypatch.setattr(shared_secret, "CHECK_SECONDS", 0.05)
    monkeypatch.setenv("BRAIN_SECRET_KEY", "first")
    with EmbeddedPostgres(tmp_path, durable=False) as postgres:
        monkeypatch.setenv("DATABASE_URL", postgres.url)
        with shared_secret.held(), requirements.connect(postgres.url) as outside:
            holders = "FROM pg_locks WHERE locktype = 'advisory' AND mode = 'ShareLock'"
            outside.execute(f"SELECT pg_terminate_backend(pid, 60000) {holders}")
            wait_until(lambda: outside.execute(f"SELECT {holders}").rowcount)
            assert (is_refused("first"), is_refused("second")) == (False, True)
        wait_until(lambda: not is_refused("second"))


@pytest.mark.parametrize(
    ("named", "believed"),
    [
        ({}, "127.0.0.1,::1"),
        ({"FORWARDED_ALLOW_IPS": "10.0.0.9"}, "10.0.0.9"),
        ({"BRAIN_TRUSTED_PROXIES": "10.0.0.5, fd00::1/8,", "FORWARDED_ALLOW_IPS": "*"}, "10.0.0.5/32,fd00::/8"),
    ],
)
def test_proxies_are_loopback_unless_named(monkeypatch, named, believed):
    monkeypatch.setattr(os, "environ", dict(named))
    prepare_to_listen(Address(port=free_port()))

    assert os.environ["FORWARDED_ALLOW_IPS"] == believed


@pytest.mark.parametrize("value", ["*", "proxy.example.com", "10.0.0.5 10.0.0.6", "10.0.0.0/33"])
def test_proxy_that_is_no_address_is_refused(monkeypatch, value):
    monkeypatch.setenv("BRAIN_TRUSTED_PROXIES", value)
    with pytest.raises(environment.BadSetting, match=r"^BRAIN_TRUSTED_PROXIES must be addresses"):
        environment.TRUSTED_PROXIES.read()


def test_proxy_that_names_no_scheme_is_not_sent_in_circles(client, settings):
    settings.TLS_ORIGIN, settings.ALLOWED_HOSTS = "https://brain.example.com", ["brain.example.com"]

    def status(**headers):
        return client.post("/api/none", headers={"Host": "brain.example.com", **headers}).status_code

    assert status(x_forwarded_for="10.0.0.7") == 404
    assert status(x_forwarded_for="10.0.0.7", x_forwarded_proto="http") == 308
