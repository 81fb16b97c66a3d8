"""Admission control: teams take turns for the request threads, and the excess waits here, on the event loop.

Each team has a queue for each kind of work, so its reads never stand behind its own batches or blocked writes.
"""

import asyncio
import hashlib
from collections import Counter, OrderedDict, deque
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Executor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from enum import Enum
from itertools import count

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connections
from django.http.cookie import parse_cookie

from core.errors import Problem
from core.logs import context
from core.turns import Activity, Turn
from web.bodies import Application, Message, Receive, Send

# A write with a larger body keeps the model busy for as long as a batch does.
BULK_BYTES = 16 * 1024
REMEMBERED_CREDENTIALS = 20_000
# Limits also loosen as time passes, when no request ends to say so.
RECHECK_SECONDS = 0.1
# Of the threads, the share that only reads may take, and the share kept for teams that run nothing of that kind yet.
KEPT_FOR_READS = 1 / 3
KEPT_FOR_NEWCOMERS = 1 / 6
# More reads than this only pass the interpreter back and forth: four at once answer a sixth fewer a second.
BUSY_READS = 3


class Work(Enum):
    """A kind of request, and how many of it a team may run at once: alone, and beside other teams."""

    READ = "read", 8, 3
    WRITE = "write", 8, 2
    BULK = "bulk", 3, 1
    # It mostly waits: for an LLM, another server or a client that downloads.
    SLOW = "slow", 4, 4
    # It holds thousands of memories at once, so the whole process runs only one.
    UPKEEP = "upkeep", 1, 1
    # Finding the team of a credential that is new to this process.
    LOOKUP = "lookup", 2, 2

    def __init__(self, label: str, alone: int, in_company: int) -> None:
        self.alone, self.in_company = alone, in_company


_QUICK = (Work.READ, Work.LOOKUP)
# All callers of no known team count as one, None.
Lane = tuple[int | None, Work]


class Scheduler:
    """Fair queueing. A thread goes to the team that runs the fewest requests, then to the one served longest ago."""

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._activity = Activity()
        self._running: dict[Turn, Lane] = {}
        self._waiting: dict[Lane, deque[asyncio.Future[Turn]]] = {}
        self._served: dict[Lane, int] = {}
        self._serial = count(1)
        self._recheck: asyncio.TimerHandle | None = None

    @asynccontextmanager
    async def turn(self, team: int | None, work: Work) -> AsyncIterator[None]:
        self._activity.hear_from(team)
        ticket: asyncio.Future[Turn] = asyncio.get_running_loop().create_future()
        self._waiting.setdefault((team, work), deque()).append(ticket)
        self._dispatch()
        try:
            with self._activity.during(await ticket):
                yield
        finally:
            if ticket.done() and not ticket.cancelled():
                del self._running[ticket.result()]
            self._dispatch()

    def _dispatch(self) -> None:
        while ready := [lane for lane in self._waiting if self._has_room(lane)]:
            busy = Counter(team for team, _ in self._running.values())
            self._start(min(ready, key=lambda lane: (busy[lane[0]], self._served.get(lane, 0))))
        if self._recheck:
            self._recheck.cancel()
        self._recheck = None
        if self._waiting:
            self._recheck = asyncio.get_running_loop().call_later(RECHECK_SECONDS, self._dispatch)
        elif not self._running:
            self._served.clear()

    def _start(self, lane: Lane) -> None:
        ticket = self._waiting[lane].popleft()
        if not self._waiting[lane]:
            del self._waiting[lane]
        if not ticket.cancelled():
            turn = Turn(lane[0], is_read=lane[1] is Work.READ)
            self._running[turn], self._served[lane] = lane, next(self._serial)
            ticket.set_result(turn)

    def _has_room(self, lane: Lane) -> bool:
        team, work = lane
        own = [turn for turn, its in self._running.items() if its == lane]
        threads = round(self._threads * (1 - KEPT_FOR_NEWCOMERS)) if own else self._threads
        if len(own) >= work.alone or len(self._running) >= threads:
            return False
        lasting = sum(its not in _QUICK for _, its in self._running.values())
        if work not in _QUICK and lasting >= threads - round(self._threads * KEPT_FOR_READS):
            return False
        if work is Work.UPKEEP:
            return all(its is not work for _, its in self._running.values())
        if team is not None and not self._activity.has_company(team):
            return work is not Work.READ or sum(turn.is_young for turn in own) < BUSY_READS
        return sum(turn.is_young or work is Work.BULK for turn in own) < work.in_company


