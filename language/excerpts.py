"""The part of a long text that holds most of a query's words. Pure."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable

from language.sentences import stops
from language.terms import Word

# Each word is a pass over the text.
MOST_WORDS = 24
# Windows overlap by two thirds, so that a sentence is whole in one of them.
STEPS_PER_WINDOW = 3


def stems_of(words: Iterable[Word]) -> list[str]:
    return [word.typed if word.parts else word.term for word in words]


def by_words(text: str, stems: Collection[str], chars: int) -> tuple[str, float]:
    """About `chars` characters, and the share of the stems that they hold. Of equally good parts, the first."""
    places = [_places(stem, text) for stem in list(stems)[:MOST_WORDS]]

    def held(start: int) -> list[list[int]]:
        return [each for each in places if bisect_left(each, start) < bisect_left(each, start + chars)]

    # A word that runs through the whole text says little about where to look.
    start = max(
        range(0, len(text) or 1, chars // STEPS_PER_WINDOW), key=lambda at: sum(len(each) ** -0.5 for each in held(at))
    )
    inside = held(start)
    if not inside:
        return text[:chars], 0.0
    first = min(each[bisect_left(each, start)] for each in inside)
    last = max(each[bisect_left(each, start)] for each in inside)
    return around(text, first, last, chars), len(inside) / len(places)


def around(text: str, first: int, last: int, chars: int) -> str:
    """At most `chars` characters with the span in their middle, from the start of a sentence if one is near."""
    start = max(0, min((first + last - chars) // 2, first, len(text) - chars))
    if start and (stop := next(stops(text[start:first]), 0)):
        start = first - len(text[start + stop : first].lstrip())
    return text[start : start + chars]


def _places(stem: str, text: str) -> list[int]:
    # A stemmer turns a final y into i. Scripts without spaces have no word boundaries.
    pattern = rf"\b{re.escape(stem.removesuffix('i') or stem)}" if stem.isascii() else re.escape(stem)
    return [match.start() for match in re.finditer(pattern, text, re.IGNORECASE)]
