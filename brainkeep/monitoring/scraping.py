"""GET /metrics. It is served ahead of Django, so that it answers while every thread waits for the database."""

import asyncio
import hmac
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from django.conf import settings
from prometheus_client import ProcessCollector, generate_latest
from prometheus_client.core import Metric
from starlette.responses import JSONResponse, Response

from brainkeep.monitoring import figures
from core.api.bodies import Application, Message, Receive, Send
from core.errors import Forbidden, Problem, Unauthenticated
from core.measures import REGISTRY

PATHS = ("/metrics", "/metrics/")
CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"
# Well within the ten seconds that Prometheus gives a scrape.
DATABASE_WAIT_SECONDS = 4.0

ProcessCollector(registry=REGISTRY)


def with_metrics(rest: Application) -> Application:
    scraper = _Scraper()

    async def application(scope: Message, receive: Receive, send: Send) -> None:
        is_ours = scope["type"] == "http" and scope["path"] in PATHS
        await (await scraper.answer(scope) if is_ours else rest)(scope, receive, send)

    return application


@dataclass
class _Scrape:
    read: list[Metric]

    def collect(self) -> list[Metric]:
        return [*REGISTRY.collect(), *figures.of_process(), *self.read]


class _Scraper:
    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1, "metrics")

    async def answer(self, scope: Message) -> Application:
        try:
            _admit(scope)
        except Problem as problem:
            return JSONResponse(problem.as_json(), problem.status, problem.headers)
        if scope["method"] not in ("GET", "HEAD"):
            refusal = Problem("This route takes GET.", code="method_not_allowed")
            return JSONResponse(refusal.as_json(), 405, {"Allow": "GET, HEAD"})
        body = await asyncio.to_thread(generate_latest, _Scrape(await self._read()))
        return Response(body, headers={"Content-Type": CONTENT_TYPE, "Cache-Control": "no-store"})

    async def _read(self) -> list[Metric]:
        # A reading that has not begun by then is dropped, so none pile up behind a database that hangs.
        reading = asyncio.get_running_loop().run_in_executor(self._thread, figures.of_database)
        try:
            return await asyncio.wait_for(reading, DATABASE_WAIT_SECONDS)
        except TimeoutError:
            return [figures.database_up(False)]


def _admit(scope: Message) -> None:
    """The figures are of all teams, so no team's key will do. And this check needs no database."""
    if not settings.METRICS_KEY:
        raise Forbidden("Metrics are switched off. Set BRAIN_METRICS_KEY on the server, and send that as the key.")
    scheme, _, given = dict(scope["headers"]).get(b"authorization", b"").strip().partition(b" ")
    if scheme.lower() != b"bearer" or not hmac.compare_digest(given.strip(), settings.METRICS_KEY.encode()):
        raise Unauthenticated(
            "Send the server's BRAIN_METRICS_KEY in the header 'Authorization: Bearer KEY'."
            " The keys of agents and members do not open the metrics."
        )
