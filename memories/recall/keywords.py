"""Stage 3a: candidates by their words, scored with BM25."""

import math
from collections.abc import Mapping

import numpy as np

from core.database import look_up
from memories.filters import NEWEST_FIRST
from memories.recall.corpus import Corpus

# How fast repeats of a term stop counting, and how much a text's length counts against it.
K1 = 1.2
B = 0.5
# A query is searched by its most telling terms.
MOST_TERMS = 48
# Of a very common term only the newest postings are read. Candidates are then scored on all their terms.
MOST_POSTINGS = 4_000


def weigh_terms(weights: Mapping[str, float], frequencies: Mapping[str, int], size: int) -> dict[str, float]:
    """Each term's weight in the query times its inverse document frequency, for the terms that occur at all."""
    weighted = {
        term: weights[term] * math.log(1 + (max(size - count, 0) + 0.5) / (count + 0.5))
        for term, count in frequencies.items()
        if term in weights
    }
    return dict(sorted(weighted.items(), key=lambda item: -item[1])[:MOST_TERMS])


def bm25(counts: np.ndarray, relative_lengths: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """One score for each row of `counts`, which has a column for each term."""
    damping = K1 * (1 - B + B * relative_lengths)
    return (counts * (K1 + 1) / (counts + damping[:, None])) @ weights


def by_keywords(corpus: Corpus, terms: Mapping[str, float], count: int) -> list[int]:
    """Any one term is enough to be a candidate."""
    if not terms:
        return []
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
        | {"terms": list(terms), "weights": list(terms.values()), "count": count}
        | {"base": K1 * (1 - B), "slope": K1 * B / corpus.mean_length},
    )
    return [memory_id for (memory_id,) in rows]


def by_characters(corpus: Corpus, text: str, count: int) -> list[int]:
    """For a query with no term at all, such as `"` or `to be or not to be`: the newest memories that contain it."""
    containing = corpus.eligible.filter(content__icontains=text.strip())
    return list(containing.order_by(*NEWEST_FIRST).values_list("pk", flat=True)[:count])
