"""Restatements: changes told in the earlier memory's own words, which are linked as they are written.

This runs inside the write's transaction, so it goes by words alone. Sleep finds the rest, and checks these again.
"""

from collections.abc import Sequence

from core.database import look_up
from memories.models import Memory
from memories.updates import detection, links

# What bounds the cost of a write. Whatever is longer, or further back, waits for sleep.
SHORT_CHARS = 400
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
    statements = (said for each in read.values() for said in each)
    plain = [said for said in statements if said.statement.values and len(said.statement.terms) <= MOST_TERMS]
    if not plain:
        return
    terms = [
        (number, said.memory.pk, said.memory.scope_id, term)
        for number, said in enumerate(plain)
        for term in said.statement.terms
    ]
    sharing = look_up(_SHARING_TERMS, [*map(list, zip(*terms, strict=True)), memories[0].team_id])
    stored = detection.comparable().filter(pk__in={id for _, id in sharing} - read.keys(), length__lte=SHORT_CHARS // 5)
    read |= {memory.pk: detection.said_in(memory) for memory in stored}
    pairs = [pair for number, id in sharing for pair in detection.pairs_of(plain[number], read.get(id, ()))]
    links.record([pair.found(detection.PLAIN) for pair in pairs if detection.is_restatement(pair)])
