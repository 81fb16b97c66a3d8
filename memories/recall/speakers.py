"""Which speakers a query names, and whom a turn is about. Pure."""

from collections.abc import Collection, Mapping, Sequence

import regex

from core.english import STOP_WORDS
from core.text import fold, unaccent

_NAME_PART = regex.compile(r"[\p{L}\p{N}\p{M}]+")
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}]")
# "Mel" may stand for Melanie, but "Al" is too little to go by.
SHORTEST_NICKNAME = 3
# A name as an owner or a subject, unlike the name in "Thanks, Ana" or "Hi Ana, how are you?".
_TOLD_OF = regex.compile(
    r"(?<!\b(?:hi|hey|hello|thanks|oh|wow),? )\b(\w+)"
    r"(?:['’]s\b| (?=(?:is|was|has|had|will|does|did|can|won|isn|doesn|didn"
    r"|(?!thanks|this|its|yes)\w+(?:s|ed))\b(?!['’]s)))",
    regex.IGNORECASE,
)
_FIRST_PERSON = regex.compile(r"\b(?:i|my|me|we|our|us)\b", regex.IGNORECASE)


def named_speakers(text: str, speakers: Collection[str]) -> dict[str, float]:
    """1 for the speakers that are named most fully, and less for one who only shares a part of such a name."""
    typed = _NAME_PART.findall(unaccent(text))
    # "Will" opens many a question, so as a name it counts only with a capital and further in.
    plain = {word.casefold() for word in typed} - STOP_WORDS
    proper = {word.casefold() for place, word in enumerate(typed) if word[0].isupper() and place and len(word) > 1}
    proper |= {word.casefold() for word in typed[:1] if word[0].isupper()} - STOP_WORDS
    parts = {speaker: _NAME_PART.findall(fold(speaker)) for speaker in speakers}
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
    first_names = {
        parts[0]: speaker for speaker in {*named, *dict(turns)} if (parts := _NAME_PART.findall(fold(speaker)))
    }
    values = []
    for speaker, text in turns:
        lowered = text.casefold()
        holds_a_name = any(name in lowered or not lowered.isascii() for name in first_names)
        found = map(fold, _TOLD_OF.findall(text)) if holds_a_name else ()
        told_of = {first_names[name] for name in found if name in first_names} - {speaker}
        own = 0.0 if told_of and not _FIRST_PERSON.search(text) else named.get(speaker, 0.0)
        values.append(max([own, *(named.get(other, 0.0) for other in told_of)]))
    return values
