"""Streaming Markdown parser: front matter, headings and code, line by line so that size does not matter."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, pairwise

from language import quotes
from transfer.importer.readers.values import tidy

_FRONT_MATTER_LINES = 200
_CONTEXT_LINES = 5_000
_FENCE = re.compile(r"\s*(?:(?:[-*+]|\d{1,9}[.)]) +)?(`{3,}(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t\xa0]+(.*))?")
_SETTING = re.compile(r"([\w-]+):(?:\s(.*))?")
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


def parse(numbered: Iterable[tuple[int, str | None]]) -> tuple[dict[str, str], Iterator[Line]]:
    """The front matter's simple settings, and the lines after it, led by those in it that are no setting."""
    rest = _without_contexts(iter(numbered))
    start = list(islice(rest, _FRONT_MATTER_LINES))
    while start and start[0][1] is not None and not start[0][1].strip():
        start.pop(0)
    settings, strays, length = _front_matter([tidy(text or "").rstrip() for _, text in start])
    return settings, _underlined(_lines(chain((start[index] for index in strays), start[length:], rest)))


def _without_contexts(numbered: Iterator[tuple[int, str | None]]) -> Iterator[tuple[int, str | None]]:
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


def _front_matter(texts: list[str]) -> tuple[dict[str, str], list[int], int]:
    settings: dict[str, str] = {}
    strays: list[int] = []
    name, takes_items = "", False
    for index, text in enumerate(texts[1:] if texts[:1] == ["---"] else [], 1):
        if text in ("---", "..."):
            return (settings, strays, index + 1) if settings else ({}, [], 0)
        if found := _SETTING.fullmatch(text):
            name, value = found[1].lower(), (found[2] or "").strip(" '\"")
            takes_items = value in ("", "|", ">", "|-", ">-")
            settings[name] = f"{settings.get(name, '')}\n{'' if takes_items else value}".strip()
        elif takes_items and text.startswith((" ", "\t", "- ")):
            item = text.strip().removeprefix("- ").strip(" '\"")
            settings[name] = f"{settings[name]}\n{item}".strip()
        elif text.startswith((" ", "\t", "#", "- ")):
            strays.append(index)
        elif text:
            break
    return {}, [], 0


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
