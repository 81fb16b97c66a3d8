"""`brainkeep serve`: from an empty folder, or from a crash, to a server that answers."""

import argparse
import os
import sys
from contextlib import suppress

from brainkeep.server import database, home, lifetime, shared_secret
from brainkeep.server.address import Address, argument_parser, prepare_to_listen
from brainkeep.server.console import first_line, say
from brainkeep.server.instance import Instance
from brainkeep.server.postgres.embedded import EmbeddedPostgres
from brainkeep.server.supervisor import Supervisor
from config import environment


def main(arguments: list[str]) -> None:
    parser = argument_parser("serve", "Start the database, the web server and the worker. Ctrl-C stops them.")
    parser.add_argument("--parent", type=int, help=argparse.SUPPRESS)
    options = parser.parse_args(arguments)
    address = Address(options.host, options.port)
    instance = Instance(home.prepare(environment.HOME.read()))
    with suppress(KeyboardInterrupt), instance.claimed():
        lifetime.stop_on_signals(lambda: instance.note(stopping=True))
        if options.parent:
            lifetime.stop_with_parent(options.parent)
        prepare_to_listen(address)
        say(f"Starting Brainkeep, with its data in {instance.home}")
        with database.opened() as postgres, shared_secret.held():
            database.migrate(for_serving=True)
            _serve(address, instance, postgres)


def _serve(address: Address, instance: Instance, postgres: EmbeddedPostgres | None) -> None:
    # These import models, which needs Django set up.
    from accounts.jobs import resume_stalled
    from brainkeep.server import first_run, welcome

    prepare_model()
    # The port was free before the downloads, which may have taken minutes.
    address.check_free()
    key = None
    if not _prints_to_journal():
        key = first_run.set_up()
    elif first_run.set_up_without_key():
        say(welcome.FIRST_START_WITHOUT_SECRETS)
    first_run.leave_brain_ready(address.url, key, previous_url=instance.last_url)
    greeting = welcome.first_start(address.url, key) if key else welcome.later_start(address.url)
    instance.note(url=address.url)
    resume_stalled()
    database.disconnect()
    Supervisor(address, postgres, instance.children).run(lambda: print(greeting, flush=True))


def _prints_to_journal() -> bool:
    """systemd names the stream that it collects, which is no place for a key or a sign-in link."""
    output = os.fstat(sys.stdout.fileno())
    return os.environ.get("JOURNAL_STREAM") == f"{output.st_dev}:{output.st_ino}"


def prepare_model() -> None:
    from inference import embedding
    from memories.vectors import adopt_configured_model

    try:
        embedding.prepare(adopt_configured_model(), say)
    except embedding.ModelUnavailable as error:
        say(f"Warning: {first_line(str(error))}. Until it loads, recall uses keywords alone.")
