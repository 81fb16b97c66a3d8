"""Which memories only repeat another. Pure.

Vectors cannot decide this: to e5, "prefers dark mode" is as close to "prefers light mode" as to its own paraphrase.
So a copy must say nothing that the kept memory does not, and meaning only vouches for what the kept one adds.
"""

import json
from collections import defaultdict
from collections.abc import Hashable, Sequence
from functools import lru_cache

import regex

from core.terms import words
from core.text import fold, unaccent
from memories.duplicates import SAME_WITHIN
from memories.models import Memory
from memories.upkeep.meanings import Meanings

# Of the kept memory's words, the share that a copy must have, and how alike they must be if that is not all.
LEAST_SHARED = 0.7
LEAST_LIKENESS = 0.75
# The same words on another day are another event.
EVENTS = {Memory.Type.EXPERIENCE, Memory.Type.INTERACTION, Memory.Type.ANOMALY}

_NEGATION = regex.compile(r"\b(?:not?|nor|never|none|nothing|nobody|neither|cannot|without|non)\b|n['’]t\b")
# Small words that turn a statement round or narrow it. Keyword search drops most of them.
_PIVOTS = frozenset(
    """
    off up down out over under above below before after until all some few more most less only or if unless except
    he she his her him my your their was were will might may must should could would rarely seldom hardly almost
    sometimes maybe formerly previously former stopped failed refused false wrong
    zero one two three four five six seven eight nine ten eleven twelve twenty hundred thousand million half twice
    """.split()  # noqa: SIM905
)
# These say what part the next word plays: "to savings" is not "from savings".
_ROLE = regex.compile(r"\b(?:to|from|for|against|by|with|into|through|between|during|about|than|as)\b")
FILLERS = frozenset(word.term for word in words("really actually basically currently please fyi located"))
_PLAIN_WORD = regex.compile(r"\p{L}+")
_FIGURE = regex.compile(r"(?<!\w)[-+.]?\d[\d.,:]*(?<=\d)|\d+|[<>=≠≤≥%?\p{Sc}\p{So}]|!=")
# A capital that no sentence begins with, or a letter that stands for something, as in "plan A".
_NAME = regex.compile(r"(?<=[\p{L}\p{N},] +)(?!I\b)\p{Lu}[\p{L}\p{N}]*")


def find_copies(memories: Sequence[Memory], meanings: Meanings) -> list[tuple[Memory, Memory]]:
    """Pairs of a copy and the memory that is kept in its place. Turns of a conversation are neither."""
    said = {row: _said(memory) for row, memory in enumerate(memories) if not (memory.session or memory.role)}
    holders: dict[tuple[Hashable, str], set[int]] = defaultdict(set)
    pairs = []
    for row in sorted(said, key=lambda row: _worth(memories[row], said[row]), reverse=True):
        memory, essence = memories[row], _essence(memories[row])
        if not (lists := sorted((holders[essence, term] for term in said[row]), key=len)):
            continue
        for kept in sorted(lists[0].intersection(*lists[1:])):
            vouched = len(said[row]) == len(said[kept]) or meanings.likeness(row, kept) >= LEAST_LIKENESS
            if vouched and _stands_in(memories[kept], memory) and _same_order(said[row], said[kept]):
                if memory.priority < 2:
                    pairs.append((memory, memories[kept]))
                break
        else:
            for rows in lists:
                rows.add(row)
    return pairs


def _worth(memory: Memory, said: list[str]) -> tuple[object, ...]:
    fullness = len(said), len(memory.tags)
    return memory.priority, fullness, memory.importance, memory.confidence, memory.occurred_at, memory.pk


def _text(memory: Memory) -> str:
    return f"{memory.title}\n{memory.content}"


def _said(memory: Memory) -> list[str]:
    return [word.term for word in words(_text(memory)) if word.term not in FILLERS]


def _essence(memory: Memory) -> Hashable:
    """What two duplicates must agree in, whatever else they share."""
    text = _text(memory)
    folded = fold(text)
    # An event is compared with those of its day alone, which keeps a line that is logged daily cheap.
    day = memory.occurred_at.date() if memory.type in EVENTS else None
    return json.dumps(
        [
            [memory.type, str(day), fold(memory.speaker), memory.metadata],
            _FIGURE.findall(folded),
            [word.typed for word in words(text) if word.is_identifier and not word.typed.isalpha()],
            [_next_term(folded, found.end()) for found in _NEGATION.finditer(folded)],
            [word for word in _PLAIN_WORD.findall(folded) if word in _PIVOTS],
        ],
        sort_keys=True,
    )


def _next_term(text: str, start: int) -> str:
    return next((word.term for word in words(text[start : start + 60]) if word.term not in FILLERS), "")


def _stands_in(kept: Memory, copy: Memory) -> bool:
    if kept.type in EVENTS and abs(kept.occurred_at - copy.occurred_at) > SAME_WITHIN:
        return False
    one, other = _text(kept), _text(copy)
    said = set(_said(copy))
    if {role for role in _roles(one) if role[1] in said or not role[1]} != _roles(other):
        return False
    return set(copy.tags) <= set(kept.tags) and _has_names(one, other) and _has_names(other, one)


def _roles(text: str) -> set[tuple[str, str]]:
    folded = fold(text)
    return {(found[0], _next_term(folded, found.end())) for found in _ROLE.finditer(folded)}


def _has_names(text: str, source: str) -> bool:
    return _names(source) <= set(regex.findall(r"[\p{L}\p{N}]+", fold(text)))


@lru_cache(maxsize=64)
def _names(text: str) -> frozenset[str]:
    return frozenset(name.casefold() for name in _NAME.findall(unaccent(text)))


def _same_order(copy: list[str], kept: list[str]) -> bool:
    """Who does what to whom lies in the order, so only a phrase moved from one end to the other is let through."""
    if not LEAST_SHARED * len(kept) <= len(copy) <= len(kept):
        return False
    remaining = iter(kept)
    if all(term in remaining for term in copy):
        return True
    return len(copy) == len(kept) > 3 and f" {' '.join(copy)} " in f" {' '.join(kept * 2)} "
