"""Caching: keeping a costly answer for as long as its scopes stand still, since an open page asks again at every
change.
"""

from collections.abc import Callable
from typing import TypeVar

from django.core.cache import cache

from core.database import fetch
from core.text import digest
from dashboard.page_request import PageRequest
from erase.tasks import ERASE_JOBS

Answer = TypeVar("Answer")

# Time alone changes some answers, such as how fresh the memories are.
KEPT_SECONDS = 60


def remembered(visit: PageRequest, work_out: Callable[[], Answer], *question: object) -> Answer:
    """The answer may depend on the chosen scopes and the question, but not on who asks."""
    key = digest(str(visit.team.pk), str(sorted(visit.scope_ids)), *map(str, question))
    # Neither sleep nor an erasing job counts as a write. They show in the backlog and in the job.
    [standing] = fetch(
        """
        SELECT sum(extract(epoch FROM last_write_at)),
            (SELECT count(*) FROM memories_unconsolidated WHERE scope_id = ANY(%(scopes)s::int[])),
            (SELECT max(updated_at) FROM accounts_job WHERE team_id = %(team)s AND kind = ANY(%(erase)s))
        FROM accounts_scope WHERE id = ANY(%(scopes)s::int[])
        """,
        {"scopes": visit.scope_ids, "team": visit.team.pk, "erase": ERASE_JOBS},
    )
    if (kept := cache.get(key)) and kept[0] == standing:
        return kept[1]
    answer = work_out()
    cache.set(key, (standing, answer), KEPT_SECONDS)
    return answer
