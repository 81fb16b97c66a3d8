"""Stage 2: the memories that a recall may return, and the statistics of their scopes.

Statistics come from the queried scopes alone, so that no score says anything about another scope.
"""

import time
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from django.db.models import Q, QuerySet

from core.database import fetch, look_up, subquery
from memories.filters import Filters
from memories.models import Memory

# Below these, memories and a term's postings are counted afresh for every recall. A larger count hardly moves in a
# few minutes, and is remembered.
LARGE = 4_000
COMMON = 500
CACHE_SECONDS = 300

_LIVE = "team_id = %(team)s AND scope_id = ANY(%(scopes)s::int[]) AND state IN ('active', 'archived')"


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
        if self.is_narrowed:
            return subquery(self.eligible.values("pk"))
        return f"SELECT id FROM memories_memory WHERE {_LIVE}"

    @property
    def params(self) -> dict[str, Any]:
        return {"team": self.team_id, "scopes": self.scope_ids}

    def narrowed(self, condition: Q) -> "Corpus":
        return replace(self, condition=self.condition & condition, is_narrowed=True)

    def has_at_most(self, count: int) -> bool:
        return self.size <= count or (self.is_narrowed and self.eligible[: count + 1].count() <= count)

    def frequencies(self, terms: Collection[str]) -> dict[str, int]:
        """In how many live memories each term occurs. Those that occur in none are left out."""
        large = _large.get(_key(self.scope_ids))
        common = large.frequencies if large else {}
        found = {term: common[term] for term in terms if term in common}
        if rest := [term for term in terms if term not in found]:
            sql = """
                SELECT t, (
                    SELECT count(*) FROM memories_posting
                    WHERE team_id = %(team)s AND term = t AND scope_id = ANY(%(scopes)s::int[])
                ) FROM unnest(%(terms)s::text[]) t
            """
            found |= look_up(sql, {**self.params, "terms": rest})
            common |= {term: found[term] for term in rest if found[term] >= COMMON}
        return {term: count for term, count in found.items() if count}


@dataclass(frozen=True)
class _Large:
    """What is remembered of large scopes: their size, and the frequencies of their common terms."""

    size: int
    mean_length: float
    until: float
    frequencies: dict[str, int] = field(default_factory=dict)


_large: dict[tuple[int, ...], _Large] = {}


def open_corpus(team_id: int, scope_ids: list[int], filters: Filters) -> Corpus:
    key, now = _key(scope_ids), time.monotonic()
    for stale in [each for each, large in list(_large.items()) if large.until < now]:
        _large.pop(stale, None)
    params = {"team": team_id, "scopes": scope_ids}
    waiting = "EXISTS (SELECT FROM memories_pendingvector WHERE scope_id = ANY(%(scopes)s::int[]))"
    if large := _large.get(key):
        size, mean_length, [(lacks_vectors,)] = large.size, large.mean_length, fetch(f"SELECT {waiting}", params)
    else:
        sql = f"SELECT count(*), coalesce(avg(length), 0)::float, {waiting} FROM memories_memory WHERE {_LIVE}"
        [(size, mean_length, lacks_vectors)] = fetch(sql, params)
        if size >= LARGE:
            _large[key] = _Large(size, mean_length, now + CACHE_SECONDS)
    return Corpus(team_id, scope_ids, size, max(mean_length, 1), lacks_vectors, filters.condition(), filters.narrows)


def _key(scope_ids: list[int]) -> tuple[int, ...]:
    return tuple(sorted(scope_ids))
