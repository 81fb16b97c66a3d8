"""What precedes serving: migrations, the model and the first admin.

It is a process of its own, which spares the supervisor the 60 MB that Django's apps take.
"""

import json
import sys

from django.conf import settings
from django.utils.log import configure_logging

from brainkeep.server import database
from brainkeep.server.address import Address
from brainkeep.server.console import errors_as_messages, first_line, say
from brainkeep.server.supervisor import Child


def run(address: Address | None = None, *, with_key: bool = False, previous_url: str | None = None) -> str:
    """Given the address of a `serve`, it returns the greeting. `with_key` lets a first start show a key there."""
    configure_logging(settings.LOGGING_CONFIG, settings.LOGGING)
    given = [address and [address.host, address.port], with_key, previous_url]
    return Child("set-up", __name__, json.dumps(given)).run_once()


def _set_up(place: tuple[str, int] | None, with_key: bool, previous_url: str | None) -> None:
    database.migrate(for_serving=True)
    # These import models, which needs Django set up.
    from accounts.jobs import resume_stalled
    from brainkeep.server import first_run, welcome

    prepare_model()
    resume_stalled()
    address = Address(*place) if place else None
    if address:
        # The port was free before the downloads, which may have taken minutes.
        address.check_free()
    key = first_run.set_up() if with_key else None
    if not with_key and first_run.set_up_without_key():
        say(welcome.FIRST_START_WITHOUT_SECRETS)
    if address:
        first_run.leave_brain_ready(address.url, key, previous_url=previous_url)
        print(welcome.first_start(address.url, key) if key else welcome.later_start(address.url), end="")
    database.disconnect()


def prepare_model() -> None:
    from inference import embedding
    from memories.vectors import adopt_configured_model

    try:
        embedding.prepare(adopt_configured_model(), say)
    except embedding.ModelUnavailable as error:
        say(f"Warning: {first_line(str(error))}. Until it loads, recall uses keywords alone.")


if __name__ == "__main__":
    with errors_as_messages():
        _set_up(*json.loads(sys.argv[1]))
