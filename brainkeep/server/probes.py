"""The liveness and readiness probes, /healthz and /readyz, and the warm-up."""

import threading
from contextlib import suppress

from django.db import Error as DatabaseError
from django.db import connection
from django.http import HttpRequest, JsonResponse
from django.urls import get_resolver

from brainkeep.server import runtime
from core.errors import Unavailable
from core.postgres import replicas
from inference import embedding
from memories.vectors import current_model
from web.errors import problem_response


def alive(request: HttpRequest) -> JsonResponse:
    return JsonResponse({"status": "alive"})


def ready(request: HttpRequest) -> JsonResponse:
    try:
        embedding.load(current_model().name, wait_seconds=0)
    except DatabaseError:
        return problem_response(Unavailable("The database is not answering."))
    except embedding.ModelUnavailable:
        # Anyone may ask here, and the cause can name folders of this machine.
        return problem_response(Unavailable("The embedding model is not loaded. The server's log says why."))
    return JsonResponse({"status": "ready"})


def warm_up() -> None:
    """Load the routes and begin to load the model, so that the first request does not pay for them."""

    def load() -> None:
        # Whatever fails here is tried again by the first request that needs it.
        with suppress(DatabaseError, embedding.ModelUnavailable):
            embedding.load(current_model().name, wait_seconds=0)
        connection.close()

    replicas.configured()
    get_resolver().url_patterns  # noqa: B018
    # Before the model, which must be freed after a switch.
    runtime.freeze()
    threading.Thread(target=load, name="warm-up", daemon=True).start()
