"""Salience scoring: from a text and what its scope is used to, to a score, an action and reasons. Reasons never quote
the text.
"""

from dataclasses import dataclass
from datetime import timedelta
from enum import StrEnum

from memories.attention.classifier import ERRORS, Classification, TextType

# The constants below are set by hand, so that each sort lands in the band that docs/store.md gives it.
STORE_FROM = 0.55
SUMMARIZE_FROM = 0.3
SALIENCE = {
    TextType.FATAL: 0.95,
    TextType.ERROR: 0.85,
    TextType.STATEMENT: 0.62,
    TextType.WARNING: 0.48,
    TextType.MACHINE: 0.35,
    TextType.INFO: 0.32,
    TextType.MEASUREMENT: 0.22,
    TextType.DEBUG: 0.05,
    TextType.SMALL_TALK: -0.3,
}
# Words of trouble set the salience of a text that has no level. Beside a level they only add to it.
TROUBLE = 0.78
TROUBLE_BESIDE_LEVEL = 0.1
NEUTRAL_SOURCE = 0.5
SOURCE_SWING = 0.7
EMOTION_SWING = 0.25
PER_IMPORTANCE = 0.07
PER_PRIORITY = 0.2
# From here the caller knows better than habituation does.
VITAL_IMPORTANCE = 9
VITAL_PRIORITY = 2

HALF_LIFE = timedelta(days=1)
# Below this a kind is new again: two days after one sighting, twelve after a thousand.
FAMILIAR_FROM = 0.25
FAMILIAR_NOVELTY = 0.15
# A terse line may be a person's note, in which another number is a correction, so the first three count as news.
RESTATEMENTS = 2.5
# One sentence with this many values, and no sign of a person, is a program's. The digest then keeps its latest value.
STREAM_FROM = 20
# The members that a family may have before its next one is only half new. At twice as many it is no news.
ERROR_SIBLINGS = 12
NAMED_SIBLINGS = 3
ROUTINE_SIBLINGS = 1
# After keeping this many routine lines of late, a scope pays the next one half the heed.
CROWDED = 50
# The sightings at which a recurring problem is counted in the digest.
MILESTONES = frozenset(32 * 8**step for step in range(12))


class Action(StrEnum):
    STORE = "store"
    SUMMARIZE = "summarize"
    DISCARD = "discard"


@dataclass(frozen=True)
class Signals:
    reading: Classification
    source_weight: float = NEUTRAL_SOURCE
    # How strongly it is felt, from 0 to 1.
    feeling: float = 0
    importance: int = 5
    priority: int = 0


@dataclass(frozen=True)
class Familiarity:
    """Faded counts of what the scope has seen before this text."""

    kind: float = 0
    sightings: int = 0
    wording: float = 0
    siblings: float = 0
    named_siblings: float = 0
    crowding: float = 0

    @property
    def is_new(self) -> bool:
        return self.kind < FAMILIAR_FROM


@dataclass(frozen=True)
class Reason:
    """One part of a score. The API gives it as a sentence, and the dashboard lays out its fields."""

    # Empty for a rule that overrides the signals.
    signal: str
    words: str
    # What it adds to the score, or after an x what it multiplies it by.
    effect: str = ""
    # The id of the memory that the text repeats.
    memory: str = ""

    @property
    def counts_against(self) -> bool:
        return self.effect.startswith(("-", "x"))

    def __str__(self) -> str:
        signal, effect = self.signal and f"{self.signal}: ", self.effect and f" ({self.effect})"
        return f"{signal}{self.words}{self.memory and f', such as {self.memory}'}{effect}"


@dataclass(frozen=True)
class Verdict:
    action: Action
    score: float
    reasons: tuple[Reason, ...]


def faded(strength: float, age: timedelta) -> float:
    return strength * 0.5 ** max(age / HALF_LIFE, 0)


def is_routine(reading: Classification) -> bool:
    return reading.terse if reading.sort == TextType.STATEMENT else reading.sort not in ERRORS


def is_stream(reading: Classification, seen: Familiarity) -> bool:
    return reading.is_stated and not reading.personal and round(seen.kind) >= STREAM_FROM


