"""`brainkeep web` and `brainkeep worker`: one part each, with all of their state in a Postgres that they share."""

import argparse
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psycopg
from psycopg import pq
from psycopg.conninfo import make_conninfo

from brainkeep.server import database, lifetime, set_up, shared_secret
from brainkeep.server.address import Address, argument_parser, prepare_to_listen
from brainkeep.server.console import StartupError, say
from brainkeep.server.supervisor import Supervisor
from config import environment

# Where all machines start at once, Postgres may be the last.
DATABASE_WAIT_SECONDS = 60.0
POLL_SECONDS = 0.5
# A ping cannot be interrupted, so this is also how long a signal may have to wait.
PING_SECONDS = 2
NEW_SECRET = "`openssl rand -hex 32` makes one"


def web(arguments: list[str]) -> None:
    parser = argument_parser("web", "Start a web server alone. It needs DATABASE_URL and BRAIN_SECRET_KEY.")
    options = parser.parse_args(arguments)
    address = Address(options.host, options.port)
    _check_settings("web")
    prepare_to_listen(address)
    with suppress(KeyboardInterrupt), _joined():
        # The port was free before the waiting and the downloads, which may have taken minutes.
        address.check_free()
        Supervisor(address, worker=False).run(lambda: say(f"Brainkeep is running at {address.url}"))


def worker(arguments: list[str]) -> None:
    description = "Start a worker alone. It needs DATABASE_URL and BRAIN_SECRET_KEY."
    argparse.ArgumentParser(prog="brainkeep worker", description=description).parse_args(arguments)
    _check_settings("worker")
    with suppress(KeyboardInterrupt), _joined():
        Supervisor(None).run(lambda: say("Brainkeep is running a worker"))


def _check_settings(command: str) -> None:
    needs = {
        environment.DATABASE_URL: "the Postgres that all web processes and workers share",
        environment.SECRET_KEY: f"the same in every process ({NEW_SECRET})",
    }
    if missing := [f"{setting.name}, {what}" for setting, what in needs.items() if not setting.read()]:
        raise StartupError(f"`{command}` needs {', and '.join(missing)}. On one machine, `serve` needs no settings.")


@contextmanager
def _joined() -> Iterator[None]:
    lifetime.stop_on_signals()
    for url in dict.fromkeys([environment.direct_database_url(), environment.DATABASE_URL.read()]):
        wait_for_database(url)
    with database.opened(), shared_secret.held():
        set_up.run()
        yield


def wait_for_database(url: str, seconds: float = DATABASE_WAIT_SECONDS) -> None:
    """Returns when it takes connections or the time is up. Connecting then says what is wrong, if anything is."""
    try:
        target = make_conninfo(url, connect_timeout=PING_SECONDS).encode()
    except psycopg.ProgrammingError:
        return

    def is_away() -> bool:
        # A wrong password counts as an answer, and is not waited out.
        return pq.PGconn.ping(target) in (pq.Ping.REJECT, pq.Ping.NO_RESPONSE)

    deadline = time.monotonic() + seconds
    if is_away():
        say(f"Waiting up to {seconds:g} s for the database")
        while time.monotonic() < deadline and is_away():
            time.sleep(POLL_SECONDS)
