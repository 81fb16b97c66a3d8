"""Restatements: changes told in the earlier memory's own words, which are linked as they are written.

This runs inside the write's transaction, so it goes by words alone. Sleep finds the rest, and checks these again.
"""

from collections.abc import Sequence

from core.database import look_up
from language.terms import words
from memories.models import Memory
from memories.updates import detection, links
from memories.updates.detection import Pair, Said

# What bounds the cost of a write. Whatever is longer, or further back, waits for sleep.
SHORT_CHARS = 400
LEAST_STATES = -1.0
MOST_TERMS = 8
NEWEST_POSTINGS = 100
CANDIDATES = 5

_SHARING_TERMS = f"""
    SELECT statement, memory_id FROM (
        SELECT q.statement, p.memory_id,
            row_number() OVER (PARTITION BY q.statement ORDER BY sum(1.0 / p.holders) DESC, p.memory_id DESC) AS place
        FROM unnest(%s::int[], %s::bigint[], %s::int[], %s::text[]) q (statement, own_id, scope_id, term), LATERAL (
            SELECT memory_id, count(*) OVER () AS holders FROM (
                SELECT memory_id FROM memories_posting
                WHERE team_id = %s AND term = q.term AND scope_id = q.scope_id AND memory_id < q.own_id
                ORDER BY memory_id DESC LIMIT {NEWEST_POSTINGS}
            ) newest
        ) p
        GROUP BY q.statement, p.memory_id
    ) ranked WHERE place <= {CANDIDATES}
"""


def link(memories: Sequence[Memory]) -> None:
    """For one team's memories that have just been saved with their postings."""
    read = {memory.pk: detection.said_in(memory) for memory in memories if len(memory.content) <= SHORT_CHARS}
    plain = [
        said
        for each in read.values()
        for said in each
        if said.scored.states > LEAST_STATES and len(said.scored.statement.terms) <= MOST_TERMS
    ]
    if not plain:
        return
    terms = [
        (number, said.memory.pk, said.memory.scope_id, term)
        for number, said in enumerate(plain)
        for term in said.scored.statement.terms
    ]
    sharing = look_up(_SHARING_TERMS, [*map(list, zip(*terms, strict=True)), memories[0].team_id])
    stored = detection.comparable().filter(pk__in={id for _, id in sharing} - read.keys(), length__lte=SHORT_CHARS // 5)
    read |= {memory.pk: detection.said_in(memory) for memory in stored}
    pairs = [pair for number, id in sharing for pair in detection.pairs_of(plain[number], read.get(id, ()))]
    found = detection.by_words([pair for pair in pairs if _is_restatement(pair)])
    links.record([each for each in found if each.confidence >= links.SURE])


def _is_restatement(pair: Pair) -> bool:
    """Both are about one subject, or open alike."""
    old, new = pair.earlier.scored.statement, pair.later.scored.statement
    if old.subject or new.subject:
        return old.subject == new.subject
    return _first_term(pair.earlier) == _first_term(pair.later)


def _first_term(said: Said) -> str:
    return next((word.term for word in words(said.scored.statement.text) if word.term != "now"), "")
