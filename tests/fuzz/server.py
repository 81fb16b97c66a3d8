"""Brainkeep in this process, on a throwaway Postgres, with no way out to the network."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

import dj_database_url
from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.test.utils import setup_test_environment

from inference import embedding
from testkit.database import temporary_postgres
from tests.contract.offline import offline
from tests.fuzz.campaign import Finding, describe


class _Crashes(logging.Handler):
    """The server turns a crash into a polite message, so only its log tells of one."""

    def __init__(self) -> None:
        super().__init__()
        self.seen: list[str] = []

    def emit(self, record: logging.LogRecord) -> None:
        if record.exc_info and record.exc_info[1]:
            self.seen.append(describe(record.exc_info[1]))


@contextmanager
def in_process() -> Iterator[None]:
    with temporary_postgres() as url:
        found = dj_database_url.parse(url)
        settings.DATABASES["default"].update({key: found[key] for key in ("NAME", "USER", "PASSWORD", "HOST", "PORT")})
        setup_test_environment()
        call_command("migrate", verbosity=0)
        embedding.load(embedding.DEFAULT_MODEL, wait_seconds=900)
        yield
        connection.close_pool()  # type: ignore[attr-defined]


@contextmanager
def attempt() -> Iterator[None]:
    """What is written inside is undone. A crash that the server logs is a finding."""
    crashes = _Crashes()
    logging.getLogger().handlers = [crashes]
    with offline(), transaction.atomic():
        try:
            yield
            # Those that wait for the commit, which never comes.
            connection.check_constraints()
        finally:
            transaction.set_rollback(True)
            if crashes.seen:
                raise Finding(crashes.seen[0])
