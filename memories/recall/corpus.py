"""The corpus: the memories that a recall may return, and the statistics of their scopes.

Statistics come from the queried scopes alone, so that no score says anything about another scope.
"""

import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from django.db.models import Q, QuerySet
from django.utils.functional import cached_property

from core.database import fetch, look_up, subquery
from memories.filters import Filters
from memories.models import Memory
from memories.search_cache import Index, IndexSet, Source, open_indexes
from memories.vectors import Encoder

# Below these, memories and a term's postings are counted afresh for every recall. A larger count hardly moves in a
# few minutes, and is remembered.
LARGE = 4_000
COMMON = 500
CACHE_SECONDS = 300
# Up to here, memories that pass the filters are all scored, which takes a few milliseconds and misses nothing.
FEW = 3_000

# What an assistant or its tools put into a conversation. Recall calls these answers.
ANSWERING_ROLES = (Memory.Role.ASSISTANT.value, Memory.Role.TOOL.value)

_LIVE = "team_id = %(team)s AND scope_id = ANY(%(scopes)s::int[]) AND state IN ('active', 'archived')"
_WAITING = "EXISTS (SELECT FROM memories_pendingvector WHERE scope_id = ANY(%(scopes)s::int[]))"

# What the search cache holds of memories.
MEMORIES = Source(
    "memory",
    documents="""
        SELECT team_id AS team, scope_id AS scope, id, id AS key, length, terms, speaker,
            (role IN ('assistant', 'tool'))::int AS is_answer,
            (role IN ('assistant', 'tool'))::int * length AS answer_length,
            date_part('epoch', occurred_at) AS occurred_at
        FROM memories_memory WHERE state IN ('active', 'archived')
    """,
    columns={"is_answer": bool, "answer_length": np.int32, "occurred_at": np.float64},
    terms="SELECT key, value::int FROM jsonb_each_text(d.terms)",
    vectors="SELECT vector FROM memories_chunk WHERE memory_id = d.id AND model_id = %(model)s",
    sizes="SELECT team_id AS team, scope_id AS scope FROM memories_chunk WHERE model_id = %(model)s",
    label="speaker::text",
)


@dataclass(frozen=True)
class Statistics:
    """Lengths are in terms. Answers are measured apart, since they can be twenty times as long as the rest."""

    size: int
    mean_length: float
    answers: int
    mean_answer_length: float

    @classmethod
    def of(cls, size: int, length: int, answers: int, answers_length: int) -> "Statistics":
        mean_answer = answers_length / max(answers, 1)
        mean_length = max((length - answers_length) / (size - answers) if size > answers else mean_answer, 1)
        return cls(size, mean_length, answers, max(mean_answer, mean_length))


