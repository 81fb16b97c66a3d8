import gc
import os
from contextlib import ExitStack
from functools import cache

import dj_database_url
import pytest
from django.apps import apps
from django.conf import settings as django_settings
from django.contrib.auth.models import Permission, User
from django.contrib.contenttypes.models import ContentType
from django.core.management.sql import emit_post_migrate_signal
from django.db import connection, transaction
from django.db.models.signals import pre_migrate
from django.test import TransactionTestCase
from httpx._transports import default as httpx_transport
from hypothesis import settings as hypothesis_settings

from accounts.teams import add_member, ensure_agent, ensure_team
from core import schedules
from inference import embedding
from inference.embedding.preparation import prepared
from testkit.database import temporary_postgres
from testkit.server import Server
from tests.callers import Caller
from tests.llm_server import KEY, running_llm

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
hypothesis_settings.load_profile("seeded")

pytest_plugins = ["tests.scheduling"]
Server.hurried = True
# Each new client would read all the certificates again, for 50 ms. Polling a server that way takes a whole core.
# A test that sets SSL_CERT_FILE in this process must call its `cache_clear`.
httpx_transport.create_ssl_context = cache(httpx_transport.create_ssl_context)


def pytest_collection_finish():
    # What is imported by now stays to the end, and the garbage collector would walk all of it again and again.
    gc.freeze()
    gc.set_threshold(20_000)


@pytest.fixture(scope="session")
def django_db_setup(django_test_environment, django_db_blocker):
    """In place of pytest-django's, which would migrate an empty database in every run."""
    with temporary_postgres() as url, pytest.MonkeyPatch.context() as patches, ExitStack() as stack:
        found = dj_database_url.parse(url)
        database = django_settings.DATABASES["default"]
        database.update({name: found[name] for name in ("NAME", "USER", "PASSWORD", "HOST", "PORT")})
        patches.setattr(TransactionTestCase, "_fixture_teardown", _empty_tables)
        stack.callback(connection.close_pool)
        with django_db_blocker.unblock():
            if os.environ.get("TEST_DATABASE_URL"):
                database["TEST"]["NAME"] = f"brainkeep_test_{os.getpid()}"
                pre_migrate.connect(_install_pgvector)
                connection.creation.create_test_db(verbosity=0, autoclobber=True, serialize=False)
                pre_migrate.disconnect(_install_pgvector)
                stack.callback(_drop_database, django_db_blocker, found["NAME"])
            else:
                emit_post_migrate_signal(verbosity=0, interactive=False, db=connection.alias)
        # Requests wait only briefly for a model that is still loading.
        embedding.load(embedding.DEFAULT_MODEL, wait_seconds=900)
        prepared(django_settings.JUDGE_MODEL, kind="judge")
        yield


def _install_pgvector(**kwargs):
    """As the server does before it migrates."""
    with connection.cursor() as cursor:
        cursor.execute("CREATE EXTENSION IF NOT EXISTS vector")


def _drop_database(blocker, original_name):
    with blocker.unblock():
        connection.creation.destroy_test_db(original_name, verbosity=0)


def _empty_tables(test_case):
    """After a test that commits. Django's flush would make new files for every table and index, and all permissions."""
    kept = {ContentType._meta.db_table, Permission._meta.db_table}
    tables = sorted(set(connection.introspection.django_table_names(only_existing=True, include_views=False)) - kept)
    with transaction.atomic(), connection.cursor() as cursor:
        # Waits for requests that a server's threads are still answering.
        cursor.execute(f"LOCK TABLE {', '.join(tables)} IN EXCLUSIVE MODE")
        cursor.execute("; ".join(f"DELETE FROM {table}" for table in tables))
    for app in apps.get_app_configs():
        schedules.install(app)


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
