"""Which of a person's stored sentences are shown. Decided on reading, so that a change, an undone link or a forgotten
memory takes effect at once, and an entry that was pushed out returns when there is room.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import lru_cache
from typing import TYPE_CHECKING

from context.profile.classifier import ALLERGY
from language.terms import count_terms

if TYPE_CHECKING:
    from memories.updates.links import Span, Successor

MOST_ENTRIES = 40
# The places that each kind is sure of. Those left over go to health first, and then to the weightiest.
PLACES = {"health": 12, "instruction": 10, "identity": 7, "people": 5, "preference": 6}
# The weight of a sentence that is stored only because it changes an entry. It is shown in that entry's place.
SUCCESSOR_ONLY = -1.0
# What being the newest adds to a weight, and the days in which that halves.
RECENCY, HALF_LIFE_DAYS = 0.15, 180
# The share of words in common from which two sentences say the same.
NEARLY_ALL = 0.8

_EMPTY_TERMS = count_terms("got just please again remember remind reminder said told way still know note oh fyi forget")
# A repeat may not differ in these: who is meant, negations and numbers.
_MARK = re.compile(
    r"\d+|n['’]t\b|\b(?:not?|never|dont|cant|anymore|stop|used|(?:my|our)(?= (\w+)))\b",
)


@dataclass(frozen=True)
class Sentence:
    key: object
    kind: str
    text: str
    as_of: datetime
    weight: float
    memory_id: int
    span: Span
    pinned: bool = False


def select(
    sentences: Sequence[Sentence], removed: Sequence[Sentence], successors: Mapping[int, Sequence[Successor]]
) -> list[Sentence]:
    """Of one person. `removed` are those that somebody took out, whose repeats stay out too."""
    standing = _after_changes(sentences, successors)
    wanted = [each for each in standing if each.pinned or not any(is_repeat(each, gone) for gone in removed)]
    ranked = by_rank(without_repeats(wanted))
    chosen = [each for each in ranked if each.pinned]
    for kind, places in PLACES.items():
        own = [each for each in ranked if each.kind == kind and not each.pinned]
        chosen += own[: max(0, min(places, MOST_ENTRIES - len(chosen)))]
    taken = {each.key for each in chosen}
    rest = sorted((each for each in ranked if each.key not in taken), key=lambda each: each.kind != "health")
    return chosen + rest[: max(0, MOST_ENTRIES - len(chosen))]


def by_rank(sentences: Sequence[Sentence]) -> list[Sentence]:
    if not sentences:
        return []
    newest = max(each.as_of for each in sentences)
    return sorted(
        sentences,
        key=lambda each: (
            each.weight + RECENCY * 0.5 ** ((newest - each.as_of).days / HALF_LIFE_DAYS),
            each.as_of,
            each.memory_id,
        ),
        reverse=True,
    )


def without_repeats(sentences: Iterable[Sentence]) -> list[Sentence]:
    """Of those that say the same, the pinned or else the latest."""
    kept: dict[str, list[Sentence]] = defaultdict(list)
    for each in sorted(sentences, key=lambda each: (each.pinned, each.as_of, each.memory_id), reverse=True):
        if each.pinned or not any(is_repeat(each, later) for later in kept[each.kind]):
            kept[each.kind].append(each)
    return [each for own in kept.values() for each in own]


def is_repeat(one: Sentence, other: Sentence) -> bool:
    """Whether `other` says all that `one` does. In matters of health, one word of difference is too many."""
    (words, marks), (others, other_marks) = _gist(one.text), _gist(other.text)
    if marks != other_marks or not words:
        return False
    shared = len(words & others)
    if shared == len(words):
        return len(others) <= 2 * shared
    return one.kind != "health" and shared >= NEARLY_ALL * len(words | others)


@lru_cache(maxsize=4096)
def _gist(text: str) -> tuple[frozenset[str], frozenset[str]]:
    """Its terms, and its marks."""
    marks = (found[1] or found[0] for found in _MARK.finditer(text.lower()))
    return frozenset(count_terms(text).keys() - _EMPTY_TERMS.keys()), frozenset(marks)


def overlapping(sentences: Iterable[Sentence], span: Span) -> list[Sentence]:
    return [each for each in sentences if each.span[0] < span[1] and span[0] < each.span[1]]


def _after_changes(sentences: Sequence[Sentence], successors: Mapping[int, Sequence[Successor]]) -> list[Sentence]:
    of_memory: dict[int, list[Sentence]] = defaultdict(list)
    for each in sentences:
        of_memory[each.memory_id].append(each)
    weights = {each.key: each.weight for each in sentences if each.pinned or each.weight != SUCCESSOR_ONLY}
    gone = set()
    # Oldest first, so that a place is handed down a chain of changes.
    for each in sorted(sentences, key=lambda each: (each.as_of, each.memory_id)):
        for link in successors.get(each.memory_id, ()) if each.key in weights else ():
            clauses = overlapping(of_memory[each.memory_id], link.earlier_span)
            if not link.is_sure or each not in clauses:
                continue
            heirs = overlapping(of_memory[link.id], link.later_span)
            for heir in [heir for heir in heirs if heir.kind == each.kind] or heirs:
                weights[heir.key] = max(weights.get(heir.key, 0), each.weight, weights[each.key])
            if not each.pinned and _gives_way(each, clauses, heirs):
                gone.add(each.key)
                if heirs:
                    # The latest change comes first, and has overtaken the others.
                    break
    standing = weights.keys() - gone
    return [replace(each, weight=weights[each.key]) for each in sentences if each.key in standing]


def _gives_way(entry: Sentence, clauses: Sequence[Sentence], heirs: Sequence[Sentence]) -> bool:
    """A link names a whole sentence, but a move changes only half of "I'm vegan and I live in Graz"."""
    alike = [heir for heir in heirs if heir.kind == entry.kind]
    if entry.kind == "health" and not alike:
        return False
    # A wrong link must never cost an allergy.
    if ALLERGY.search(entry.text) and not any(ALLERGY.search(heir.text) for heir in heirs):
        return False
    if len(clauses) == 1:
        return True
    said = frozenset().union(*(_gist(heir.text)[0] for heir in heirs))
    fit = {each.key: (any(h.kind == each.kind for h in heirs), len(_gist(each.text)[0] & said)) for each in clauses}
    # Where it is not clear which clause was changed, all stay, and their dates tell.
    return all(fit[entry.key] > score for key, score in fit.items() if key != entry.key)
