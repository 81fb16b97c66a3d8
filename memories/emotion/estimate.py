"""Emotion estimation: the feeling of a text from its words. What a caller gave is never overwritten."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from language.negations import NEGATIONS
from memories.emotion import vocabulary
from memories.emotion.vocabulary import DEGREES, FEELINGS

# Of a longer text, this much is read from each end.
END_CHARS = 2_000
# How many words back a negation or an intensifier still applies.
REACH = 3
HINT_WEIGHT = 0.5
NEGATED_WEIGHT = 0.7
BEFORE_CONTRAST_WEIGHT = 0.4
# One hint is enough for a remark. A longer text needs more, in proportion, up to one named feeling.
LEAST_WEIGHT, WORDS_PER_WEIGHT = 0.3, 80
STRONGEST = 1.25
EXCLAMATION_AROUSAL = 0.1

# Paths, addresses and names from code stay whole, so that `/var/crash` and `on_failure` are no words of feeling.
_TOKEN = re.compile(r"\w+(?:['./\\_=-]\w+)*|[.,;:!?\n]|[\u2764\U0001f300-\U0001faff]")
_CLAUSE_ENDS = frozenset(".,;:!?\n") | {"and", "because", *vocabulary.CONTRASTS.split()}
_NEGATIONS = NEGATIONS.union(vocabulary.NEXT_TO_NONE.split())
_CONTRASTS = frozenset(vocabulary.CONTRASTS.split())

_LONGEST_WORD = 30

FIELDS = ("emotion", "valence", "arousal")
# A valence nearer to zero than this takes no side.
FAINT_VALENCE = 0.25
HIGH_AROUSAL = 0.6


@dataclass(frozen=True)
class Estimate:
    emotion: str
    valence: float
    arousal: float


NEUTRAL = Estimate("neutral", 0.0, 0.1)


def _entries() -> dict[str, tuple[str, float]]:
    entries = dict.fromkeys(vocabulary.FIGURES_OF_SPEECH.split(), ("", 0.0))
    entries |= {
        f"{one}_{verb}": ("sad", 1.0) for one in vocabulary.DEAR_ONES.split() for verb in vocabulary.DYING.split()
    }
    for label, feeling in FEELINGS.items():
        entries |= dict.fromkeys(feeling.hinted_by.split(), (label, HINT_WEIGHT))
        entries |= dict.fromkeys(feeling.named_by.split(), (label, 1.0))
    return {entry.replace("_", " "): meaning for entry, meaning in entries.items()}


_ENTRIES = _entries()
_STEMS = tuple(entry[:-1] for entry in _ENTRIES if entry.endswith("*"))
_PHRASE_STARTS = frozenset(entry.split()[0] for entry in _ENTRIES if " " in entry)
_LONGEST_PHRASE = max(len(entry.split()) for entry in _ENTRIES)


def estimate(text: str) -> Estimate:
    if len(text) > 2 * END_CHARS:
        text = f"{text[:END_CHARS]}\n{text[-END_CHARS:]}"
    tokens = _TOKEN.findall(text.lower().replace("’", "'").replace("i'm ", "i am "))
    weights: dict[str, float] = defaultdict(float)
    for label, weight in _feelings(tokens):
        weights[label] += weight
    total = sum(weights.values())
    if total < min(max(LEAST_WEIGHT, len(tokens) / WORDS_PER_WEIGHT), 1):
        return NEUTRAL
    valence = sum(FEELINGS[label].valence * weight for label, weight in weights.items()) / total
    arousal = sum(FEELINGS[label].arousal * weight for label, weight in weights.items()) / total
    strength = min(total**0.5, STRONGEST)
    arousal = NEUTRAL.arousal + (arousal - NEUTRAL.arousal) * strength + EXCLAMATION_AROUSAL * ("!" in tokens)
    # Of mixed feelings, name one on the side that prevails.
    label = max(weights, key=lambda label: (FEELINGS[label].valence * valence >= 0, weights[label]))
    return Estimate(label, round(max(-1, min(valence * strength, 1)), 2), round(min(arousal, 1), 2))


def _feelings(tokens: list[str]) -> Iterator[tuple[str, float]]:
    at = 0
    while at < len(tokens):
        label, weight, length = _entry_at(tokens, at)
        if label:
            before = _clause_before(tokens, at)
            if _is_negated(before):
                label, weight = FEELINGS[label].negated, weight * NEGATED_WEIGHT
            else:
                weight *= next((DEGREES[word] for word in before if word in DEGREES), 1)
            if label:
                yield label, weight * (BEFORE_CONTRAST_WEIGHT if _contrast_follows(tokens, at) else 1)
        at += length


def _entry_at(tokens: list[str], at: int) -> tuple[str, float, int]:
    """The label, weight and length in words of the longest entry that starts here."""
    word = tokens[at]
    if word in _PHRASE_STARTS:
        for length in range(_LONGEST_PHRASE, 1, -1):
            if found := _ENTRIES.get(" ".join(tokens[at : at + length])):
                return *found, length
    return *(_ENTRIES.get(word) or _by_stem(word[:_LONGEST_WORD])), 1


@lru_cache(maxsize=20_000)
def _by_stem(word: str) -> tuple[str, float]:
    if word.isalpha() and word.startswith(_STEMS):
        return next(_ENTRIES[f"{stem}*"] for stem in _STEMS if word.startswith(stem))
    return "", 0.0


def _clause_before(tokens: list[str], at: int) -> list[str]:
    """The few words before this one in its clause, nearest first."""
    before = []
    for word in reversed(tokens[max(at - REACH, 0) : at]):
        if word in _CLAUSE_ENDS:
            break
        before.append(word)
    return before


def _is_negated(before: list[str]) -> bool:
    # "Can't stop crying", "not only happy", "never been so proud" and "couldn't be happier" deny nothing.
    near = set(before)
    if near & {"stop", "only", "believe"} or {"couldn't", "be"} <= near or ("never" in near and near & {"so", "more"}):
        return False
    return any(word in _NEGATIONS or word.endswith("n't") for word in before)


def _contrast_follows(tokens: list[str], at: int) -> bool:
    for word in tokens[at : at + 20]:
        if word in ".!?\n":
            break
        if word in _CONTRASTS:
            return True
    return False


if TYPE_CHECKING:
    from memories.models import Memory


def _given(memory: "Memory") -> dict[str, Any]:
    values = {name: getattr(memory, name) for name in FIELDS if name not in memory.emotion_estimated}
    return {name: value for name, value in values.items() if value not in (None, "")}


def fill(memory: "Memory") -> None:
    """Estimate what is missing, and afresh what was estimated before."""
    given = _given(memory)
    memory.emotion_estimated = [name for name in FIELDS if name not in given]
    if memory.emotion_estimated:
        guess = _guess(f"{memory.title}\n{memory.content}", given)
        for name in memory.emotion_estimated:
            setattr(memory, name, getattr(guess, name))


def refill(memory: "Memory", edited: Collection[str]) -> set[str]:
    """After an edit that set these fields. Returns the columns that this changed."""
    if not {"content", "title", *FIELDS}.intersection(edited):
        return set()
    before = {name: getattr(memory, name) for name in (*FIELDS, "emotion_estimated")}
    memory.emotion_estimated = [name for name in memory.emotion_estimated if name not in edited]
    fill(memory)
    return {name for name, value in before.items() if getattr(memory, name) != value}


def _guess(text: str, given: dict[str, Any]) -> Estimate:
    label = given.get("emotion", "").strip().lower()
    if label == NEUTRAL.emotion:
        return NEUTRAL
    if label in FEELINGS:
        return _typical(label)
    if (named := estimate(label)) != NEUTRAL:
        return named
    read = estimate(text)
    if "valence" not in given or _side(given["valence"]) == _side(read.valence):
        return read
    # The words and the given valence disagree, and the caller knows better.
    aroused = given.get("arousal", 0) >= HIGH_AROUSAL
    by_side = {1: "excited" if aroused else "happy", -1: "stressed" if aroused else "sad"}
    return _typical(by_side[side]) if (side := _side(given["valence"])) else NEUTRAL


def _typical(label: str) -> Estimate:
    return Estimate(label, FEELINGS[label].valence, FEELINGS[label].arousal)


def _side(valence: float) -> int:
    return (valence >= FAINT_VALENCE) - (valence <= -FAINT_VALENCE)
