"""Dividing a large scope, so that no request for upkeep reads more than a bounded part of it."""

from dataclasses import dataclass

from django.db.models import QuerySet

from core import limits
from core.database import fetch, subquery
from memories.models import LIVE_STATES, Memory

# A memory counts once for each of these that it begins, since long ones cost more to read and to compare.
BYTES_PER_COUNT = 2_000

_BOUNDS = """
    SELECT min(id), max(id) FROM (
        SELECT id, (sum(weight) OVER (ORDER BY id DESC) - weight) / %(most)s AS part
        FROM memories_memory, LATERAL (VALUES (
            1 + (octet_length(content) + octet_length(title) + pg_column_size(metadata)) / %(bytes)s
        )) counted (weight)
        WHERE id IN ({ids})
    ) placed GROUP BY part ORDER BY part
"""


@dataclass(frozen=True)
class Part:
    # The live ones, oldest first.
    memories: QuerySet[Memory]
    of: int


def part_of(memories: QuerySet[Memory], number: int) -> Part:
    """Part 1 is the newest. Memories in every state count, so that tidying one part does not shift the others."""
    sizes = {"most": limits.UPKEEP_MEMORIES, "bytes": BYTES_PER_COUNT}
    bounds = fetch(_BOUNDS.format(ids=subquery(memories.values("pk"))), sizes)
    chosen = memories.filter(pk__range=bounds[number - 1]) if number <= len(bounds) else memories.none()
    return Part(chosen.filter(state__in=LIVE_STATES).defer("terms").order_by("pk"), max(len(bounds), 1))
