"""The ASGI stack of the web process. config/asgi.py passes in the parts that belong to the packages above.

Django runs on a fixed pool of threads rather than under its own ASGI handler, which starts a thread for each request
without limit. So a burst waits its turn in web/admission.py, instead of using up the database's connections.
"""

import asyncio
import threading
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial, reduce
from typing import Any

from a2wsgi import WSGIMiddleware
from starlette.websockets import WebSocketClose

from core import turns
from web.admission import Admission, Work, take_turns
from web.bodies import Admit, Application, Message, Receive, Send, limit_headers, with_whole_body
from web.request_log import log_requests

WsgiApplication = Callable[[Any, Any], Any]

PROBES = ("/healthz", "/readyz")

_DISCONNECTED = "brainkeep.disconnected"


def build(
    django: WsgiApplication,
    threads: ThreadPoolExecutor,
    *,
    admission: Admission,
    work_of: Callable[[Message], Work],
    mcp: Application,
    metrics: Application,
    live: Application,
    uploads: Mapping[str, Admit],
) -> Application:
    routes = {
        ("lifespan", ""): mcp,
        ("http", "/mcp"): mcp,
        ("http", "/metrics"): metrics,
        ("websocket", "/live"): live,
        # A thread each, so that they wait neither for other requests nor for each other.
        **{("http", path): with_whole_body(run_on_threads(ThreadPoolExecutor(1, "probe"), django)) for path in PROBES},
    }
    # From the outside in. Django's own MIDDLEWARE follows.
    stack: list[Callable[[Any], Application]] = [
        log_requests,
        limit_headers,
        partial(_route, routes),
        partial(with_whole_body, uploads=uploads),
        partial(take_turns, admission, work_of),
        partial(run_on_threads, threads),
    ]
    application: Any = django
    return reduce(lambda inner, layer: layer(inner), reversed(stack), application)


def _route(routes: Mapping[tuple[str, str], Application], django: Application) -> Application:
    async def application(scope: Message, receive: Receive, send: Send) -> None:
        default: Application = django if scope["type"] == "http" else WebSocketClose()
        await routes.get((scope["type"], scope.get("path", "").removesuffix("/")), default)(scope, receive, send)

    return application


def run_on_threads(threads: ThreadPoolExecutor, django: WsgiApplication) -> Application:
    """WSGI to ASGI. A download stops when its client disconnects, or it would hold a thread and a snapshot to its end.

    uvicorn drops what is sent to a closed connection without a word, so the event loop listens and tells the thread.
    """

    def respond(environ: Any, start_response: Any) -> Iterator[bytes]:
        with closing(django(environ, start_response)) as response:
            is_streamed = getattr(response, "streaming", False)
            for piece in response:
                yield piece
                if environ["asgi.scope"][_DISCONNECTED].is_set():
                    return
                if is_streamed:
                    turns.give_way()

    adapter: Any = WSGIMiddleware(respond)
    adapter.executor = threads

    async def application(scope: Message, receive: Receive, send: Send) -> None:
        disconnected = threading.Event()
        listeners = []

        async def listen() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            disconnected.set()

        async def send_and_listen(message: Message) -> None:
            # Not before the answer begins, since until then the request's body is Django's to read.
            if message["type"] == "http.response.start" and b"content-disposition" in dict(message["headers"]):
                listeners.append(asyncio.create_task(listen()))
            await send(message)

        try:
            await adapter({**scope, _DISCONNECTED: disconnected}, receive, send_and_listen)
        finally:
            for listener in listeners:
                listener.cancel()

    return application
