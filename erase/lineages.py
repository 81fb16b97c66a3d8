"""Version chains: the versions around memories that are being erased. Checks no access: they may lie in any scope of
the team.
"""

from collections.abc import Collection
from itertools import pairwise

from django.db.models import Q

from core.database import fetch, lock
from memories.models import Link

SUPERSEDES = Link.Kind.SUPERSEDES


def with_earlier(memory_ids: Collection[int]) -> list[int]:
    return _follow(memory_ids, "source_id", "target_id")


def with_later(memory_ids: Collection[int]) -> list[int]:
    return _follow(memory_ids, "target_id", "source_id")


def bridge(team_id: int, doomed: set[int]) -> None:
    """Join the versions that only the doomed ones held together, or one on each side could become live."""
    links = Link.objects.filter(Q(source__in=doomed) | Q(target__in=doomed), kind=SUPERSEDES)
    lineage_of: dict[int, set[int]] = {}
    for ends in links.values_list("source", "target"):
        joined = set(ends).union(*(lineage_of.get(end, ()) for end in ends))
        lineage_of.update(dict.fromkeys(joined, joined))
    survivors = {tuple(sorted(lineage - doomed)) for lineage in lineage_of.values()}
    if gaps := [gap for ids in survivors for gap in pairwise(ids)]:
        lock(f"restore in team {team_id}")
        Link.objects.bulk_create(
            [Link(team_id=team_id, source_id=later, target_id=earlier, kind=SUPERSEDES) for earlier, later in gaps],
            ignore_conflicts=True,
        )


def _follow(memory_ids: Collection[int], near: str, far: str) -> list[int]:
    rows = fetch(
        f"""
        WITH RECURSIVE version (id) AS (
            SELECT unnest(%s::bigint[])
            UNION
            SELECT l.{far} FROM version v JOIN memories_link l ON l.{near} = v.id AND l.kind = %s
        )
        SELECT id FROM version ORDER BY id
        """,
        [list(memory_ids), SUPERSEDES.value],
    )
    return [id for (id,) in rows]
