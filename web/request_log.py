"""Request logging: an id, one log line and its figures for every request and socket. A path may hold a token or a
name, so its route's pattern is logged instead.
"""

import logging
import re
import secrets
import time
from functools import cache

from django.conf import settings
from django.contrib.admindocs.views import simplify_regex
from django.http import HttpRequest
from django.http.response import HttpResponseBase
from django.urls import Resolver404, ResolverMatch, resolve
from prometheus_client import Counter, Gauge, Histogram
from starlette.responses import JSONResponse

from core.logs import context
from core.metrics import REGISTRY, SECONDS
from language.secrets import find_secrets
from web.bodies import Application, Message, Receive, Send
from web.errors import no_such_route
from web.middleware import Handler

# Operators filter by this name.
logger = logging.getLogger("brainkeep.monitoring.requests")

UNMATCHED = "unmatched"
STATIC = "/static/<file>"
OUTSIDE_DJANGO = ("/mcp", "/live", "/metrics")
# Asked for all day long, by machines.
ROUTINE = ("/healthz", "/readyz", "/metrics", STATIC)
HEADER = b"x-request-id"
METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS")
SOCKET = "WEBSOCKET"
# nginx's status for a client that left before its answer.
CLIENT_LEFT = 499

_SANE_ID = re.compile(rb"[\w.:=-]{1,128}")
_ANSWERS = ("http.response.start", "websocket.accept", "websocket.http.response.start")

_REQUESTS = Counter(
    "brainkeep_requests", "Requests answered and sockets closed.", ["method", "route", "status"], registry=REGISTRY
)
_SECONDS = Histogram(
    "brainkeep_request_seconds",
    "Time from a request's arrival to the end of its answer, refusals left out.",
    ["method", "route"],
    buckets=SECONDS,
    registry=REGISTRY,
)
_OPEN = Gauge("brainkeep_requests_open", "Requests being served or waiting for a thread.", registry=REGISTRY)
_SOCKETS = Gauge("brainkeep_sockets_open", "Live sockets of the dashboard.", registry=REGISTRY)


def log_requests(inner: Application) -> Application:
    async def application(scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            await inner(scope, receive, send)
            return
        request = _LoggedRequest(scope, send)
        with context.about(request.fields), (_SOCKETS if request.method == SOCKET else _OPEN).track_inprogress():
            try:
                await inner(scope, receive, request.send)
            except Exception:
                logger.exception("A request failed")
                await request.fail(receive)
            finally:
                request.finish()

    return application


class _LoggedRequest:
    def __init__(self, scope: Message, send: Send) -> None:
        self._scope = scope
        self._send = send
        self._started = time.perf_counter()
        self._status = 0
        given = next((value for name, value in scope["headers"] if name == HEADER), b"")
        is_usable = _SANE_ID.fullmatch(given) and not find_secrets(given.decode())
        self._id = given if is_usable else secrets.token_hex(12).encode()
        self.method = SOCKET if scope["type"] == "websocket" else scope["method"]
        if scope["type"] == "http" and self.method not in METHODS:
            self.method = "OTHER"
        self.fields: context.Fields = {"request_id": self._id.decode()}

    async def send(self, message: Message) -> None:
        if message["type"] in _ANSWERS:
            self._status = message.get("status", 101)
            message = {**message, "headers": [*(message.get("headers") or ()), (HEADER, self._id)]}
        elif message["type"] == "websocket.close":
            self._status = self._status or 403
        await self._send(message)

    async def fail(self, receive: Receive) -> None:
        """Where the answer has begun, uvicorn cuts the connection, so that half of it does not pass for the whole."""
        if not self._status and self.method != SOCKET:
            message = f"The server failed on this request. {context.where_to_look()}"
            answer = JSONResponse({"error": {"code": "server_error", "message": message, "fields": {}}}, 500)
            await answer(self._scope, receive, self.send)  # type: ignore[arg-type]
        self._status = 500

    def finish(self) -> None:
        seconds = time.perf_counter() - self._started
        status = self._status or CLIENT_LEFT
        route = str(self.fields.pop("route", "")) or _route_of_path(self._scope["path"])
        _REQUESTS.labels(self.method, route, status).inc()
        # Quick refusals would flatter the times, and let a stranger add a histogram for each method of each route.
        if self.method != SOCKET and not 400 <= status < 500:
            _SECONDS.labels(self.method, route).observe(seconds)
        self.fields.update(method=self.method, route=route, status=status, duration_ms=round(seconds * 1000, 1))
        logger.log(_level(route, status), "request")


def _level(route: str, status: int) -> int:
    if status == 500:
        return logging.ERROR
    # /readyz answers 503 at every start.
    is_routine = route in ROUTINE and (status < 400 or status == 503)
    return logging.DEBUG if is_routine else logging.INFO


def note_route(get_response: Handler) -> Handler:
    """Middleware that passes on what Django has resolved anyway."""

    def middleware(request: HttpRequest) -> HttpResponseBase:
        response = get_response(request)
        if request.resolver_match:
            context.note(route=_route_of_match(request.resolver_match))
        return response

    return middleware


def _route_of_path(path: str) -> str:
    """For a request that was answered before Django chose a view."""
    bare = path.removesuffix("/")
    if bare in OUTSIDE_DJANGO:
        return bare
    if path.startswith(str(settings.STATIC_URL)):
        return STATIC
    try:
        return _route_of_match(resolve(bare if path.startswith("/api/") else path))
    except Resolver404:
        return UNMATCHED


def _route_of_match(match: ResolverMatch) -> str:
    return UNMATCHED if match.func is no_such_route else _readable(match.route)


@cache
def _readable(route: str) -> str:
    return re.sub(r"<\w+:", "<", simplify_regex(route.replace("/?$", "")))
