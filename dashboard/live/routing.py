from concurrent.futures import Executor

from dashboard.live.consumer import PageConsumer
from dashboard.live.listener import Listener
from web.bodies import Application, Message, Receive, Send

PATHS = ("/live", "/live/")


def with_live(rest: Application, threads: Executor) -> Application:
    """Serves WebSockets, and hands all else to `rest`. On the requests' `threads` they cannot overdraw the pool."""
    listener = Listener()

    async def application(scope: Message, receive: Receive, send: Send) -> None:
        if scope["type"] != "websocket":
            await rest(scope, receive, send)
        elif scope["path"] in PATHS:
            await PageConsumer(listener, threads)(scope, receive, send)
        else:
            await receive()
            await send({"type": "websocket.close"})

    return application
