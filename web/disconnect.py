"""Stopping a download whose client has gone, which would otherwise hold a thread and a snapshot to its end.

The web server drops what is sent to a closed connection without a word, so one half of this listens on the event loop,
and the other ends the response on its thread.
"""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import closing
from typing import Any

from web.bodies import Application, Message, Receive, Send

GONE = "brainkeep.client_gone"


def noticing_departure(inner: Application) -> Application:
    async def application(scope: Message, receive: Receive, send: Send) -> None:
        gone = threading.Event()
        listeners = []

        async def listen() -> None:
            while (await receive())["type"] != "http.disconnect":
                pass
            gone.set()

        async def sending(message: Message) -> None:
            # Not before the answer begins, since until then the request's body is Django's to read.
            if message["type"] == "http.response.start" and b"content-disposition" in dict(message["headers"]):
                listeners.append(asyncio.create_task(listen()))
            await send(message)

        try:
            await inner({**scope, GONE: gone}, receive, sending)
        finally:
            for listener in listeners:
                listener.cancel()

    return application


def until_departure(django: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
    def application(environ: dict[str, Any], start_response: Any) -> Iterator[bytes]:
        gone = environ["asgi.scope"][GONE]
        with closing(django(environ, start_response)) as response:
            for piece in response:
                yield piece
                if gone.is_set():
                    return

    return application
