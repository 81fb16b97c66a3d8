"""Whether a query has anything to do with the memories.

Recall judges the whole query, not single results: a cut on each result's cosine loses a fifth of the right ones.
"""

import math
from collections.abc import Collection, Sequence

import numpy as np
import regex

from language.terms import Word
from memories.recall import dates, nearest
from memories.recall.context import Candidate
from memories.recall.nearest import Probe
from memories.recall.query import Query
from memories.recall.ranking import Ranked

# How far the closest memory must stand above the model's noise, in spreads of that noise, by the number of memories.
# Among more memories, chance alone comes closer.
CLOSE_ENOUGH = {1: 2.0, 32: 2.65, 400: 3.3, 10_000: 3.8}
# The signals that are zero for a memory that has nothing to do with the query.
REASONS = ("keywords", "window", "date", "exact", "lexicon")
# A letter, a digit or an emoji. The vector of bare punctuation lies close to every short message.
_SAYS_SOMETHING = regex.compile(r"[\p{L}\p{N}\p{So}]")


def is_related(
    query: Query, candidates: Sequence[Candidate], known_terms: Collection[str], probe: Probe, size: int
) -> bool:
    if not _SAYS_SOMETHING.search(query.text):
        return False
    # "What happened last week?" shares nothing with last week's memories but their time.
    if len(query.words) <= 2 and any(_is_of_the_time(each, query) for each in candidates):
        return True
    if query.is_only_about_days:
        # The query's own terms come first among the counts.
        asked = len(query.weights)
        holds_all = asked > 0 and any(all(each.counts[:asked]) for each in candidates)
        return holds_all and set(query.weights) <= set(known_terms)
    if shares_words(query.words, known_terms):
        return True
    closeness = nearest.closeness([each.id for each in candidates], probe)
    return max(closeness.values(), default=0) >= close_enough(size)


def _is_of_the_time(candidate: Candidate, query: Query) -> bool:
    fit = dates.fit(candidate.occurred_at, query.periods)
    if not query.is_only_about_days:
        return fit > 0
    # With no subject to go by, a memory from the days after is no answer.
    return fit == 1 or dates.overlap(candidate.about_from, candidate.about_until, query.periods) > 0


def without_filler(ranked: Sequence[Ranked], probe: Probe | None) -> list[Ranked]:
    """For a prompt, which is better short than padded: only what has a reason of its own to be there."""
    closeness = nearest.closeness([each.id for each in ranked], probe) if probe else {}
    needed = close_enough(len(ranked))
    return [
        each
        for each in ranked
        if closeness.get(each.id, 0) >= needed or any(each.signals[name].value > 0 for name in REASONS)
    ]


def close_enough(size: int) -> float:
    return float(np.interp(math.log(max(size, 1)), np.log(list(CLOSE_ENOUGH)), list(CLOSE_ENOUGH.values())))


def shares_words(words: Sequence[Word], known_terms: Collection[str]) -> bool:
    """Whether half of the query's words occur in the scopes, or an identifier does."""
    known = sum(
        1 if word.term in known_terms else sum(part in known_terms for part in word.parts) / max(len(word.parts), 2)
        for word in words
    )
    return known >= max(len(words), 1) / 2 or any(word.term in known_terms for word in words if word.is_identifier)
