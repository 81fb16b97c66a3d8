"""Transient errors: telling a failure that will pass, such as a database that is away or a full disk, from a fault in
the work itself.
"""

import errno
import time
from collections.abc import Callable
from typing import TypeVar

from django.db import Error as DatabaseError
from django.db import InterfaceError, OperationalError, connection

from core.errors import Unavailable

Outcome = TypeVar("Outcome")

PAUSE_SECONDS = 0.5

# SQLSTATE codes and their classes. Hosted databases turn read-only when their disk fills, and so does a former primary.
_DISK_FULL, _READ_ONLY = "53100", "25006"
# A lost connection, a deadlock, a lack of resources, a shutdown, and a failure of the disk.
_PASSING = ("08", "40", "53", "57P", "58", _READ_ONLY)


def as_outage(error: BaseException | None) -> Unavailable | None:
    """What to tell a caller, if trying again later can help."""
    if isinstance(error, Unavailable):
        return error
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return Unavailable("The server's disk is full. Try again later.")
    if not isinstance(error, DatabaseError):
        return None
    state = getattr(error.__cause__, "sqlstate", None)
    if state == _DISK_FULL:
        return Unavailable("The database's disk is full. Try again later.")
    if state == _READ_ONLY:
        return Unavailable("The database is taking no writes. Try again later.")
    # With no code, the error is the driver's: Postgres itself said nothing.
    if state.startswith(_PASSING) if state else isinstance(error, OperationalError | InterfaceError):
        return Unavailable("The database is not answering. Try again shortly.")
    return None


def outlast(work: Callable[[], Outcome], seconds: float) -> Outcome:
    """Do the work, again and again while an outage stops it, for at most this long. Hold no lock around it."""
    deadline = time.monotonic() + seconds
    while True:
        try:
            return work()
        except Exception as error:
            if not as_outage(error) or time.monotonic() > deadline or connection.in_atomic_block:
                raise
        connection.close()
        time.sleep(PAUSE_SECONDS)
