"""The signals: all that a score is made of. Each is one function, with its weight and meaning above it. No queries.

To add one, write a function under `@signal`: ranking, `explain` and the recall lab take it from there. It returns a
value for each candidate, usually from 0 to 1, and is given the values of the signals above it. Put it above
`activation` and `lexicon`, which go by the score so far. Fitted weights are printed by benchmarks/fit_weights.py, and
a model may have its own, in inference/embedding/tuning.py. Where its sentence is not true of every memory that
gets a part, reasons.py tells the cases apart.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from operator import attrgetter

import numpy as np
from django.utils.functional import cached_property

from language.periods import Period
from language.terms import count_terms
from memories.activation import History, spreading
from memories.archive import fading
from memories.recall import roles
from memories.recall.candidates import EARLY_BY, LONG_ANSWER, TOLD_WITHIN, Candidate, bm25
from memories.recall.conversations import Windows, concerning, named_speakers
from memories.recall.corpus import Corpus
from memories.recall.expansion import Expander
from memories.recall.query import Query, QueryVector, Terms

# By a signal's name, its value for each candidate.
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
# The best of many chunks is nearer by chance alone: by this many spreads of noise for each factor of e in their number.
CHANCE_NEARNESS = 0.25
# A user who talks to an assistant says something in this many terms. More is mostly pasted text.
FULL_USER_LENGTH = 6
# In a turn of more terms than this, a preference is less and less what the turn is about.
LASTING_LENGTH = 20
# How much of the way up to the best score being one may lift it.
LASTING_REACH = 0.8
# The shortest answer has this share of a long one's handicap.
SHORT_ANSWER_SHARE = 0.25
# An answer is the only source once it holds this share of the query's words, and nothing else does.
OWN_WORDS_SHARE = 0.3
# A word in more answers than this is the assistant's manner of speaking.
RARE_IN_ANSWERS = 3
# A turn that mentions a time tells of an event, which is worth a little even where the query does not ask when.
TIME_WORD_UNASKED = 0.25
# What the first moment outside a period is worth. From there it falls to nothing.
JUST_OUTSIDE = 0.8
# Activation, from one use eight years ago to many uses in the last minutes with every cue present.
WEAKEST, STRONGEST = -4.0, 10.0


@dataclass(frozen=True)
class Activation:
    base_level: float
    spreading: float


@dataclass(frozen=True)
class Pool:
    """What a signal may go by: the candidates of one query, column by column, and what the stages before found."""

    candidates: Sequence[Candidate]
    query: Query
    terms: Terms
    vector: QueryVector | None
    corpus: Corpus
    expander: Expander
    # The ids of those that contain a query with no terms, letter for letter.
    literal_matches: Sequence[int]
    # How many of the best could be returned.
    places: int
    # By id. The `activation` signal leaves here what `explain` shows.
    activations: dict[int, Activation] = field(default_factory=dict)
    _columns: Values = field(default_factory=dict)

    @cached_property
    def weights(self) -> dict[str, float]:
        own = self.vector.encoder.embedder.tuning.weights if self.vector else {}
        return {name: own.get(name, each.weight) for name, each in SIGNALS.items()}

    @cached_property
    def windows(self) -> Windows:
        return Windows(self.candidates)

    @cached_property
    def counts(self) -> np.ndarray:
        """A row for each candidate, and a column for each of `terms.counted`."""
        return self.column("counts")

    @cached_property
    def answers(self) -> np.ndarray:
        """Which candidates an assistant or a tool said."""
        return self.column("is_answer") > 0

    @cached_property
    def users(self) -> np.ndarray:
        return np.array([each.role == "user" for each in self.candidates])

    @cached_property
    def users_side(self) -> np.ndarray:
        """The user's turns, and beside them the notes, which must not lose for having no role. Without roles, none."""
        return ~self.answers & (self.users.any() or self.corpus.has_two_sides)

    @cached_property
    def wordiness(self) -> np.ndarray:
        """Up to 1 for a long answer, and 0 for what is no answer."""
        return self.answers * np.minimum(self.column("length") / LONG_ANSWER, 1)

    def column(self, name: str) -> np.ndarray:
        """Shared, so it cannot be changed in place."""
        if name not in self._columns:
            self._columns[name] = np.array(list(map(attrgetter(name), self.candidates)), dtype=float)
            self._columns[name].flags.writeable = False
        return self._columns[name]

    def held(self, worth: Mapping[str, float]) -> np.ndarray:
        """For each candidate, the sum of what the terms that it holds are worth."""
        return (self.counts > 0) @ np.array([worth.get(term, 0.0) for term in self.terms.counted])

    def turn_or_note(self, turn: np.ndarray, note: np.ndarray | float) -> np.ndarray:
        """The one value for a turn of a conversation, and the other for a memory that stands alone."""
        return np.where(self.windows.alone, note, turn)


