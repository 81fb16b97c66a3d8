"""Batched deletion of old rows, so that a backlog of years costs no more memory, and no longer locks, than a day's."""

import math
import time
from typing import Any

from django.db.models import QuerySet

BATCH_ROWS = 2_000


def drop(rows: QuerySet[Any], deadline: float = math.inf) -> bool:
    """Whether it was done before `time.monotonic()` passed the deadline."""
    while batch := list(rows.order_by().values_list("pk", flat=True)[:BATCH_ROWS]):
        # Still among `rows`, in case one has been renewed meanwhile.
        rows.filter(pk__in=batch).delete()
        if len(batch) == BATCH_ROWS and time.monotonic() > deadline:
            return False
    return True
