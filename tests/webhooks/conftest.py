from contextlib import ExitStack

import pytest

from tests.webhooks.receivers import receiving
from webhooks import outbound


@pytest.fixture(autouse=True)
def names(monkeypatch):
    """The stand-in resolver's table. No name is really looked up."""
    table = {}
    monkeypatch.setattr(outbound, "resolve", lambda host: table.get(host, []))
    return table


@pytest.fixture(autouse=True)
def listen(monkeypatch, settings):
    """Starts a receiver. Even with a broken guard, nothing but these is connected to."""
    settings.WEBHOOK_NETWORKS = ["127.0.0.1/32"]
    ours, strays, post_to = set(), [], outbound._post_to

    async def fenced(address, url, *rest):
        if (str(address), url.port) not in ours:
            strays.append(address)
            raise OSError
        return await post_to(address, url, *rest)

    def start(tls=None):
        receiver = stack.enter_context(receiving(tls))
        ours.add(receiver.server_address)
        return receiver

    monkeypatch.setattr(outbound, "_post_to", fenced)
    with ExitStack() as stack:
        yield start
    assert strays == []


@pytest.fixture
def receiver(listen):
    return listen()
