import asyncio
import inspect
from collections.abc import AsyncIterator

import pytest

from brain_client import AsyncBrain, Brain
from brain_client.resource import Resource


class Awaited:
    """Lets a test that is written for Brain drive an AsyncBrain."""

    def __init__(self, group, run):
        self.group, self.run = group, run

    def __getattr__(self, name):
        member = getattr(self.group, name)
        if isinstance(member, Resource):
            return Awaited(member, self.run)
        return lambda *arguments, **options: self.run(self.finish(member(*arguments, **options)))

    async def finish(self, outcome):
        if isinstance(outcome, AsyncIterator):
            return [item async for item in outcome]
        assert inspect.iscoroutine(outcome)
        return await outcome


@pytest.fixture(params=["sync", "async"])
def connect(request):
    clients = []
    with asyncio.Runner() as loop:

        def connect(*arguments, **options):
            kind = Brain if request.param == "sync" else AsyncBrain
            client = kind(*arguments, **options)
            clients.append(client if kind is Brain else Awaited(client, loop.run))
            return clients[-1]

        yield connect
        for client in clients:
            client.close()


@pytest.fixture
def either(connect, live_server, bud):
    return connect(live_server.url, bud.key)


@pytest.fixture
def memory(live_server, bud):
    with Brain(live_server.url, bud.key) as client:
        yield client


@pytest.fixture
def pauses(monkeypatch):
    """The waits between tries, which are noted and not waited."""
    from brain_client import retries

    noted, pause = [], retries.Pause
    monkeypatch.setattr(retries, "Pause", lambda seconds: noted.append(seconds) or pause(0))
    return noted
