"""Sentence splitting, in linear time. It needs no capitals, and a line break always ends a sentence."""

import re
from collections.abc import Iterator

# These lead to what follows, so their full stop ends nothing.
ABBREVIATIONS = frozenset(
    ["dr.", "mr.", "mrs.", "ms.", "prof.", "st.", "mt.", "jr.", "sr.", "e.g.", "i.e.", "vs.", "cf.", "approx."]
)

# Stored vectors were cut at these. After a change, long memories must be embedded again.
_STOP = re.compile(r"[.!?…؟।][\"'”’)\]]?(?=\s)|[。！？][」』”]?|\n")
_LAST_WORD = re.compile(r"(?<![\w.'’/-])[a-z.]+\Z", re.I)
_LONGEST_ABBREVIATION = 8
_BEFORE_NUMBER = re.compile(r"(?:No|(?i:nr|fig|vol|pp?|ca|jan|feb|mar|apr|jun|jul|aug|sept?|oct|nov|dec))\. \d")
_BEFORE_LOWER_CASE = re.compile(r"(?i:(?:[a-z]\.){2,}|(?:etc|inc|ltd|corp)\.) [a-z\d(]")
_INITIALS = re.compile(r"[A-Z]\. [A-Z]\.|(?<=\b[A-Z]\. )[A-Z]\. [A-Z]")
_ITEM_NUMBER = re.compile(r"[\s#>*-]{0,12}\d{1,3}\.")


def stops(text: str) -> Iterator[int]:
    """The offset after each closing mark and line break, even that of an abbreviation."""
    return (stop.end() for stop in _STOP.finditer(text))


def spans(text: str) -> Iterator[tuple[int, int]]:
    """The start and end of each sentence. Only white space lies outside them."""
    start = 0
    for end in [*stops(text), len(text)]:
        if end == len(text) or not _goes_on(text, start, end):
            piece = text[start:end]
            if sentence := piece.strip():
                first = end - len(piece.lstrip())
                yield first, first + len(sentence)
            start = end


def split(text: str) -> list[str]:
    return [text[start:end] for start, end in spans(text)]


def _goes_on(text: str, start: int, end: int) -> bool:
    if text[end - 1] != ".":
        return text[end - 1] in "。！？" and text[end] in "。！？"
    if _ITEM_NUMBER.fullmatch(text, start, end):
        return True
    word = _LAST_WORD.search(text, max(start, end - _LONGEST_ABBREVIATION), end)
    # After a number, "ms." is a unit.
    if not word or (word[0] == "ms." and text[word.start() - 2 : word.start() - 1].isdigit()):
        return False
    return word[0].lower() in ABBREVIATIONS or any(
        pattern.match(text, word.start()) for pattern in (_BEFORE_NUMBER, _BEFORE_LOWER_CASE, _INITIALS)
    )
