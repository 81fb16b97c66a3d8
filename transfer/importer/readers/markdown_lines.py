"""Streaming Markdown parser: front matter, headings and code, line by line so that size does not matter."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, dropwhile, islice, pairwise

from language import quotes
from transfer.importer.readers import front_matter
from transfer.importer.readers.front_matter import FrontMatter
from transfer.importer.readers.values import tidy

_Numbered = Iterator[tuple[int, str | None]]

_FORMER_FRONT_MATTER_LINES = 200
_CONTEXT_LINES = 5_000
_FENCE = re.compile(r"\s*(?:(?:[-*+]|\d{1,9}[.)]) +)?(`{3,}(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t\xa0]+(.*))?")
_FORMER_SETTING = re.compile(r"([\w-]+):(?:\s(.*))?")
_UNDERLINE = re.compile(r"(=|-)\1{2,}")

BULLET = re.compile(r" ?(?:[-*+•]|\d{1,3}[.)])[ \t\xa0]+")
RULE = re.compile(r" {0,3}([-*_])(?: *\1){2,}")


@dataclass(frozen=True)
class Line:
    number: int
    # A heading's is without its marks.
    text: str
    # Of a heading, from 1.
    level: int = 0
    is_code: bool = False
    is_too_long: bool = False


def parse(numbered: Iterable[tuple[int, str | None]]) -> tuple[FrontMatter, Iterator[Line]]:
    """The front matter, and the lines after it."""
    start, rest = _start(_without_contexts(iter(numbered)))
    front = front_matter.read(_texts(start))
    return front, _underlined(_lines(chain(start[front.length :], rest)))


def parse_as_formerly(numbered: Iterable[tuple[int, str | None]]) -> tuple[FrontMatter, Iterator[Line]]:
    """As the first release did, whose records must be known again: it took only one-word names for front matter."""
    start, rest = _start(iter(numbered))
    inside = front_matter.block(_texts(start[:_FORMER_FRONT_MATTER_LINES]))
    found = [_FORMER_SETTING.fullmatch(text) for text in inside if text and text[0] not in " \t#" and text[:2] != "- "]
    settings = {each[1].lower(): (each[2] or "").strip(" '\"") for each in found if each}
    front = FrontMatter(settings, len(inside) + 2) if found and all(found) else FrontMatter()
    return front, _underlined(_lines(chain(start[front.length :], rest)))


def with_code_marked(text: str) -> Iterator[tuple[str, bool]]:
    """Each line, and whether it is fenced code."""
    texts = text.split("\n")
    return zip(texts, (line.is_code for line in _lines(enumerate(texts))), strict=True)


def _start(numbered: _Numbered) -> tuple[list[tuple[int, str | None]], _Numbered]:
    rest = dropwhile(lambda line: line[1] is not None and not line[1].strip(), numbered)
    return list(islice(rest, front_matter.LINES)), rest


def _texts(numbered: Iterable[tuple[int, str | None]]) -> list[str]:
    return [tidy(text or "").rstrip() for _, text in numbered]


def _without_contexts(numbered: _Numbered) -> _Numbered:
    """A context of ours has headings and bullets, which the outline would turn into memories."""
    held: list[tuple[int, str]] = []
    for number, text in chain(numbered, [(0, None)]):
        if text is not None and (held or "<memory>" in text):
            held.append((number, text.rstrip("\r\n")))
            if quotes.CLOSING not in text and len(held) < _CONTEXT_LINES:
                continue
        if held:
            own = quotes.without_quotes("\n".join(line for _, line in held)).split("\n")
            # What is left mostly follows the block, so it keeps the last numbers.
            first = max(held[-1][0] - len(own) + 1, held[0][0])
            yield from enumerate(own, first)
        if number and (text is None or not held):
            yield number, text
        held = []


def _lines(numbered: Iterable[tuple[int, str | None]]) -> Iterator[Line]:
    fence = ""
    for number, written in numbered:
        text = tidy(written or "").rstrip()
        if written is None:
            yield Line(number, "", is_too_long=True)
        elif fence:
            if text.strip().startswith(fence) and not text.strip().strip(fence[0]):
                fence = ""
            yield Line(number, text, is_code=True)
        elif opening := _FENCE.match(text):
            fence = opening[1]
            yield Line(number, text, is_code=not BULLET.match(text))
        elif heading := _HEADING.fullmatch(text):
            words = heading[2] or ""
            bare = words.rstrip("#")
            yield Line(number, (bare if bare.endswith(" ") else words).strip(), level=len(heading[1]))
        else:
            yield Line(number, text)


def _underlined(lines: Iterator[Line]) -> Iterator[Line]:
    """A short line by itself with === or --- below it is a heading too."""
    is_alone, is_underline = True, False
    for line, following in pairwise(chain(lines, [Line(0, "")])):
        if is_underline:
            is_alone, is_underline = True, False
            continue
        is_plain = 0 < len(line.text) <= 100 and not (line.level or line.is_code or BULLET.match(line.text))
        if is_alone and is_plain and not following.level and _UNDERLINE.fullmatch(following.text):
            is_underline = True
            yield Line(line.number, line.text.strip(), level=1 if following.text[0] == "=" else 2)
        else:
            is_alone = not line.text or bool(line.level)
            yield line
