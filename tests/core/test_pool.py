import pytest
from django.db import connection

from core.database import fetch
from tests.callers import at_once, ok


@pytest.mark.django_db(transaction=True)
def test_next_request_is_served_after_every_pooled_connection_has_died(bud):
    at_once(10, lambda _: fetch("SELECT pg_sleep(0.3)"))
    ended = fetch(
        "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity"
        " WHERE datname = current_database() AND pid <> pg_backend_pid() AND backend_type = 'client backend'"
    )
    assert len(ended) > 5
    connection.close()
    assert ok(bud.get("/me"))["name"] == "bud"


@pytest.mark.django_db(transaction=True)
def test_slow_statement_is_not_taken_for_an_outage(monkeypatch):
    monkeypatch.setattr("core.postgres.watch.QUIET_SECONDS", 0.1)
    assert fetch("SELECT 1 FROM pg_sleep(0.6)") == [(1,)]
