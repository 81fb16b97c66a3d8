import pytest

from testkit.server import running_server


@pytest.fixture(scope="module")
def server():
    with running_server(BRAIN_ALLOWED_HOSTS=".brain.example") as server:
        yield server


@pytest.fixture(scope="module")
def key(server):
    return server.create_key("acme", "bud")


@pytest.fixture
def anyio_backend():
    return "asyncio"