@dataclass(frozen=True)
class Corpus:
    team_id: int
    scope_ids: list[int]
    statistics: Statistics
    # Whether some memories of the scopes still wait for their vectors.
    lacks_vectors: bool
    # The filters. Every stage applies them before it cuts.
    condition: Q
    is_narrowed: bool
    # In the search cache: the scopes' live memories, and those that pass the filters. None leaves it to Postgres.
    cached: IndexSet | None = None
    cached_eligible: IndexSet | None = None

    @property
    def size(self) -> int:
        return self.statistics.size

    @property
    def has_two_sides(self) -> bool:
        """Whether there are answers, and other memories for them to crowd out."""
        return 0 < self.statistics.answers < self.size

    def without_answers(self) -> "Corpus":
        return self.narrowed(~Q(role__in=ANSWERING_ROLES), lambda index: ~index["is_answer"])

    @property
    def eligible(self) -> QuerySet[Memory]:
        return Memory.objects.filter(self.condition, team=self.team_id, scope__in=self.scope_ids)

    @cached_property
    def _filtered_sql(self) -> str:
        return subquery(self.eligible.values("pk"))

    @cached_property
    def few_sql(self) -> str | None:
        """Where the filters leave few memories, their ids as an array, so that each stage need not find them again."""
        if not self.is_narrowed:
            return None
        [(count, ids)] = fetch(
            f"SELECT count(*), string_agg(id::text, ',') FROM ({self._filtered_sql} LIMIT %s) few (id)", [FEW + 1]
        )
        return f"'{{{ids or ''}}}'::bigint[]" if count <= FEW else None

    def passes_sql(self, memory_id: str) -> str:
        """Whether the memory with this id may be returned, as a check on each row. It needs `params`."""
        if self.few_sql:
            return f"{memory_id} = ANY({self.few_sql})"
        # OFFSET 0 keeps the planner from first listing all the memories.
        return f"EXISTS (SELECT FROM ({self.eligible_sql}) e (id) WHERE e.id = {memory_id} OFFSET 0)"

    def among_sql(self, memory_id: str) -> str:
        """As `passes_sql`, for a statement that goes through all of them anyway."""
        return self.passes_sql(memory_id) if self.few_sql else f"{memory_id} IN ({self.eligible_sql})"

    @property
    def eligible_sql(self) -> str:
        return self._filtered_sql if self.is_narrowed else f"SELECT id FROM memories_memory WHERE {_LIVE}"

    @property
    def params(self) -> dict[str, Any]:
        return {"team": self.team_id, "scopes": self.scope_ids}

    def narrowed(self, condition: Q, same_in_cache: Callable[[Index], np.ndarray] | None = None) -> "Corpus":
        eligible = self.cached_eligible.only(same_in_cache) if self.cached_eligible and same_in_cache else None
        return replace(self, condition=self.condition & condition, is_narrowed=True, cached_eligible=eligible)

    def frequencies(self, terms: Collection[str]) -> dict[str, int]:
        """In how many live memories each term occurs. Those that occur in none are left out."""
        if self.cached:
            return self.cached.frequencies(terms)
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

    statistics: Statistics
    until: float
    frequencies: dict[str, int] = field(default_factory=dict)


_large: dict[tuple[int, ...], _Large] = {}


def open_corpus(team_id: int, scope_ids: list[int], filters: Filters, encoder: Encoder | None = None) -> Corpus:
    """Given the model, it uses the search cache."""
    params = {"team": team_id, "scopes": scope_ids}
    if cached := open_indexes(MEMORIES, team_id, scope_ids, encoder) if encoder else None:
        statistics = Statistics.of(cached.size, *map(cached.total, ("length", "is_answer", "answer_length")))
        lacks_vectors = cached.total("lacks_vectors") > 0 and fetch(f"SELECT {_WAITING}", params)[0][0]
    else:
        statistics, lacks_vectors = _count(scope_ids, params)
    narrows = filters.narrows
    eligible = None if narrows else cached
    return Corpus(team_id, scope_ids, statistics, lacks_vectors, filters.condition(), narrows, cached, eligible)


def _count(scope_ids: list[int], params: dict[str, Any]) -> tuple[Statistics, bool]:
    key, now = _key(scope_ids), time.monotonic()
    for stale in [each for each, large in list(_large.items()) if large.until < now]:
        _large.pop(stale, None)
    if large := _large.get(key):
        return large.statistics, fetch(f"SELECT {_WAITING}", params)[0][0]
    totals = f"SELECT count(*), coalesce(sum(length), 0) FROM memories_memory WHERE {_LIVE}"
    [(*counts, lacks_vectors)] = fetch(
        f"SELECT *, {_WAITING} FROM ({totals}) everything, ({totals} AND role IN {ANSWERING_ROLES}) answers", params
    )
    statistics = Statistics.of(*counts)
    if statistics.size >= LARGE:
        _large[key] = _Large(statistics, now + CACHE_SECONDS)
    return statistics, lacks_vectors


def _key(scope_ids: list[int]) -> tuple[int, ...]:
    return tuple(sorted(scope_ids))
