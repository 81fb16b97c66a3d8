"""Stage 2: the memories that a recall may return, and the statistics of their scopes.

Statistics come from the queried scopes alone, so that no score says anything about another scope.
"""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from django.core.cache import cache
from django.db.models import Q, QuerySet

from core.database import fetch, subquery
from core.text import digest
from memories.filters import Filters
from memories.models import Memory

# Up to here things are counted afresh for every recall. A larger count hardly moves in a few minutes, and is cached.
COUNTED_AFRESH = 4_000
CACHE_SECONDS = 300


@dataclass(frozen=True)
class Corpus:
    team_id: int
    scope_ids: list[int]
    size: int
    mean_length: float
    # Whether some memories of the scopes still wait for their vectors.
    lacks_vectors: bool
    # The filters. Every stage applies them before it cuts.
    condition: Q
    is_narrowed: bool

    @property
    def eligible(self) -> QuerySet[Memory]:
        return Memory.objects.filter(self.condition, team=self.team_id, scope__in=self.scope_ids)

    @cached_property
    def eligible_sql(self) -> str:
        return subquery(self.eligible.values("pk"))

    @property
    def params(self) -> dict[str, Any]:
        return {"team": self.team_id, "scopes": self.scope_ids}

    def narrowed(self, condition: Q) -> "Corpus":
        return replace(self, condition=self.condition & condition, is_narrowed=True)

    def has_at_most(self, count: int) -> bool:
        return self.size <= count or (self.is_narrowed and self.eligible[: count + 1].count() <= count)

    def frequencies(self, terms: Collection[str]) -> dict[str, int]:
        """In how many live memories each term occurs. Those that occur in none are left out."""
        found = self._count_postings(terms, COUNTED_AFRESH)
        for term in [term for term, count in found.items() if count == COUNTED_AFRESH]:
            found |= _cached(self.scope_ids, term, lambda term=term: self._count_postings([term], None))  # type: ignore[misc]
        return {term: count for term, count in found.items() if count}

    def _count_postings(self, terms: Collection[str], most: int | None) -> dict[str, int]:
        sql = """
            SELECT t, (SELECT count(*) FROM (
                SELECT FROM memories_posting
                WHERE team_id = %(team)s AND term = t AND scope_id = ANY(%(scopes)s::int[]) LIMIT %(most)s
            ) postings)
            FROM unnest(%(terms)s::text[]) t
        """
        return dict(fetch(sql, {**self.params, "terms": list(terms), "most": most}))


def open_corpus(team_id: int, scope_ids: list[int], filters: Filters) -> Corpus:
    sql = """
        SELECT count(*), coalesce(avg(length), 0)::float,
            EXISTS (SELECT FROM memories_pendingvector WHERE scope_id = ANY(%(scopes)s::int[]))
        FROM (
            SELECT length FROM memories_memory
            WHERE team_id = %(team)s AND scope_id = ANY(%(scopes)s::int[]) AND state IN ('active', 'archived')
            LIMIT %(most)s
        ) live
    """

    def measure(most: int | None) -> tuple[Any, ...]:
        return fetch(sql, {"team": team_id, "scopes": scope_ids, "most": most})[0]

    size, mean_length, lacks_vectors = measure(COUNTED_AFRESH)
    if size == COUNTED_AFRESH:
        size, mean_length, _ = _cached(scope_ids, "", lambda: measure(None))
    return Corpus(team_id, scope_ids, size, max(mean_length, 1), lacks_vectors, filters.condition(), filters.narrows)


def _cached(scope_ids: list[int], term: str, count: Callable[[], Any]) -> Any:
    return cache.get_or_set(digest("corpus", str(sorted(scope_ids)), term), count, CACHE_SECONDS)