Measure = Callable[[Pool, Values], np.ndarray]


@dataclass(frozen=True)
class Signal:
    weight: float
    meaning: str
    measure: Measure
    # Whether the weight comes from benchmarks/fit_weights.py.
    is_fitted: bool


SIGNALS: dict[str, Signal] = {}


def signal(weight: float, meaning: str, *, fitted: bool = True) -> Callable[[Measure], Measure]:
    """Register a function as the signal of its name."""

    def register(measure: Measure) -> Measure:
        SIGNALS[measure.__name__] = Signal(weight, meaning, measure, fitted)
        return measure

    return register


def total(values: Values, weights: Mapping[str, float]) -> np.ndarray:
    return (np.array(list(values.values()), dtype=float) * [[weights[name]] for name in values]).sum(axis=0)


@signal(0.05, "It holds words of the query")
def keywords(pool: Pool, values: Values) -> np.ndarray:
    return _scaled_bm25(pool, pool.counts, pool.column("length") / pool.corpus.statistics.mean_length)


@signal(0.12, "It is among the closest to the query in meaning")
def meaning(pool: Pool, values: Values) -> np.ndarray:
    """With no vector to go by, the words stand in for the meaning."""
    cosines = pool.column("cosine").copy()
    if pool.vector is None or np.isnan(cosines).all():
        return values["keywords"]
    spread = pool.vector.encoder.embedder.noise_spread
    cosines -= (pool.users | pool.answers) * CHANCE_NEARNESS * spread * np.log(np.maximum(pool.column("chunks"), 1))
    # Bent rather than cut off at nothing, so that far memories still keep their order.
    below_best = (np.nanmax(cosines) - cosines) / (MEANING_RANGE * spread)
    closeness = np.where(below_best < 0.8, 1 - below_best, 0.2 * np.exp((0.8 - below_best) / 0.2))
    return np.where(np.isnan(cosines), values["keywords"], closeness)


@signal(0.18, "It and the turns around it hold words of the query")
def window(pool: Pool, values: Values) -> np.ndarray:
    windows = pool.windows
    relative_lengths = windows.summed(pool.column("length")) / (pool.corpus.statistics.mean_length * windows.sizes)
    return pool.turn_or_note(_scaled_bm25(pool, windows.summed(pool.counts), relative_lengths), values["keywords"])


@signal(0.25, "How well it and the turns around it match")
def nearby(pool: Pool, values: Values) -> np.ndarray:
    match = match_of(values)
    return pool.turn_or_note(pool.windows.summed(match) / pool.windows.sizes, match)


@signal(0.13, "It follows a question that matches better")
def reply(pool: Pool, values: Values) -> np.ndarray:
    match = match_of(values)
    asked = pool.windows.best_replied_to(match * pool.column("is_question"))
    return pool.turn_or_note(np.maximum(asked, match), values["meaning"])


@signal(0.32, "Another turn of its conversation matches better")
def session(pool: Pool, values: Values) -> np.ndarray:
    best: dict[tuple[int, str], float] = {}
    sessions = [(each.scope_id, each.session) for each in pool.candidates]
    for key, match in zip(sessions, match_of(values).tolist(), strict=True):
        best[key] = max(best.get(key, 0), match)
    return pool.turn_or_note(np.array([best[key] for key in sessions]), values["meaning"])


@signal(0.24, "It is long enough to say something")
def length(pool: Pool, values: Values) -> np.ndarray:
    lengths = pool.column("length")
    as_turn = (_fullness(lengths, FULL_LENGTH) + _fullness(lengths, REMARK_LENGTH)) / 2
    as_turn = np.where(pool.users, NOTE_LENGTH_VALUE * _fullness(lengths, FULL_USER_LENGTH), as_turn)
    return pool.turn_or_note(as_turn, NOTE_LENGTH_VALUE * _fullness(lengths, FULL_NOTE_LENGTH))


@signal(0.06, "It is not a question")
def statement(pool: Pool, values: Values) -> np.ndarray:
    """A user tells an assistant most things on the way to a question."""
    only_asks = [
        each.is_question and not (each.role == "user" and roles.tells_something(each.opening))
        for each in pool.candidates
    ]
    return pool.turn_or_note(1 - np.array(only_asks, dtype=float), 1)


@signal(0.07, "It holds a name or a number")
def specific(pool: Pool, values: Values) -> np.ndarray:
    return pool.turn_or_note(pool.column("is_specific"), 1)


