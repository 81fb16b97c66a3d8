"""What the signals know of conversations: the turns around each candidate, and whom a turn concerns. Pure."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

import numpy as np
import regex

from core.text import fold, unaccent
from language.terms import STOP_WORDS
from memories.recall.candidates import Candidate

# Turns on either side that can count as context.
REACH = 5
# A turn this many terms away counts for 1/e. Going by terms lets a burst of short messages weigh as one long turn.
SPAN_TERMS = 30
# What follows a turn says less about it than what led up to it.
SHARE_OF_LATER = 0.7

_NAME_PART = regex.compile(r"[\p{L}\p{N}\p{M}]+")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]")
# "Mel" may stand for Melanie, but "Al" is too little to go by.
SHORTEST_NICKNAME = 3
# What follows a name that is an owner or a subject, unlike the name in "Thanks, Ana" or "Hi Ana, how are you?".
_TOLD_OF = re.compile(
    r"['’]s\b| (?:is|was|has|had|will|does|did|can|won|isn|doesn|didn|(?!thanks|this|its|yes)\w+(?:s|ed))\b(?!['’]s)"
)
_GREETINGS = tuple(word + gap for word in ("hi", "hey", "hello", "thanks", "oh", "wow") for gap in (" ", ", "))
_FIRST_PERSON = re.compile(r"\b(?:i|my|me|we|our|us)\b")


class Windows:
    """Each array has a row for each step back and then for each step on, and a column for each candidate."""

    def __init__(self, candidates: Sequence[Candidate]) -> None:
        count = len(candidates)
        row_of = {each.id: row for row, each in enumerate(candidates)}
        # A missing neighbour is an extra row, which has no length and no neighbours of its own.
        before = np.array([*(row_of.get(each.before, count) for each in candidates), count])
        after = np.array([*(row_of.get(each.after, count) for each in candidates), count])
        lengths = np.array([*(each.length for each in candidates), 0], dtype=float)
        voices = {each.voice: number for number, each in enumerate(candidates)}
        voice = np.array([*(voices[each.voice] for each in candidates), -1])

        back, on = _walk(before), _walk(after)
        self._rows = np.concatenate([back[1:], on[1:]])
        nearness = [np.exp(-_distances(lengths[path]) / SPAN_TERMS) for path in (back, on)]
        self._shares = np.concatenate([nearness[0], SHARE_OF_LATER * nearness[1]]) * (self._rows < count)
        # How many turns each window holds, each by its share.
        self.sizes = 1 + self._shares.sum(axis=0)
        self.alone = (self._rows == count).all(axis=0)
        # The turn before, and all that the other side said last, however many messages either side has sent since.
        changes = np.cumsum(voice[back[1:]] != voice[back[:-1]], axis=0)
        self._replied_to = (changes == 1) | (np.arange(REACH) == 0)[:, None]
        # All that is said after it, until its own side has the word back.
        is_own = voice[on[1:]] == voice[on[0]]
        self._replies = ~is_own & (np.cumsum(is_own & (np.cumsum(~is_own, axis=0) > 0), axis=0) == 0)

    def summed(self, values: np.ndarray) -> np.ndarray:
        """Each candidate's value or row of values, plus its share of those around it."""
        return values + np.einsum("sc,sc...->c...", self._shares, self._around(values))

    def best_replied_to(self, values: np.ndarray) -> np.ndarray:
        return (self._around(values)[:REACH] * self._replied_to).max(axis=0)

    def best_reply(self, values: np.ndarray) -> np.ndarray:
        return (self._around(values)[REACH:] * self._replies).max(axis=0)

    def _around(self, values: np.ndarray) -> np.ndarray:
        return np.concatenate([values, np.zeros_like(values[:1])])[self._rows]


def _walk(neighbour: np.ndarray) -> np.ndarray:
    """The candidates themselves, and then where each step leads from them."""
    path = [np.arange(len(neighbour) - 1)]
    for _ in range(REACH):
        path.append(neighbour[path[-1]])
    return np.array(path)


def _distances(lengths: np.ndarray) -> np.ndarray:
    """In terms, from the middle of the first turn of a path to the middle of each later one."""
    return np.cumsum((lengths[:-1] + lengths[1:]) / 2, axis=0)


def named_speakers(text: str, speakers: Collection[str]) -> dict[str, float]:
    """1 for the speakers that are named most fully, and less for one who only shares a part of such a name."""
    typed = _NAME_PART.findall(unaccent(text))
    # "Will" opens many a question, so as a name it counts only with a capital and further in.
    plain = {word.casefold() for word in typed} - STOP_WORDS
    proper = {word.casefold() for place, word in enumerate(typed) if word[0].isupper() and place and len(word) > 1}
    proper |= {word.casefold() for word in typed[:1] if word[0].isupper()} - STOP_WORDS
    parts = {speaker: _parts(speaker) for speaker in speakers}
    mentioned = {
        speaker: {part for part in name if part in plain | proper or (_UNSPACED.match(part) and part in text)}
        for speaker, name in parts.items()
    }
    unclaimed = {word for word in proper.difference(*mentioned.values()) if len(word) >= SHORTEST_NICKNAME}
    for speaker, name in parts.items():
        if name and not mentioned[speaker]:
            mentioned[speaker] = {word for word in unclaimed - STOP_WORDS if name[0].startswith(word)}
    return {
        speaker: len(found) / max(len(other) for other in mentioned.values() if other & found)
        for speaker, found in mentioned.items()
        if found
    }


def concerning(named: Mapping[str, float], turns: Sequence[tuple[str, str]]) -> list[float]:
    """For each (speaker, text), how far it concerns the named people: they say it, or it is told of them.

    What they say of another speaker alone concerns that one instead.
    """
    if not named:
        return [0.0] * len(turns)
    others = {first for speaker in {each for each, _ in turns} - named.keys() for first in _parts(speaker)[:1]}
    firsts = [(first, worth) for speaker, worth in named.items() for first in _parts(speaker)[:1]]
    values = []
    for speaker, said in turns:
        text = said.lower() if said.isascii() else fold(said)
        value = named.get(speaker, 0.0)
        told_of = [other for other in others if other in text and _tells_of(text, other)] if value else ()
        if told_of and not _FIRST_PERSON.search(text):
            value = 0.0
        for name, worth in firsts:
            if worth > value and name in text and _tells_of(text, name):
                value = worth
        values.append(value)
    return values


def _tells_of(text: str, name: str) -> bool:
    start = -1
    while (start := text.find(name, start + 1)) >= 0:
        is_addressed = text.endswith(_GREETINGS, 0, start)
        if not is_addressed and not text[start - 1 : start].isalnum() and _TOLD_OF.match(text, start + len(name)):
            return True
    return False


@lru_cache(maxsize=4096)
def _parts(speaker: str) -> tuple[str, ...]:
    return tuple(_NAME_PART.findall(fold(speaker)))
