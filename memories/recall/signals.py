"""Stage 5: each signal's value for each candidate, from 0 to 1. Pure. docs/recall.md says what each one means."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from operator import attrgetter

import numpy as np

from language.terms import count_terms
from memories.recall import dates
from memories.recall.context import Candidate
from memories.recall.keywords import bm25
from memories.recall.query import Query
from memories.recall.speakers import concerning, named_speakers
from memories.recall.windows import Windows

Values = dict[str, np.ndarray]

# A cosine this many spreads of the model's noise below the best one is worth nothing.
MEANING_RANGE = 5.0
# A memory's own match is this much meaning, and the rest keywords.
MEANING_SHARE = 0.8
# A turn of this many terms is as likely to say something as any longer one.
FULL_LENGTH = 40
# Half of that is had with this many, which is what sets a remark apart from "haha".
REMARK_LENGTH = 4
# A note counts as an informative turn, unless it is a word or two, such as "ok", whose vector is close to everything.
NOTE_LENGTH_VALUE = 0.9
FULL_NOTE_LENGTH = 3
# A turn that mentions a time tells of an event, which is worth a little even where the query does not ask when.
TIME_WORD_UNASKED = 0.25


class Pool:
    """The candidates of one query, column by column. `terms` gives each column of their counts its weight."""

    def __init__(self, candidates: Sequence[Candidate], terms: Mapping[str, float], mean_length: float) -> None:
        self.candidates, self.terms = candidates, list(terms)
        self.weights = np.fromiter(terms.values(), dtype=float)
        self.counts = self.column("counts")
        self.lengths = self.column("length")
        self.mean_length = mean_length

    @cached_property
    def windows(self) -> Windows:
        return Windows(self.candidates)

    def column(self, name: str) -> np.ndarray:
        return np.array(list(map(attrgetter(name), self.candidates)), dtype=float)

    def held(self, worth: Mapping[str, float]) -> np.ndarray:
        """For each candidate, the sum of what the terms that it holds are worth."""
        return (self.counts > 0) @ np.array([worth.get(term, 0.0) for term in self.terms])


def own_match(pool: Pool, noise_spread: float | None) -> Values:
    """`keywords` and `meaning`. With no vector to go by, the words stand in for the meaning."""
    keywords = _scaled(bm25(pool.counts, pool.lengths / pool.mean_length, pool.weights))
    cosines = pool.column("cosine")
    if noise_spread is None or np.isnan(cosines).all():
        return {"keywords": keywords, "meaning": keywords}
    # Bent rather than cut off at nothing, so that far memories still keep their order.
    below_best = (np.nanmax(cosines) - cosines) / (MEANING_RANGE * noise_spread)
    meaning = np.where(below_best < 0.8, 1 - below_best, 0.2 * np.exp((0.8 - below_best) / 0.2))
    return {"keywords": keywords, "meaning": np.where(np.isnan(cosines), keywords, meaning)}


def match_of(own: Values) -> np.ndarray:
    return MEANING_SHARE * own["meaning"] + (1 - MEANING_SHARE) * own["keywords"]


def in_context(pool: Pool, own: Values) -> Values:
    """The signals of a conversation. A memory that stands alone is its own context."""
    match, windows, questions = match_of(own), pool.windows, pool.column("is_question")
    relative_lengths = windows.summed(pool.lengths) / (pool.mean_length * windows.sizes)
    best_in_session: dict[tuple[int, str], float] = {}
    sessions = [(each.scope_id, each.session) for each in pool.candidates]
    for session, value in zip(sessions, match.tolist(), strict=True):
        best_in_session[session] = max(best_in_session.get(session, 0), value)
    turn_length = (_fullness(pool.lengths, FULL_LENGTH) + _fullness(pool.lengths, REMARK_LENGTH)) / 2
    as_turn_and_as_note: dict[str, tuple[np.ndarray, np.ndarray | float]] = {
        "window": (_scaled(bm25(windows.summed(pool.counts), relative_lengths, pool.weights)), own["keywords"]),
        "nearby": (windows.summed(match) / windows.sizes, match),
        "reply": (np.maximum(windows.best_replied_to(match * questions), match), own["meaning"]),
        "session": (np.array([best_in_session[session] for session in sessions]), own["meaning"]),
        "length": (turn_length, NOTE_LENGTH_VALUE * _fullness(pool.lengths, FULL_NOTE_LENGTH)),
        "statement": (1 - questions, 1),
        "specific": (pool.column("is_specific"), 1),
    }
    return {name: np.where(windows.alone, note, turn) for name, (turn, note) in as_turn_and_as_note.items()}


def from_query(pool: Pool, query: Query, literal_matches: Sequence[int]) -> Values:
    """What the query says beyond its subject: who, when, and exactly which. These lift, and never filter."""
    candidates = pool.candidates
    named = named_speakers(query.text, {each.speaker for each in candidates if each.speaker})
    # A note has no speaker, so one that is about the person counts as much as the person's own words.
    about_them = pool.held(dict.fromkeys(count_terms(" ".join(named)), 1.0)) > 0
    said_or_told = concerning(named, [(each.speaker, each.opening) for each in candidates])
    weights = dict(zip(pool.terms, pool.weights, strict=True))
    identifiers = {term: weights[term] for term in query.identifiers if term in weights}
    fits = speaks_of = np.zeros(len(candidates))
    if query.periods:
        fits = np.array([dates.fit(each.occurred_at, query.periods) for each in candidates])
        speaks_of = np.array([dates.overlap(each.about_from, each.about_until, query.periods) for each in candidates])
    asked_for = np.isin(pool.column("id"), literal_matches) | (query.is_only_about_days & (fits == 1))
    return {
        "speaker": np.where([bool(each.speaker) for each in candidates], said_or_told, about_them),
        "date": fits,
        "speaks_of": speaks_of,
        "time_word": pool.column("mentions_time") * (1 if query.asks_when else TIME_WORD_UNASKED * ~pool.windows.alone),
        "exact": np.maximum(pool.held(identifiers) / (sum(identifiers.values()) or 1), asked_for),
    }


def _fullness(lengths: np.ndarray, full: int) -> np.ndarray:
    return np.minimum(np.log1p(lengths) / np.log1p(full), 1)


def _scaled(scores: np.ndarray) -> np.ndarray:
    return scores / (scores.max() or 1)
