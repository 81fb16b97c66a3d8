import os

import dj_database_url
import pytest
from django.conf import settings as django_settings
from django.contrib.auth.models import User
from django.db import connections
from hypothesis import settings as hypothesis_settings

from accounts.teams import add_member, ensure_agent, ensure_team
from inference import embedding
from tests.callers import Caller
from tests.database import temporary_postgres
from tests.llm_server import KEY, running_llm

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
hypothesis_settings.load_profile("seeded")


# These take about a minute or more each. Begun last, one would keep a core busy while the other has nothing to do.
SLOWEST = (
    *("dashboard/test_tour.py", "isolation/test_walk.py", "deployment/test_machines.py", "server/test_stopping.py"),
    *("backup/test_round_trip.py", "demo/test_demo.py", "faults/test_real_processes.py"),
)


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.path.as_posix().endswith(SLOWEST))


@pytest.fixture(scope="session")
def django_db_modify_db_settings():
    with temporary_postgres() as url:
        found = dj_database_url.parse(url)
        database = django_settings.DATABASES["default"]
        database.update({name: found[name] for name in ("NAME", "USER", "PASSWORD", "HOST", "PORT")})
        database["TEST"]["NAME"] = f"brainkeep_test_{os.getpid()}"
        # Requests wait only briefly for a model that is still loading.
        embedding.load(embedding.DEFAULT_MODEL, wait_seconds=900)
        yield
        connections["default"].close_pool()


@pytest.fixture
def team(db):
    return ensure_team("acme")


@pytest.fixture
def other_team(db):
    return ensure_team("rival")


@pytest.fixture
def bud(team):
    return Caller(ensure_agent(team, "bud"))


@pytest.fixture
def mae(team):
    """An agent of bud's team."""
    return Caller(ensure_agent(team, "mae"))


@pytest.fixture
def ana(team):
    return Caller(add_member(team, User.objects.create_user("ana"), "admin"))


@pytest.fixture
def eli(team):
    return Caller(add_member(team, User.objects.create_user("eli"), "editor"))


@pytest.fixture
def vic(team):
    return Caller(add_member(team, User.objects.create_user("vic"), "viewer"))


@pytest.fixture
def outsider(other_team):
    """An agent of another team, with the same name as bud."""
    return Caller(ensure_agent(other_team, "bud"))


@pytest.fixture
def llm(team, settings, monkeypatch):
    """A scripted LLM on loopback, set as if by the environment, with LLM extraction switched on for bud's team."""
    monkeypatch.setattr("inference.llm.client.FIRST_WAIT_SECONDS", 0)
    team.llm_extraction = True
    team.save()
    with running_llm() as server:
        settings.LLM_URL, settings.LLM_KEY, settings.LLM_MODEL = server.url, KEY, "test-model"
        yield server
