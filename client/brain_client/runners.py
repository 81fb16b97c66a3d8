"""The sync and the async runner, which execute plans. All of the client's I/O happens here."""

import time
from collections.abc import Callable
from contextlib import closing
from typing import Any

import httpx

from brain_client import transport
from brain_client.errors import UnreachableError
from brain_client.pagination import AsyncPaginator, Listing, Paginator
from brain_client.plans import Pause, Plan, Request, Result
from brain_client.profiles import Profile


class SyncRunner:
    def __init__(self, profile: Profile, timeout_seconds: float) -> None:
        self._url = profile.url
        self.http = transport.connect(httpx.Client, httpx.HTTPTransport, profile, timeout_seconds)

    def run(self, plan: Plan[Result]) -> Result:
        with closing(plan):
            try:
                step = next(plan)
                while True:
                    step = plan.send(self._take(step))
            except StopIteration as end:
                return end.value

    def method(self, plan: Callable[..., Plan[Result]]) -> Callable[..., Result]:
        return lambda *arguments, **options: self.run(plan(*arguments, **options))

    def paginated(self, describe: Callable[..., Listing[Result]]) -> Callable[..., Paginator[Result]]:
        return lambda *arguments, **options: Paginator(describe(*arguments, **options), self.run)

    def _take(self, step: Request | Pause) -> httpx.Response | UnreachableError | None:
        if isinstance(step, Pause):
            time.sleep(step.seconds)
            return None
        try:
            with self.http.stream(**transport.request_options(step, self.http)) as response:
                if step.download and transport.is_download(response):
                    for chunk in response.iter_bytes():
                        step.download(chunk)
                else:
                    response.read()
        except httpx.RequestError as error:
            return transport.unreachable(error, self._url)
        return response


class AsyncRunner:
    def __init__(self, profile: Profile, timeout_seconds: float) -> None:
        self._url = profile.url
        self.http = transport.connect(httpx.AsyncClient, httpx.AsyncHTTPTransport, profile, timeout_seconds)

    async def run(self, plan: Plan[Result]) -> Result:
        with closing(plan):
            try:
                step = next(plan)
                while True:
                    step = plan.send(await self._take(step))
            except StopIteration as end:
                return end.value

    def method(self, plan: Callable[..., Plan[Any]]) -> Callable[..., Any]:
        # A real coroutine function, as agent frameworks inspect a tool to learn whether to await it.
        async def call(*arguments: Any, **options: Any) -> Any:
            return await self.run(plan(*arguments, **options))

        return call

    def paginated(self, describe: Callable[..., Listing[Result]]) -> Callable[..., AsyncPaginator[Result]]:
        return lambda *arguments, **options: AsyncPaginator(describe(*arguments, **options), self.run)

    async def _take(self, step: Request | Pause) -> httpx.Response | UnreachableError | None:
        import asyncio  # Slow to load, and `Brain` has no need of it.

        if isinstance(step, Pause):
            await asyncio.sleep(step.seconds)
            return None
        try:
            async with self.http.stream(**transport.request_options(step, self.http)) as response:
                if step.download and transport.is_download(response):
                    async for chunk in response.aiter_bytes():
                        step.download(chunk)
                else:
                    await response.aread()
        except httpx.RequestError as error:
            return transport.unreachable(error, self._url)
        return response
