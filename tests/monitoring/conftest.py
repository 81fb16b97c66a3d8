import pytest

from testkit.server import running_server
from tests.monitoring.helpers import METRICS_KEY, Watched


@pytest.fixture(scope="package")
def watched():
    with running_server(BRAIN_METRICS_KEY=METRICS_KEY) as server:
        watched = Watched(server)
        with watched.http:
            yield watched
