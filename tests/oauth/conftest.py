import pytest

from accounts.models import Team
from tests.isolation.walk import mcp_client
from tests.oauth.assistant import Assistant


@pytest.fixture
def assistant(team):
    """A registered client, on a server where acme allows OAuth."""
    Team.objects.filter(pk=team.pk).update(allows_oauth=True)
    with mcp_client() as mcp:
        yield Assistant(mcp)


@pytest.fixture
def anyio_backend():
    return "asyncio"
