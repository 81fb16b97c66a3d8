"""Storage quota: a cap on the bytes of text that a team keeps.

For a team with a cap, triggers add what each statement stores or deletes to a ledger, whose sum is the usage. Writers
only append, so none waits for another, and those that run at once can pass the cap by what they write. Migration 0007
says which columns count.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from django.db import transaction
from django.template.defaultfilters import filesizeformat

from accounts.models import Team
from core.database import execute, fetch, lock
from core.errors import Forbidden

MEGABYTE = 2**20
# A longer ledger is folded into one entry.
MOST_ENTRIES = 200

_disregarded = ContextVar("disregarded_bytes", default=0)


class StorageFull(Forbidden):
    code = "storage_full"


def cap_bytes(team: Team) -> int | None:
    return None if team.storage_cap_mb is None else team.storage_cap_mb * MEGABYTE


def used_bytes(team: Team) -> int:
    """Without a cap there is no ledger, and this reads all of the team's records."""
    if team.storage_cap_mb is None:
        return fetch("SELECT accounts_stored_bytes(%s)", [team.pk])[0][0]
    return _ledger(team)[0]


def enforce_cap(team: Team) -> None:
    """Call this after a write, in its transaction, which the refusal rolls back."""
    if (cap := cap_bytes(team)) is None:
        return
    used, entries = _ledger(team)
    if used - _disregarded.get() > cap:
        raise StorageFull(
            f"This would take the team past its storage cap of {filesizeformat(cap)}. "
            "Erase what is no longer needed, or ask a server admin to raise the cap.",
            cap_bytes=cap,
        )
    if entries > MOST_ENTRIES:
        _fold(team)


@contextmanager
def disregarding(size_bytes: int) -> Iterator[None]:
    """For an import, whose own upload is about to go and must not count against what it holds."""
    token = _disregarded.set(size_bytes)
    try:
        yield
    finally:
        _disregarded.reset(token)


@transaction.atomic
def recount(team: Team) -> None:
    """Correct the ledger by what was written while the team had no cap. Writers need not wait for it."""
    # Two at once would both make the same correction.
    lock("storage", str(team.pk))
    execute(
        """
        INSERT INTO accounts_storageentry (team_id, bytes)
        SELECT %(team)s, accounts_stored_bytes(%(team)s) - coalesce(sum(bytes), 0)
        FROM accounts_storageentry WHERE team_id = %(team)s
        """,
        {"team": team.pk},
    )
    _fold(team)


def _ledger(team: Team) -> tuple[int, int]:
    sql = "SELECT coalesce(sum(bytes), 0)::bigint, count(*) FROM accounts_storageentry WHERE team_id = %s"
    [(used, entries)] = fetch(sql, [team.pk])
    return used, entries


def _fold(team: Team) -> None:
    execute(
        """
        WITH folded AS (
            DELETE FROM accounts_storageentry
            WHERE id IN (SELECT id FROM accounts_storageentry WHERE team_id = %s FOR UPDATE SKIP LOCKED)
            RETURNING team_id, bytes
        )
        INSERT INTO accounts_storageentry (team_id, bytes) SELECT team_id, sum(bytes) FROM folded GROUP BY team_id
        """,
        [team.pk],
    )
