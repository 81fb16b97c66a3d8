import pytest

from tests.monitoring.helpers import METRICS_KEY, Watched
from tests.server.running import running_server


@pytest.fixture(scope="package")
def watched():
    with running_server(BRAIN_METRICS_KEY=METRICS_KEY) as server:
        watched = Watched(server)
        with watched.http:
            yield watched