@signal(0.15, "The query names who said it")
def speaker(pool: Pool, values: Values) -> np.ndarray:
    named = named_speakers(pool.query.text, {each.speaker for each in pool.candidates if each.speaker})
    # A note has no speaker, so one that is about the person counts as much as the person's own words.
    about_them = pool.held(dict.fromkeys(count_terms(" ".join(named)), 1.0)) > 0
    said_or_told = concerning(named, [(each.speaker, each.opening) for each in pool.candidates])
    return np.where([bool(each.speaker) for each in pool.candidates], said_or_told, about_them)


@signal(0.26, "It is from the time that the query names")
def date(pool: Pool, values: Values) -> np.ndarray:
    if not pool.query.periods:
        return np.zeros(len(pool.candidates))
    return np.array([date_fit(each.occurred_at, pool.query.periods) for each in pool.candidates])


@signal(0.09, "It speaks of the time that the query names")
def speaks_of(pool: Pool, values: Values) -> np.ndarray:
    if not pool.query.periods:
        return np.zeros(len(pool.candidates))
    return np.array([date_overlap(each.about_from, each.about_until, pool.query.periods) for each in pool.candidates])


@signal(0.10, "It mentions a time")
def time_word(pool: Pool, values: Values) -> np.ndarray:
    return pool.column("mentions_time") * (1 if pool.query.asks_when else TIME_WORD_UNASKED * ~pool.windows.alone)


# The next four are zero where no memory has a role.
@signal(0.18, "The answer that it got matches better")
def answered(pool: Pool, values: Values) -> np.ndarray:
    """A long answer lies outside the turn's window, yet spells out what the turn was about."""
    match, vouched = match_of(values), pool.windows.best_reply(_answer_match(pool, values))
    share = pool.windows.best_reply(pool.wordiness)
    return pool.users_side.any() * np.where(
        pool.answers, _answer_match(pool, values), match + share * (vouched - match)
    )


@signal(0.32, "An assistant or a tool said it, which counts for less than a user's turn or a note")
def second_hand(pool: Pool, values: Values) -> np.ndarray:
    """Negative. A short answer mostly reports what was done, while a long one touches on everything."""
    handicap = SHORT_ANSWER_SHARE + (1 - SHORT_ANSWER_SHARE) * pool.wordiness
    wanted = pool.answers * 1.0 if roles.asks_for_answer(pool.query.text) else _only_source(pool)
    return (wanted - pool.answers) * handicap * (match_of(values) * pool.users_side).max()


@signal(0.37, "The query asks what the assistant said or did")
def advice(pool: Pool, values: Values) -> np.ndarray:
    return roles.asks_for_answer(pool.query.text) * _answer_match(pool, values)


@signal(0.45, "It reads like a standing instruction or a preference")
def lasting(pool: Pool, values: Values) -> np.ndarray:
    """These share few words with the requests that they bear on. They go with the best match, and never past it."""
    sides = zip(pool.candidates, pool.users_side, strict=True)
    is_lasting = np.array([is_users and roles.is_lasting(each.opening) for each, is_users in sides])
    brevity = LASTING_LENGTH / np.maximum(pool.column("length"), LASTING_LENGTH)
    if not is_lasting.any():
        return np.zeros(len(is_lasting))
    scores = total(values, pool.weights)
    room = LASTING_REACH * (scores.max() - scores) / pool.weights["lasting"]
    return np.minimum(is_lasting * brevity * values["meaning"], room)


# Conversations hold too few to fit it. Enough that the one memory with the exact id beats close ones without.
@signal(0.5, "It holds an identifier from the query", fitted=False)
def exact(pool: Pool, values: Values) -> np.ndarray:
    query, weights = pool.query, pool.terms.counted
    identifiers = {term: weights[term] for term in query.identifiers if term in weights}
    asked_for = np.isin(pool.column("id"), pool.literal_matches) | (query.is_only_about_days & (values["date"] == 1))
    return np.maximum(pool.held(identifiers) / (sum(identifiers.values()) or 1), asked_for)


# The next four decide only between near ties. Each is scaled by the match, so none lifts a memory that does not match.
@signal(0.15, "It shares words with working memory or the latest turns", fitted=False)
def in_mind(pool: Pool, values: Values) -> np.ndarray:
    """The spreading from working memory alone, relative to the most. In `activation`, the query's own cues drown it."""
    spread = _spread(pool, pool.terms.in_mind, 1)
    return match_of(values) * spread / (spread.max() or 1)


@signal(0.08, "Its priority is high", fitted=False)
def priority(pool: Pool, values: Values) -> np.ndarray:
    return match_of(values) * pool.column("priority") / 2


