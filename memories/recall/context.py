"""Stage 4: the candidates with the turns around them.

An answer often shares no word with the query, while the question just before it does. So the neighbours of a candidate
are candidates too, and each is scored with its own neighbours in view.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

from core.database import look_up
from memories.recall.corpus import Corpus
from memories.recall.nearest import Probe

# The first results of a search bring this many turns from either side, and the rest one. More finds nothing more.
WIDE_REACH = 4
WIDE_SEEDS = 12
# Enough of a turn to tell whom it is about.
OPENING_CHARS = 120


@dataclass(slots=True)
class Candidate:
    id: int
    scope_id: int
    session: str
    speaker: str
    role: str
    # The start of what was said. Empty for a memory with no speaker.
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
    # How often it holds each of the terms that were asked about.
    counts: list[int]
    # To its nearest chunk. None where it has no vector.
    cosine: float | None
    # Whether it may be returned. The others are only context.
    eligible: bool
    # The ids of the turns next to it in its session, where those are candidates too.
    before: int = 0
    after: int = 0

    @property
    def voice(self) -> tuple[str, str]:
        return self.speaker, self.role


def reaches_of(rankings: Sequence[Sequence[int]], others: Sequence[int]) -> dict[int, int]:
    """For each seed, how many turns on either side to read."""
    wide = {seed: WIDE_REACH for ranking in rankings for seed in ranking[:WIDE_SEEDS]}
    return {seed: 1 for seeds in (*rankings, others) for seed in seeds} | wide


def gather(corpus: Corpus, reaches: Mapping[int, int], terms: Sequence[str], probe: Probe | None) -> list[Candidate]:
    runs = _runs(reaches) if any(reaches.values()) else []
    candidates = {each.id: each for each in _read(corpus, set(reaches).union(*runs), terms, probe)}
    for run in runs:
        for first, second in pairwise(candidates[id] for id in run if id in candidates):
            first.after, second.before = second.id, first.id
    return list(candidates.values())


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


def _read(corpus: Corpus, ids: set[int], terms: Sequence[str], probe: Probe | None) -> list[Candidate]:
    cosine = (
        "(SELECT -min(vector <#> %(vector)s::halfvec) FROM memories_chunk"
        " WHERE memory_id = m.id AND model_id = %(model)s)"
    )
    passes = corpus.passes_sql("m.id") if corpus.is_narrowed else "true"
    rows = look_up(
        f"""
        SELECT id, scope_id, session, speaker, role,
            CASE speaker WHEN '' THEN '' ELSE left(content, {OPENING_CHARS}) END,
            occurred_at, about_from, about_until,
            length, is_question, is_specific, mentions_time, state = 'archived', priority, confidence,
            u.count, u.recent, ARRAY(SELECT coalesce((unpacked.terms -> t)::int, 0) FROM unnest(%(terms)s::text[]) t),
            {cosine if probe else "NULL"}, {passes}
        FROM memories_memory m JOIN memories_usage u ON u.memory_id = m.id,
            -- A long memory's terms are stored compressed. This unpacks them once, not once for each term.
            LATERAL (SELECT m.terms #> '{{}}' AS terms OFFSET 0) unpacked
        WHERE id = ANY(%(ids)s::bigint[]) AND m.team_id = %(team)s AND state IN ('active', 'archived')
        """,
        corpus.params | (probe.params if probe else {}) | {"ids": list(ids), "terms": list(terms)},
    )
    return [Candidate(*row) for row in rows]
