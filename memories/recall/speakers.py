"""Which speakers a query names, and whom a turn is about. Pure."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache

import regex

from core.text import fold, unaccent
from language.terms import STOP_WORDS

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
    others = {speaker for speaker, _ in turns if speaker not in named}
    values = []
    for speaker, said in turns:
        text = said.lower() if said.isascii() else fold(said)
        value = named.get(speaker, 0.0)
        if value and not _FIRST_PERSON.search(text) and any(_tells_of(text, other) for other in others):
            value = 0.0
        for name, worth in named.items():
            if worth > value and _tells_of(text, name):
                value = worth
        values.append(value)
    return values


def _tells_of(text: str, speaker: str) -> bool:
    for name in _parts(speaker)[:1]:
        start = -1
        while (start := text.find(name, start + 1)) >= 0:
            is_addressed = text.endswith(_GREETINGS, 0, start)
            if not is_addressed and not text[start - 1 : start].isalnum() and _TOLD_OF.match(text, start + len(name)):
                return True
    return False


@lru_cache(maxsize=4096)
def _parts(speaker: str) -> tuple[str, ...]:
    return tuple(_NAME_PART.findall(fold(speaker)))