@signal(0.08, "Its confidence is above the usual", fitted=False)
def confidence(pool: Pool, values: Values) -> np.ndarray:
    """As with priority, 0 at the default and negative below it."""
    return match_of(values) * (pool.column("confidence") - 0.9)


@signal(0.07, "A tie-breaker, larger for what is recent or often used", fitted=False)
def activation(pool: Pool, values: Values) -> np.ndarray:
    """It is slow to work out, so only for the candidates that it or the lexicon could lift among the results."""
    scores = np.where(pool.column("eligible") > 0, total(values, pool.weights), -np.inf)
    is_near = scores >= np.sort(scores)[-pool.places :][0] - pool.weights["activation"]
    spread, linked, decay = _spread(pool, pool.terms.cues, len(pool.terms.cues)), pool.expander.holders, fading()
    levels = np.full(len(scores), WEAKEST)
    for row, each in enumerate(pool.candidates):
        if is_near[row] or each.id in linked:
            base_level = decay.activation(History(each.occurred_at, each.uses, each.recent_uses), pool.query.now)
            pool.activations[each.id] = Activation(base_level, spread[row])
            levels[row] = base_level + spread[row]
    return match_of(values) * np.clip((levels - WEAKEST) / (STRONGEST - WEAKEST), 0, 1)


# Its value is a part of the way up to the weakest direct match, so any weight under 1 stays below that.
@signal(0.9, "It holds a word that the lexicon links to the query's", fitted=False)
def lexicon(pool: Pool, values: Values) -> np.ndarray:
    lifts = pool.expander.lifts(pool.candidates, pool.held(pool.expander.weights), total(values, pool.weights))
    # A link stands in for the query's words, not for its date.
    return lifts * values["date"] if pool.query.periods else lifts


def date_fit(moment: datetime, periods: Sequence[Period]) -> float:
    """1 inside a period, and less with each day outside it."""

    def one(period: Period) -> float:
        if moment < period.start:
            return JUST_OUTSIDE * (1 - (period.start - moment) / EARLY_BY)
        return 1 if moment < period.end else JUST_OUTSIDE * (1 - (moment - period.end) / TOLD_WITHIN)

    return max([0.0, *map(one, periods)])


def date_overlap(start: datetime | None, end: datetime | None, periods: Sequence[Period]) -> float:
    """How much of a time that a memory speaks of lies in a period, or of the period in it, whichever is shorter."""
    if start is None or end is None:
        return 0
    shares = (
        (min(end, each.end) - max(start, each.start)) / min(end - start, each.end - each.start) for each in periods
    )
    return max([0.0, *shares])


def match_of(values: Values) -> np.ndarray:
    return MEANING_SHARE * values["meaning"] + (1 - MEANING_SHARE) * values["keywords"]


def _answer_match(pool: Pool, values: Values) -> np.ndarray:
    """As `match_of`, for answers alone. Their words are weighed against the length of answers, and count for half."""
    relative_lengths = pool.column("length") / pool.corpus.statistics.mean_answer_length
    return pool.answers * (values["meaning"] + _scaled_bm25(pool, pool.counts, relative_lengths)) / 2


def _only_source(pool: Pool) -> np.ndarray:
    """Up to 1 for an answer with rare words of the query that only answers hold."""
    keywords, frequencies = pool.terms.keywords, pool.terms.frequencies
    elsewhere = dict(zip(pool.terms.counted, pool.counts[~pool.answers].any(axis=0), strict=True))
    own = {
        term: keywords[term] * min(RARE_IN_ANSWERS / frequencies[term], 1) for term in keywords if not elsewhere[term]
    }
    return np.minimum(pool.held(own) / (OWN_WORDS_SHARE * sum(keywords.values()) or 1), 1)


def _scaled_bm25(pool: Pool, counts: np.ndarray, relative_lengths: np.ndarray) -> np.ndarray:
    scores = bm25(counts, relative_lengths, np.fromiter(pool.terms.counted.values(), dtype=float))
    return scores / (scores.max() or 1)


def _spread(pool: Pool, cues: Sequence[str], shared_among: int) -> np.ndarray:
    """Spreading activation from these cues. One that all memories hold spreads next to nothing."""
    fans, most = pool.terms.frequencies, math.log(pool.corpus.size + 1)
    return pool.held({cue: spreading([fans[cue]], shared_among, most) for cue in cues if cue in fans})


def _fullness(lengths: np.ndarray, full: int) -> np.ndarray:
    return np.minimum(np.log1p(lengths) / np.log1p(full), 1)
