"""Rate limiting for each key. The count is in Postgres, so that it is exact over all web processes.

A key's minute begins with its first request, and is timed by the database's clock, on which all machines agree.
"""

import math
from contextlib import suppress

from django.conf import settings
from django.db import InternalError, OperationalError

from accounts.models import Key
from core.database import look_up
from core.errors import RateLimited

WINDOW_SECONDS = 60

_AGE = "extract(epoch FROM statement_timestamp() - old.began_at)::float"
# A minute that lies ahead is over too, or a clock that was set back would shut keys out for as long.
_CURRENT = f"abs({_AGE}) < {WINDOW_SECONDS}"
_COUNT = f"""
    INSERT INTO accounts_requestcount AS old (key_id, count, began_at) VALUES (%s, 1, statement_timestamp())
    ON CONFLICT (key_id) DO UPDATE SET
        count = CASE WHEN {_CURRENT} THEN old.count + 1 ELSE 1 END,
        began_at = CASE WHEN {_CURRENT} THEN old.began_at ELSE statement_timestamp() END
    RETURNING count, {_AGE}
"""
_FORESEE = f"SELECT count + 1, {_AGE} FROM accounts_requestcount old WHERE key_id = %s AND {_CURRENT}"


def count_request(key: Key) -> None:
    """Raises RateLimited for one too many. Call it outside any transaction, which would hold the key's row."""
    _hold_to_limit(_COUNT, key)


def require_room(key: Key) -> None:
    """Refuse early a request that is counted later, such as an upload before its body is taken in."""
    _hold_to_limit(_FORESEE, key)


def _hold_to_limit(statement: str, key: Key) -> None:
    if not (most := settings.RATE_LIMIT):
        return
    # A database that is full or read-only can still be read, so a request that cannot be counted goes through.
    with suppress(OperationalError, InternalError):
        for count, age in look_up(statement, [key.pk]):
            if count > most:
                wait = min(math.ceil(WINDOW_SECONDS - age), WINDOW_SECONDS)
                raise RateLimited(
                    f"This key has made its {most:,} requests of this minute. Nothing was done. Try again in {wait} s,"
                    " send batches, or have the server's BRAIN_RATE_LIMIT raised.",
                    retry_after=wait,
                )
