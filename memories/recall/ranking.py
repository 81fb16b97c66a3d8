"""The ranking stage: the relevance gate, one score from the signals, and the best of them.

The gate judges the whole query, not single results: a cut on each result's cosine loses a fifth of the right ones.
"""

import math
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import numpy as np
import regex
from django.utils.functional import cached_property

from language.terms import Word
from memories.recall.candidates import Candidate, products
from memories.recall.corpus import Corpus
from memories.recall.query import Query, QueryVector
from memories.recall.reasons import reason_for
from memories.recall.signals import SIGNALS, Activation, Pool, Values, date_fit, date_overlap, total

# An archived memory must score this share of the best one to be returned. As mere filler it would be restored too.
ARCHIVED_SHARE = 0.45
# The score of a perfect match with no name, date or identifier. Those lift the best without making the rest worse.
FULL_MATCH = 1.3

# How far the closest memory must stand above the model's noise, in spreads of that noise, by the number of memories.
# Among more memories, chance alone comes closer.
CLOSE_ENOUGH = {1: 2.0, 32: 2.65, 400: 3.3, 10_000: 3.8}
# The signals that are zero for a memory that has nothing to do with the query.
REASONS = ("keywords", "window", "date", "exact", "lexicon")
# A letter, a digit or an emoji. The vector of bare punctuation lies close to every short message.
_SAYS_SOMETHING = regex.compile(r"[\p{L}\p{N}\p{So}]")


@dataclass(frozen=True)
class Contribution:
    """One signal's part of one score."""

    value: float
    weight: float
    part: float
    explain: Callable[[], str] = field(compare=False, repr=False)

    @property
    def reason(self) -> str:
        """In a user's words. Empty where it adds nothing."""
        return self.explain() if self.part else ""


@dataclass(frozen=True)
class Scores:
    """All candidates of a query, and for each signal an array of values in the same order."""

    pool: Pool
    values: Values

    @property
    def candidates(self) -> Sequence[Candidate]:
        return self.pool.candidates

    @property
    def activations(self) -> dict[int, Activation]:
        """By id, for those near the top."""
        return self.pool.activations

    @property
    def weights(self) -> dict[str, float]:
        return self.pool.weights

    @cached_property
    def totals(self) -> np.ndarray:
        return total(self.values, self.weights)


@dataclass(frozen=True, eq=False)
class Contributions(Mapping[str, Contribution]):
    """Those to one candidate's score, worked out only if somebody asks."""

    scores: Scores
    row: int

    def __getitem__(self, name: str) -> Contribution:
        pool, values = self.scores.pool, self.scores.values
        explain = partial(reason_for, name, pool, values, self.row)
        return contribution(float(values[name][self.row]), pool.weights[name], explain)

    def __iter__(self) -> Iterator[str]:
        return iter(self.scores.values)

    def __len__(self) -> int:
        return len(self.scores.values)


@dataclass(frozen=True)
class Ranked:
    id: int
    score: float
    signals: Mapping[str, Contribution]
    activation: Activation | None


def score(pool: Pool, mode: str) -> Scores:
    """By every signal in hybrid mode, and otherwise by the mode's one."""
    values: Values = {}
    if mode == "hybrid":
        for name, signal in SIGNALS.items():
            values[name] = signal.measure(pool, values)
    else:
        values["keywords"] = SIGNALS["keywords"].measure(pool, values)
        if pool.vector:
            values = {"meaning": SIGNALS["meaning"].measure(pool, values)}
    return Scores(pool, values)


def rank(scores: Scores, count: int, archived_share: float = 0) -> list[Ranked]:
    """The best eligible candidates. Of equals, the newer comes first."""
    candidates, totals = scores.candidates, scores.totals.tolist()
    rows = [row for row, candidate in enumerate(candidates) if candidate.eligible]
    floor = archived_share * min(max((totals[row] for row in rows), default=0), FULL_MATCH)
    rows = [row for row in rows if totals[row] >= floor or not candidates[row].is_archived]
    rows.sort(key=lambda row: (totals[row], candidates[row].occurred_at, candidates[row].id), reverse=True)
    return [
        Ranked(
            candidates[row].id,
            round(totals[row], 6),
            Contributions(scores, row),
            scores.activations.get(candidates[row].id),
        )
        for row in rows[:count]
    ]


def contribution(value: float, weight: float, explain: Callable[[], str]) -> Contribution:
    return Contribution(round(value, 6), weight, round(value * weight, 6), explain)


def is_unrelated(pool: Pool) -> bool:
    """Whether the query has nothing to do with the memories."""
    # While vectors are missing, a low best cosine says nothing.
    if pool.literal_matches or pool.vector is None or pool.corpus.lacks_vectors:
        return False
    eligible = [each for each in pool.candidates if each.eligible]
    known_terms = {*pool.terms.frequencies, *pool.expander.vouched_terms}
    return not _is_related(pool.query, eligible, known_terms, pool.vector, pool.corpus)


def _is_related(
    query: Query, candidates: Sequence[Candidate], known_terms: Collection[str], vector: QueryVector, corpus: Corpus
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
    heights = closeness(corpus, [each.id for each in candidates], vector)
    return max(heights.values(), default=0) >= close_enough(corpus.size)


def _is_of_the_time(candidate: Candidate, query: Query) -> bool:
    fit = date_fit(candidate.occurred_at, query.periods)
    if not query.is_only_about_days:
        return fit > 0
    # With no subject to go by, a memory from the days after is no answer.
    return fit == 1 or date_overlap(candidate.about_from, candidate.about_until, query.periods) > 0


def without_filler(ranked: Sequence[Ranked], pool: Pool) -> list[Ranked]:
    """For a prompt, which is better short than padded: only what has a reason of its own to be there."""
    heights = closeness(pool.corpus, [each.id for each in ranked], pool.vector) if pool.vector else {}
    needed = close_enough(len(ranked))
    return [
        each
        for each in ranked
        if heights.get(each.id, 0) >= needed or any(each.signals[name].value > 0 for name in REASONS)
    ]


def close_enough(size: int) -> float:
    return float(np.interp(math.log(max(size, 1)), np.log(list(CLOSE_ENOUGH)), list(CLOSE_ENOUGH.values())))


def shares_words(words: Sequence[Word], known_terms: Collection[str]) -> bool:
    """Whether half of the query's words occur in the scopes, or an identifier does."""
    known = sum(
        1
        if any(term in known_terms for term in (word.term, *word.forms))
        else sum(part in known_terms for part in word.parts) / max(len(word.parts), 2)
        for word in words
    )
    return known >= max(len(words), 1) / 2 or any(word.term in known_terms for word in words if word.is_identifier)


def closeness(corpus: Corpus, memory_ids: list[int], vector: QueryVector) -> dict[int, float]:
    """How far each of these stands above the model's noise on the query's topic. Those with no vector are missing."""
    calibration = vector.encoder.embedder.calibration
    return {
        id: calibration.above_noise(best)
        for id, (best, _) in products(corpus, memory_ids, vector.topic, vector).items()
    }