def judge(signals: Signals, seen: Familiarity) -> Verdict:
    reading = signals.reading
    salience, reasons = _salience(signals)
    novelty, reason = _novelty(reading, seen)
    reasons.append(reason)
    score = min(max(salience, 0), 1) * novelty
    if is_routine(reading) and seen.crowding:
        calm = 1 / (1 + (seen.crowding / CROWDED) ** 2)
        score *= calm
        if calm < 0.95:
            reasons.append(
                Reason("crowding", f"{seen.crowding:.0f} routine lines were kept here of late", f"x{calm:.2f}")
            )
    floor, why = _floor(reading, seen, novelty)
    if (signals.priority >= VITAL_PRIORITY or signals.importance >= VITAL_IMPORTANCE) and seen.wording < FAMILIAR_FROM:
        floor, why = STORE_FROM, "the caller marks it as vital, and it is no word-for-word repeat"
    if score < floor:
        score = floor
        reasons.append(Reason("", why))
    score = round(score, 3)
    action = Action.STORE if score >= STORE_FROM else Action.SUMMARIZE if score >= SUMMARIZE_FROM else Action.DISCARD
    return Verdict(action, score, tuple(reasons))


def _salience(signals: Signals) -> tuple[float, list[Reason]]:
    sort = signals.reading.sort
    base = SALIENCE[sort]
    trouble = 0.0
    if signals.reading.trouble and sort not in ERRORS:
        trouble = TROUBLE_BESIDE_LEVEL if sort in (TextType.WARNING, TextType.INFO, TextType.DEBUG) else TROUBLE - base
    rating = PER_IMPORTANCE * (signals.importance - 5) + PER_PRIORITY * signals.priority
    parts = {
        ("severity", "its words tell of trouble"): trouble,
        ("source", f"weight {signals.source_weight:g}"): SOURCE_SWING * (signals.source_weight - NEUTRAL_SOURCE),
        ("emotion", f"strength {signals.feeling:.2f}"): EMOTION_SWING * signals.feeling,
        ("rating", "the importance and priority given"): rating,
    }
    reasons = [Reason(*why, f"{change:+.2f}") for why, change in parts.items() if abs(change) >= 0.005]
    return base + sum(parts.values()), [Reason("severity", str(sort), f"{base:.2f}"), *reasons]


def _novelty(reading: Classification, seen: Familiarity) -> tuple[float, Reason]:
    if is_stream(reading, seen):
        return FAMILIAR_NOVELTY, Reason(
            "habituation", f"sighting {seen.sightings + 1} of this kind", f"x{FAMILIAR_NOVELTY:.2f}"
        )
    if reading.is_stated:
        return 1, Reason("novelty", "a statement, which does not habituate")
    if not seen.is_new:
        if reading.sort == TextType.STATEMENT and seen.kind < RESTATEMENTS and seen.wording < FAMILIAR_FROM:
            return 1, Reason("novelty", "like an earlier statement, with other values")
        novelty = FAMILIAR_NOVELTY / max(seen.kind, 1) ** 0.25
        return novelty, Reason("habituation", f"sighting {seen.sightings + 1} of this kind", f"x{novelty:.2f}")
    if reading.sort not in (*ERRORS, TextType.STATEMENT) and not reading.trouble:
        fullness = max(seen.siblings, seen.named_siblings) / ROUTINE_SIBLINGS
    else:
        fullness = max(seen.siblings / ERROR_SIBLINGS, seen.named_siblings / NAMED_SIBLINGS)
    # A count has faded a little by the time of the next line.
    fullness = round(fullness, 1)
    if reading.personal or fullness < 1:
        return 1, Reason("novelty", "the first of its kind here of late")
    novelty = 0.5 if fullness < 2 else FAMILIAR_NOVELTY
    return novelty, Reason("habituation", "it differs from earlier lines only in a name", f"x{novelty:.2f}")


def _floor(reading: Classification, seen: Familiarity, novelty: float) -> tuple[float, str]:
    """Missing a new failure costs far more than keeping one line too many, so no weight can silence it."""
    if reading.attributed:
        return STORE_FROM, "what a person states is always kept"
    if is_stream(reading, seen):
        return SUMMARIZE_FROM, "the digest keeps its latest value"
    if reading.sort in ERRORS and novelty >= 0.5:
        return STORE_FROM if novelty == 1 else SUMMARIZE_FROM, "a new kind of error is always kept"
    if reading.trouble and novelty == 1 and reading.sort not in (TextType.INFO, TextType.DEBUG):
        return SUMMARIZE_FROM, "a new kind of trouble is always kept"
    if reading.sort in (*ERRORS, TextType.WARNING) and seen.sightings + 1 in MILESTONES:
        return SUMMARIZE_FROM, "it keeps recurring, so the digest counts it"
    return 0, ""
