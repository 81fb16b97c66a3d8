import pytest

from testkit.server import Server


@pytest.fixture
def server(tmp_path):
    """Not started yet. Its data folder lies below pytest's own, which is closed to other users."""
    server = Server(tmp_path)
    yield server
    server.close()