@dataclass(frozen=True, repr=False)
class Credential:
    secret: str
    is_session: bool

    @classmethod
    def of(cls, scope: Message) -> "Credential | None":
        """The one that this path goes by, so that adding another changes nothing."""
        headers = dict(scope["headers"])
        if is_session := not scope["path"].startswith(("/api/", "/mcp")):
            secret = parse_cookie(headers.get(b"cookie", b"").decode("latin-1")).get(settings.SESSION_COOKIE_NAME)
        else:
            secret = headers.get(b"authorization", b"").decode("latin-1").strip().partition(" ")[2].strip()
        return cls(secret, is_session) if secret and not scope["path"].startswith(str(settings.STATIC_URL)) else None

    @property
    def digest(self) -> bytes:
        return hashlib.sha256(f"{self.is_session} {self.secret}".encode()).digest()


class Admission:
    """Knows whose turn a request takes. That grants nothing: each request is still authenticated on its thread.

    `find_team` asks the database, once for each credential. From then on the requests themselves tell.
    """

    def __init__(self, threads: Executor, find_team: Callable[[Credential], int | None] | None = None) -> None:
        self._threads, self._find_team = threads, find_team
        self._scheduler = Scheduler(settings.REQUEST_THREADS)
        self._teams: OrderedDict[bytes, int] = OrderedDict()

    @asynccontextmanager
    async def turn(self, scope: Message, work: Work) -> AsyncIterator[None]:
        credential = Credential.of(scope)
        team = await self._team_of(credential) if credential else None
        async with self._scheduler.turn(team, work):
            yield

    def settle(self, scope: Message, *, is_refused: bool) -> None:
        """After authentication. A session may have changed teams, and a revoked key belongs to none."""
        if credential := Credential.of(scope):
            team = context.current().get("team")
            self._remember(credential.digest, int(team) if team and not is_refused else None)

    async def _team_of(self, credential: Credential) -> int | None:
        digest = credential.digest
        if digest not in self._teams and self._find_team:
            async with self._scheduler.turn(None, Work.LOOKUP):
                if digest not in self._teams:
                    loop = asyncio.get_running_loop()
                    self._remember(digest, await loop.run_in_executor(self._threads, self._look_up, credential))
        return self._teams.get(digest)

    def _look_up(self, credential: Credential) -> int | None:
        assert self._find_team
        try:
            # The request itself will meet the same trouble, and report it.
            with suppress(Problem, DatabaseError), context.about({}):
                return self._find_team(credential)
            return None
        finally:
            connections.close_all()

    def _remember(self, digest: bytes, team: int | None) -> None:
        self._teams.pop(digest, None)
        if team is not None:
            self._teams[digest] = team
            if len(self._teams) > REMEMBERED_CREDENTIALS:
                self._teams.popitem(last=False)


def is_large(scope: Message) -> bool:
    """For an application inside `with_whole_body`."""
    return int(dict(scope["headers"])[b"content-length"]) > BULK_BYTES


def take_turns(admission: Admission, work_of: Callable[[Message], Work], inner: Application) -> Application:
    async def application(scope: Message, receive: Receive, send: Send) -> None:
        async def settle_and_send(message: Message) -> None:
            # A server's failure says nothing about the caller.
            if message["type"] == "http.response.start" and message["status"] < 500:
                admission.settle(scope, is_refused=message["status"] == 401)
            await send(message)

        async with admission.turn(scope, work_of(scope)):
            await inner(scope, receive, settle_and_send)

    return application
