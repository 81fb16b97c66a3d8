"""The WebSocket consumer: who may open a socket, which is sent `ready`, then `changed` whenever its page may be
out of date.
"""

import asyncio
import json
import logging
import re
import time
from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO
from urllib.parse import urlsplit

from channels.generic.websocket import AsyncWebsocketConsumer
from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.core.handlers.asgi import ASGIRequest
from django.db import Error as DatabaseError
from django.db import connections

from core.live import Event, Kind
from core.logs import context
from core.text import clean
from dashboard.live.listener import Listener
from dashboard.live.permissions import SocketPermissions, read_permissions
from web.bodies import Application, Message, Receive, Send

DEFAULT_PORTS = {"http": 80, "https": 443}

logger = logging.getLogger(__name__)

ACCESS_ENDED = 4403
SERVER_ERROR = 1011
QUIET_SECONDS = 0.5
# For what no event tells of, such as a session that expires.
RECHECK_SECONDS = 30.0
RETRY_SECONDS = 1.0


@dataclass(frozen=True)
class Subscription:
    session_key: str
    # 0, which is nobody's, where the request names no team.
    team_id: int
    scope: str


def _read_handshake(scope: Message) -> Subscription | None:
    """None for another site's page, which would otherwise listen with its visitor's cookie."""
    try:
        request = ASGIRequest({**scope, "method": "GET"}, BytesIO())
        if not _is_ours(request.headers.get("Origin", ""), request.get_host()):
            return None
        team, name = request.GET.get("team", ""), request.GET.get("scope", "")
    except (SuspiciousOperation, ValueError):
        return None
    team_id = int(team) if re.fullmatch(r"[0-9]{1,10}", team) else 0
    return Subscription(clean(request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")), team_id, clean(name))


def _is_ours(origin: str, host: str) -> bool:
    """Ports count, unlike in Channels' own check: cookies ignore them, so any other app on localhost could connect."""
    scheme = urlsplit(origin).scheme
    # The scheme is the origin's own, since behind a proxy that ends TLS the request's is not known.
    ours = [f"{scheme}://{host}", *settings.CSRF_TRUSTED_ORIGINS]
    return scheme in DEFAULT_PORTS and _site(origin) in map(_site, ours)


def _site(url: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or DEFAULT_PORTS.get(parts.scheme)


class PageConsumer(AsyncWebsocketConsumer):
    """What a browser sends is ignored."""

    def __init__(self, listener: Listener, threads: Executor) -> None:
        super().__init__()
        self._listener = listener
        self._threads = threads
        self._task: asyncio.Task[None] | None = None
        self._woken = asyncio.Event()
        self._heard: set[Event] = set()
        self._has_gap = False
        self._team_id = self._user_id = 0

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)
        finally:
            if self._task:
                self._task.cancel()

    async def connect(self) -> None:
        if (subscription := _read_handshake(self.scope)) is None:
            await self.close()
            return
        # Before the session is checked, as a browser learns the close code only of a socket that was accepted.
        await self.accept()
        self._task = asyncio.create_task(self._serve(subscription))

    def hear(self, event: Event) -> None:
        if event.subject == self._user_id if event.kind == Kind.USER else event.team == self._team_id:
            self._heard.add(event)
            self._woken.set()

    def catch_up(self) -> None:
        self._has_gap = True
        self._woken.set()

    async def _serve(self, subscription: Subscription) -> None:
        code = ACCESS_ENDED
        try:
            if permissions := await self._permissions(subscription):
                self._team_id, self._user_id = subscription.team_id, permissions.user_id
                context.note(user=permissions.user_id, team=subscription.team_id)
                self._listener.join(self)
                await self._relay(subscription, permissions)
        except OSError:  # The browser has gone.
            return
        except Exception:  # Left open, the socket would look live and say nothing.
            logger.exception("A live socket failed")
            code = SERVER_ERROR
        finally:
            self._listener.leave(self)
        with suppress(OSError):
            await self.close(code)

    async def _relay(self, subscription: Subscription, permissions: SocketPermissions) -> None:
        """Returns when access ends."""
        is_ready = False
        recheck_at = time.monotonic() + RECHECK_SECONDS
        while True:
            with suppress(TimeoutError):
                async with asyncio.timeout(recheck_at - time.monotonic()):
                    await self._woken.wait()
            self._woken.clear()
            heard, self._heard = self._heard, set()
            has_gap, self._has_gap = self._has_gap, False
            before = permissions
            # Events come in the order of their commits, so rights are read before what follows them is judged.
            if has_gap or time.monotonic() >= recheck_at or any(e.kind in (Kind.ACCESS, Kind.USER) for e in heard):
                if (current := await self._permissions(subscription)) is None:
                    return
                permissions, recheck_at = current, time.monotonic() + RECHECK_SECONDS
            if has_gap and not is_ready:
                is_ready = True
                await self.send(json.dumps({"event": "ready"}))
            elif is_ready and (has_gap or permissions != before or any(map(permissions.hears, heard))):
                await self.send(json.dumps({"event": "changed"}))
                await asyncio.sleep(QUIET_SECONDS)

    async def _permissions(self, subscription: Subscription) -> SocketPermissions | None:
        """Waits while the database is away, so nothing is sent on rights that could not be checked."""

        def read() -> SocketPermissions | None:
            try:
                return read_permissions(subscription.session_key, subscription.team_id, subscription.scope)
            finally:
                connections.close_all()

        while True:
            try:
                return await asyncio.get_running_loop().run_in_executor(self._threads, read)
            except DatabaseError:
                await asyncio.sleep(RETRY_SECONDS)


def live_socket(threads: Executor) -> Application:
    """The ASGI application of /live. Its sockets share one listener."""
    listener = Listener()
    return lambda scope, receive, send: PageConsumer(listener, threads)(scope, receive, send)
