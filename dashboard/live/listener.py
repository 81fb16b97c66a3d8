"""The one LISTEN of a web process, which runs for as long as a socket is open."""

import asyncio
import contextvars
import logging
from contextlib import suppress
from typing import Protocol

import psycopg
from django.db import connection

from core.live import CHANNEL, Event

logger = logging.getLogger(__name__)

APPLICATION_NAME = "brainkeep live"
FIRST_WAIT_SECONDS = 0.2
LONGEST_WAIT_SECONDS = 5.0


class Subscriber(Protocol):
    def hear(self, event: Event) -> None: ...

    def catch_up(self) -> None:
        """From now on every event arrives. Earlier ones may have been missed."""


class Listener:
    def __init__(self) -> None:
        self._subscribers: set[Subscriber] = set()
        self._task: asyncio.Task[None] | None = None
        self._is_listening = False

    def join(self, subscriber: Subscriber) -> None:
        self._subscribers.add(subscriber)
        if self._task is None:
            # A context of its own, or its log lines would carry the first socket's id.
            self._task = asyncio.create_task(self._keep_listening(), context=contextvars.Context())
        elif self._is_listening:
            subscriber.catch_up()

    def leave(self, subscriber: Subscriber) -> None:
        self._subscribers.discard(subscriber)
        if self._task and not self._subscribers:
            self._task.cancel()
            self._task, self._is_listening = None, False

    async def _keep_listening(self) -> None:
        wait = FIRST_WAIT_SECONDS
        while True:
            try:
                await self._listen()
            except (psycopg.Error, OSError) as error:
                if self._is_listening:
                    logger.warning("Live updates lost the database, and will reconnect: %s", error)
                    wait = FIRST_WAIT_SECONDS
            self._is_listening = False
            await asyncio.sleep(wait)
            wait = min(2 * wait, LONGEST_WAIT_SECONDS)

    async def _listen(self) -> None:
        params = connection.direct().get_connection_params()  # type: ignore[attr-defined]
        params |= {"application_name": APPLICATION_NAME, "cursor_factory": None, "context": None}
        database = await psycopg.AsyncConnection.connect(autocommit=True, **params)
        try:
            await database.execute(f"LISTEN {CHANNEL}")
            self._is_listening = True
            for subscriber in self._subscribers:
                subscriber.catch_up()
            async for notice in database.notifies():
                self._pass_on(notice.payload)
        finally:
            await database.close()

    def _pass_on(self, payload: str) -> None:
        # During an upgrade, another version may share the database.
        with suppress(ValueError):
            event = Event.parse(payload)
            for subscriber in self._subscribers:
                subscriber.hear(event)
