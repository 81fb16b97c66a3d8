"""`brainkeep serve`: from an empty folder, or from a crash, to a server that answers."""

import argparse
import os
import sys
from contextlib import suppress

from brainkeep.server import database, home, lifetime, set_up, shared_secret
from brainkeep.server.address import Address, argument_parser, prepare_to_listen
from brainkeep.server.console import say
from brainkeep.server.instance import Instance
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
            greeting = set_up.run(address, with_key=not _prints_to_journal(), previous_url=instance.last_url)
            instance.note(url=address.url)
            Supervisor(address, postgres, instance.children).run(lambda: print(greeting, flush=True))


def _prints_to_journal() -> bool:
    """systemd names the stream that it collects, which is no place for a key or a sign-in link."""
    output = os.fstat(sys.stdout.fileno())
    return os.environ.get("JOURNAL_STREAM") == f"{output.st_dev}:{output.st_ino}"
