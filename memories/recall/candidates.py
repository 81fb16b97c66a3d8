"""The candidates stage: memories found by their words (BM25), their meaning or their date, and the turns around them.

An answer often shares no word with the query, while the question just before it does. So the neighbours of a candidate
are candidates too, and each is scored with its own neighbours in view.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np
from django.db.models import Q

from core.database import fetch, look_up
from language.periods import Period
from memories.filters import NEWEST_FIRST
from memories.recall.corpus import ANSWERING_ROLES, Corpus
from memories.recall.query import QueryVector
from memories.search_cache import Index
from memories.vectors import literal
from memories.vectors.current import INDEXED_DIMENSIONS

# How fast repeats of a term stop counting, and how much a text's length counts against it.
K1 = 1.2
B = 0.5
# Of a very common term only the newest postings are read. Candidates are then scored on all their terms.
MOST_POSTINGS = 4_000

# Up to here an exact scan takes a few milliseconds, and misses nothing.
SCANNED_EXACTLY = 3_000
NEVER_SCANNED = 80_000
# A long memory can take several of the nearest places, so the index is asked for more chunks than memories.
CHUNKS_PER_MEMORY = 2
CHUNKS_PER_ANSWER = 12
MOST_EF_SEARCH = 1_000
# How many places the index keeps in view to find 95% of the true top ten, by the number of memories. A question lies
# outside the crowd of the statements, so this is far more than pgvector's default. From benchmarks/speed.
EF_SEARCH = {10_000: 60, 100_000: 320, 1_000_000: 1_000}

# People tell of a thing in the days after it, and a date in a question is often a day out.
TOLD_WITHIN = timedelta(days=10)
EARLY_BY = timedelta(days=2)

# The first results of a search bring this many turns from either side, and the rest one. More finds nothing more.
WIDE_REACH = 4
WIDE_SEEDS = 12
# Beyond an answer of this many terms, a turn is too far away to count as context.
LONG_ANSWER = 100
# Enough of a turn to tell whom it is about, and of a user's to tell what kind of thing it says.
OPENING_CHARS = 120
USER_OPENING_CHARS = 500


@dataclass(slots=True)
class Candidate:
    id: int
    scope_id: int
    session: str
    speaker: str
    role: str
    # The start of what was said. Empty for a memory with no speaker, unless the scopes hold answers or a user said it.
    opening: str
    occurred_at: datetime
    about_from: datetime | None
    about_until: datetime | None
    length: int
    is_question: bool
    is_specific: bool
    mentions_time: bool
    is_archived: bool
    priority: int
    confidence: float
    uses: int
    recent_uses: list[datetime]
    # Whether it may be returned. The others are only context.
    eligible: bool
    # How often it holds each of the terms that were asked about.
    counts: Sequence[int] = ()
    # To its nearest chunk. None where it has no vector.
    cosine: float | None = None
    chunks: int = 0
    # The ids of the turns next to it in its session, where those are candidates too.
    before: int = 0
    after: int = 0

    @property
    def voice(self) -> tuple[str, str]:
        return self.speaker, self.role

    @property
    def is_answer(self) -> bool:
        return self.role in ANSWERING_ROLES


def bm25(counts: np.ndarray, relative_lengths: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """One score for each row of `counts`, which has a column for each term."""
    damping = K1 * (1 - B + B * relative_lengths)
    return (counts * (K1 + 1) / (counts + damping[:, None])) @ weights


def by_keywords(corpus: Corpus, terms: Mapping[str, float], count: int, *, answers: bool = False) -> list[int]:
    """Any one term is enough to be a candidate. With `answers`, being as long as an answer is no handicap."""
    mean_length = corpus.statistics.mean_answer_length if answers else corpus.statistics.mean_length
    if not terms:
        return []
    base, slope = K1 * (1 - B), K1 * B / mean_length
    if corpus.cached_eligible:
        return corpus.cached_eligible.by_words(terms, count, (base, slope))
    # Only live memories have postings, so without filters there is nothing to check.
    passes = f"AND {corpus.among_sql('memory_id')}" if corpus.is_narrowed else ""
    rows = look_up(
        f"""
        SELECT p.memory_id
        FROM unnest(%(terms)s::text[], %(weights)s::float[]) q (term, weight), LATERAL (
            SELECT memory_id, count, length FROM memories_posting
            WHERE team_id = %(team)s AND term = q.term AND scope_id = ANY(%(scopes)s::int[]) {passes}
            ORDER BY scope_id DESC, memory_id DESC LIMIT {MOST_POSTINGS}
        ) p
        GROUP BY p.memory_id
        ORDER BY sum(q.weight * p.count / (p.count + %(base)s::float + %(slope)s::float * p.length)) DESC, 1 DESC
        LIMIT %(count)s
        """,
        corpus.params
        | {"terms": list(terms), "weights": list(terms.values()), "count": count, "base": base, "slope": slope},
    )
    return [memory_id for (memory_id,) in rows]


def by_characters(corpus: Corpus, text: str, count: int) -> list[int]:
    """For a query with no term at all, such as `"` or `to be or not to be`: the newest memories that contain it."""
    containing = corpus.eligible.filter(content__icontains=text.strip())
    return list(containing.order_by(*NEWEST_FIRST).values_list("pk", flat=True)[:count])


def by_meaning(corpus: Corpus, vector: QueryVector, count: int, *, answers: bool = False) -> list[int]:
    """With `answers`, it expects each memory to take many of the nearest places."""
    if corpus.cached_eligible:
        return corpus.cached_eligible.by_meaning(vector.for_ranking, count)
    chunks = count * (CHUNKS_PER_ANSWER if answers else CHUNKS_PER_MEMORY)
    if corpus.is_narrowed:
        found = [] if corpus.few_sql else _from_index(corpus, vector, chunks)[:count]
    else:
        found = (_from_scan if _scan_is_quicker(corpus) else _from_index)(corpus, vector, chunks)[:count]
    # Either shortcut gives up when too little of what lies near the query may be returned.
    return found if len(found) >= min(count, corpus.size) else _exactly(corpus, vector, count)


def _scan_is_quicker(corpus: Corpus) -> bool:
    """The index has to pass over other scopes' vectors, so its time grows as these scopes' share of it shrinks."""
    if corpus.size <= SCANNED_EXACTLY:
        return True
    if corpus.size > NEVER_SCANNED:
        return False
    [(indexed,)] = fetch("SELECT reltuples FROM pg_class WHERE oid = 'memories_chunk'::regclass")
    return corpus.size <= SCANNED_EXACTLY * indexed / corpus.size


def _from_scan(corpus: Corpus, vector: QueryVector, chunks: int) -> list[int]:
    """Exact. It looks at the memories only of the nearest chunks, which is several times quicker than `_exactly`."""
    rows = fetch(
        f"""
        SELECT memory_id FROM (
            SELECT memory_id, vector <#> %(vector)s::halfvec AS distance FROM memories_chunk
            WHERE model_id = %(model)s AND scope_id = ANY(%(scopes)s::int[])
            ORDER BY distance, memory_id DESC LIMIT %(chunks)s
        ) c WHERE {corpus.passes_sql("c.memory_id")} ORDER BY distance, memory_id DESC
        """,
        corpus.params | vector.params | {"chunks": chunks},
    )
    return list(dict.fromkeys(memory_id for (memory_id,) in rows))


def _exactly(corpus: Corpus, vector: QueryVector, count: int) -> list[int]:
    # A short list of ids is best looked up by itself.
    in_scopes = "true" if corpus.few_sql else "scope_id = ANY(%(scopes)s::int[])"
    rows = fetch(
        f"""
        SELECT memory_id FROM memories_chunk
        WHERE model_id = %(model)s AND {in_scopes} AND {corpus.among_sql("memory_id")}
        GROUP BY memory_id ORDER BY min(vector <#> %(vector)s::halfvec), memory_id DESC LIMIT %(count)s
        """,
        corpus.params | vector.params | {"count": count},
    )
    return [memory_id for (memory_id,) in rows]


def _from_index(corpus: Corpus, vector: QueryVector, chunks: int) -> list[int]:
    if vector.encoder.embedder.dimensions > INDEXED_DIMENSIONS:
        return []
    breadth = min(max(chunks, _breadth(corpus.size)), MOST_EF_SEARCH)
    kind = f"halfvec({vector.encoder.embedder.dimensions:d})"
    rows = fetch(
        f"""
        -- With sorting off, the planner cannot prefer to read every chunk of the scopes.
        SELECT set_config('hnsw.ef_search', '{breadth:d}', true), set_config('jit', 'off', true),
            set_config('hnsw.iterative_scan', 'relaxed_order', true), set_config('enable_sort', 'off', true);
        SELECT memory_id, vector::{kind} <#> %(vector)s::{kind} AS distance FROM memories_chunk c
        WHERE model_id = %(model)s AND scope_id = ANY(%(scopes)s::int[]) AND {corpus.passes_sql("c.memory_id")}
        ORDER BY distance LIMIT %(chunks)s
        """,
        corpus.params | vector.params | {"chunks": chunks},
    )
    return list(dict.fromkeys(memory_id for memory_id, _ in sorted(rows, key=lambda row: row[1])))


def _breadth(size: int) -> int:
    return round(np.exp(np.interp(np.log(size), np.log(list(EF_SEARCH)), np.log(list(EF_SEARCH.values())))))


def by_date(
    corpus: Corpus, periods: Sequence[Period], terms: Mapping[str, float], vector: QueryVector | None, count: int
) -> list[int]:
    if not periods:
        return []
    found = []
    # The period itself is searched apart, or a busy week after it could crowd it out.
    for before, after in ((timedelta(0), timedelta(0)), (EARLY_BY, TOLD_WITHIN)):
        dated = _during(corpus, [(each.start - before, each.end + after) for each in periods])
        if vector:
            found += by_meaning(dated, vector, count)
        else:
            newest = dated.eligible.order_by(*NEWEST_FIRST).values_list("pk", flat=True)
            found += [*by_keywords(dated, terms, count), *newest[:count]]
    return found


def _during(corpus: Corpus, spans: Sequence[tuple[datetime, datetime]]) -> Corpus:
    def in_cache(index: Index) -> np.ndarray:
        times = index["occurred_at"]
        return np.any([(times >= start.timestamp()) & (times < end.timestamp()) for start, end in spans], axis=0)

    conditions = (Q(occurred_at__gte=start, occurred_at__lt=end) for start, end in spans)
    return corpus.narrowed(Q(*conditions, _connector=Q.OR), in_cache)


def reaches_of(corpus: Corpus, rankings: Sequence[Sequence[int]], others: Sequence[int]) -> dict[int, int]:
    """For each seed, how many turns on either side to read."""
    is_wordy = corpus.has_two_sides and corpus.statistics.mean_answer_length > LONG_ANSWER
    wide = {seed: 1 if is_wordy else WIDE_REACH for ranking in rankings for seed in ranking[:WIDE_SEEDS]}
    return {seed: 1 for seeds in (*rankings, others) for seed in seeds} | wide


class Gatherer:
    """Reads seeds and the turns around them. It can start on some while the rest are still being looked for."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus
        self._reaches: dict[int, int] = {}
        self._runs: list[list[int]] = []
        self._found: dict[int, Candidate] = {}

    def add(self, reaches: Mapping[int, int]) -> None:
        new = {seed: reach for seed, reach in reaches.items() if reach > self._reaches.get(seed, -1)}
        runs = _runs(new) if any(new.values()) else []
        self._reaches |= new
        self._runs += runs
        if ids := set(new).union(*runs) - self._found.keys():
            self._found |= {each.id: each for each in _read(self._corpus, ids)}

    def measured(self, terms: Sequence[str], vector: QueryVector | None) -> list[Candidate]:
        if not (ids := sorted(self._found)):
            return []
        for run in self._runs:
            for first, second in pairwise(self._found[id] for id in run if id in self._found):
                first.after, second.before = second.id, first.id
        found = [self._found[id] for id in ids]
        nearest = products(self._corpus, ids, vector.for_ranking, vector) if vector else {}
        for each, counts in zip(found, _counts(self._corpus, ids, terms), strict=True):
            each.counts = counts
            each.cosine, each.chunks = nearest.get(each.id, (None, 0))
        return found


def _runs(reaches: Mapping[int, int]) -> list[list[int]]:
    """For each seed in a session, the ids of it and the turns around it, in order."""
    same_session = """
        SELECT id FROM memories_memory n
        WHERE n.scope_id = m.scope_id AND n.session = m.session AND n.session <> ''
            AND n.state IN ('active', 'archived')
    """
    rows = look_up(
        f"""
        SELECT m.id,
            ARRAY({same_session} AND (n.occurred_at, n.id) < (m.occurred_at, m.id)
                  ORDER BY n.occurred_at DESC, n.id DESC LIMIT seed.reach),
            ARRAY({same_session} AND (n.occurred_at, n.id) > (m.occurred_at, m.id)
                  ORDER BY n.occurred_at, n.id LIMIT seed.reach)
        FROM unnest(%s::bigint[], %s::int[]) seed (id, reach) JOIN memories_memory m USING (id) WHERE m.session <> ''
        """,
        [list(reaches), list(reaches.values())],
    )
    return [[*reversed(before), seed, *after] for seed, before, after in rows]


def _read(corpus: Corpus, ids: set[int]) -> list[Candidate]:
    may_tell = "role IN ('', 'user')" if corpus.has_two_sides else "role = 'user'"
    passes = corpus.passes_sql("m.id") if corpus.is_narrowed else "true"
    rows = look_up(
        f"""
        SELECT id, scope_id, session, speaker, role,
            CASE WHEN {may_tell} THEN left(content, {USER_OPENING_CHARS})
                WHEN speaker <> '' THEN left(content, {OPENING_CHARS}) ELSE '' END,
            occurred_at, about_from, about_until,
            length, is_question, is_specific, mentions_time, state = 'archived', priority, confidence,
            u.count, u.recent, {passes}
        FROM unnest(%(ids)s::bigint[]) asked (memory_id),
            LATERAL (SELECT * FROM memories_memory WHERE id = asked.memory_id OFFSET 0) m,
            LATERAL (SELECT count, recent FROM memories_usage WHERE memory_id = asked.memory_id OFFSET 0) u
        WHERE m.team_id = %(team)s AND state IN ('active', 'archived')
        """,
        corpus.params | {"ids": sorted(ids)},
    )
    # One may have been moved meanwhile.
    scopes = set(corpus.scope_ids)
    return [Candidate(*row) for row in rows if row[1] in scopes]


def _counts(corpus: Corpus, ids: list[int], terms: Sequence[str]) -> list[list[int]]:
    if corpus.cached:
        return corpus.cached.counts(ids, terms).tolist()
    sql = """
        SELECT ARRAY(SELECT coalesce((m.terms -> t)::int, 0) FROM unnest(%s::text[]) t)
        -- A long memory's terms are stored compressed. This unpacks them once, not once for each term.
        FROM unnest(%s::bigint[]) WITH ORDINALITY asked (id, place) LEFT JOIN LATERAL (
            SELECT terms #> '{}' AS terms FROM memories_memory WHERE id = asked.id OFFSET 0
        ) m ON true ORDER BY place
    """
    return [counts for (counts,) in look_up(sql, [list(terms), ids])]


def products(corpus: Corpus, ids: list[int], array: np.ndarray, vector: QueryVector) -> dict[int, tuple[float, int]]:
    """Of each memory that `vector`'s model has embedded: `array`'s product with its nearest chunk, and its chunks."""
    if corpus.cached:
        return corpus.cached.products(ids, array)
    sql = """
        SELECT id, c.* FROM unnest(%s::bigint[]) asked (id), LATERAL (
            SELECT -min(vector <#> %s::halfvec), count(*) FROM memories_chunk
            WHERE memory_id = asked.id AND model_id = %s
        ) c WHERE count > 0
    """
    return {id: (best, chunks) for id, best, chunks in look_up(sql, [ids, literal(array), vector.encoder.model.pk])}
