"""Streaming JSON parser, over ijson: files of any size, one item at a time."""

import io
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from typing import IO, Any

import ijson

from core import limits
from core.errors import Invalid
from transfer.importer.readers import decoding
from transfer.importer.records import Fault, Source

DEPTH = 4 * limits.JSON_DEPTH

_CHUNK_CHARS = 16 * 1024
_NO_OBJECT = "It is not a JSON object."
_OPENS, _CLOSES = ("start_map", "start_array"), ("end_map", "end_array")
_SURROGATE = re.compile(r"\\\\|\\ud[89ab]\w\w\\ud[c-f]\w\w|(\\ud[89a-f]\w\w)", re.IGNORECASE)
_MANY_DIGITS = re.compile(r"(?<![0-9.])[0-9]{600}")
_ODD_NUMBER = re.compile(
    rf'"(?:[^"\\]|\\.)*+(?:"|$)|(?P<not_finite>NaN|-?Infinity)|(?P<long>-?{_MANY_DIGITS.pattern}[0-9.eE+-]*)', re.DOTALL
)
_BROKEN = (ijson.JSONError, ValueError, ArithmeticError)

Events = Iterator[tuple[str, Any]]


@dataclass(frozen=True)
class Item:
    place: str
    data: dict[str, Any]


class _TooLarge(Exception):
    pass


class _ParserInput:
    """Text as the UTF-8 that the parser wants, without what would stop it.

    That is halves of emoji, Python's NaN, and a number with more digits than Python converts, on which the parser's C
    code crashes the whole process. Such a number becomes a string.
    """

    def __init__(self, text: IO[str]) -> None:
        self.text, self.held, self.item_chars = text, "", 0
        # A quote where the last chunk ended inside a string.
        self.opening = ""

    def read(self, size: int = -1) -> bytes:
        if size == 0:
            return b""
        chunk = self._whole_tokens()
        if "NaN" in chunk or "Infinity" in chunk or _MANY_DIGITS.search(chunk):
            chunk = _ODD_NUMBER.sub(_as_readable, self.opening + chunk).removeprefix(self.opening)
        self.opening = '"' * ((self.opening + chunk).replace("\\\\", "").replace('\\"', "").count('"') % 2)
        return _SURROGATE.sub(lambda escape: "\ufffd" if escape[1] else escape[0], chunk).encode(errors="replace")

    def _whole_tokens(self) -> str:
        """No number or escape spans a space, a comma or a quote, so none is cut in two."""
        pieces, self.held = [self.held], ""
        while piece := self.text.read(_CHUNK_CHARS):
            self.item_chars += len(piece)
            if self.item_chars > limits.IMPORT_ITEM_CHARS:
                raise _TooLarge
            if cut := max(map(piece.rfind, ' ,"')) + 1:
                self.held = piece[cut:]
                return "".join([*pieces, piece[:cut]])
            pieces.append(piece)
        return "".join(pieces)


def _as_readable(found: re.Match[str]) -> str:
    return "null" if found["not_finite"] else f'"{found[0]}"' if found["long"] else found[0]


def outline(source: Source) -> frozenset[str]:
    """The names near the top of a file's start, such as `results[].memory`. A top-level list is looked through."""
    text = decoding.head(source).lstrip()
    return _outline(text) if text.startswith(("{", "[")) else frozenset()


@lru_cache(maxsize=1)
def _outline(text: str) -> frozenset[str]:
    names: set[str] = set()
    path: list[str] = []
    # A damaged line must not hide those after it.
    for part in [text, *text.split("\n", 20)[1:20]]:
        if part is not text and not part.startswith("{"):
            continue
        path.clear()
        with suppress(*_BROKEN):
            for event, value in ijson.basic_parse(_ParserInput(io.StringIO(part)), multiple_values=True):
                if event in _OPENS:
                    path.append("[]")
                elif event in _CLOSES:
                    path.pop()
                elif event == "map_key" and len(path) <= 3:
                    path[-1] = "." + value.lower()
                    names.add("".join(path).removeprefix("[]").removeprefix("."))
    return frozenset(names)


def items(
    source: Source, *lists: str, noun: str = "item", beside: dict[str, Any] | None = None
) -> Iterator[Item | Fault]:
    """The objects of a top-level list, or of the named lists of a top-level object, or else that object itself.

    The names in `beside` get the values that the top-level object has for them, such as a page's `count`.
    """
    count = 0
    with decoding.open_text(source) as text:
        feed = _ParserInput(text)
        try:
            events = ijson.basic_parse(feed, multiple_values=True)
            for count, value in enumerate(_values(events, lists, {} if beside is None else beside), 1):
                feed.item_chars = 0
                place = f"{noun} {count}"
                yield Item(place, value) if isinstance(value, dict) else Fault(place=place, why=_NO_OBJECT)
            return
        except _TooLarge:
            why = "It is too large or too deeply nested, so reading stops here."
        except _BROKEN:
            why = "The JSON is cut off or damaged here, so reading stops. Export the file again."
    if not count:
        raise Invalid(f"{noun} 1: {why}")
    yield Fault(place=f"{noun} {count + 1}", why=why)


def objects(source: Source, *lists: str, beside: dict[str, Any] | None = None) -> Iterator[Item | Fault]:
    """Like `items`, but where the file has one object a line, a damaged line costs only itself."""
    if not _has_one_a_line(source, lists):
        yield from items(source, *lists, beside=beside)
        return
    for number, line in decoding.lines(source):
        place = f"line {number}"
        if line is None:
            yield Fault(place=place, why=decoding.TOO_LONG)
        elif line.strip():
            yield _object_in(place, line.strip().removesuffix(","))


def _object_in(place: str, line: str) -> Item | Fault:
    try:
        data = json.loads(line, strict=False)
    except json.JSONDecodeError as error:
        return Fault(place=place, why=f"It is not valid JSON from character {error.pos + 1} on.")
    except (ValueError, RecursionError):
        return Fault(place=place, why="It is nested too deeply, or holds a number with thousands of digits.")
    return Item(place, data) if isinstance(data, dict) else Fault(place=place, why=_NO_OBJECT)


def parse(text: str) -> Any:
    """None where it is not JSON."""
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None


def _has_one_a_line(source: Source, lists: tuple[str, ...]) -> bool:
    first, _, rest = decoding.head(source).strip().partition("\n")
    if first.startswith("[") or first.strip() == "{":
        return False
    if isinstance(data := parse(first), dict):
        return not any(isinstance(data.get(name), list) for name in lists)
    if not rest and first.startswith("{") and source.size > decoding.HEAD_BYTES:
        # The first line is longer than the head. Only one that wraps a list may be of any length.
        return not any(name.partition("[].")[0] in lists for name in outline(source))
    return any(isinstance(parse(line), dict) for line in rest.split("\n", 20)[:20] if line.startswith("{"))


def _values(events: Events, lists: tuple[str, ...], beside: dict[str, Any]) -> Iterator[Any]:
    for event, value in events:
        if event == "start_array":
            yield from _elements(events)
        elif event == "start_map":
            yield from _members(events, lists, beside)
        else:
            raise ValueError(type(value))


def _members(events: Events, lists: tuple[str, ...], beside: dict[str, Any]) -> Iterator[Any]:
    whole, is_wrapper = {}, False
    for event, name in events:
        if event == "end_map":
            break
        first = next(events)
        if name in beside and first[0] not in _OPENS:
            beside[name] = first[1]
        if name.lower() in lists and first[0] == "start_array":
            is_wrapper = True
            yield from _elements(events)
        elif is_wrapper:
            _build(first, events)
        else:
            whole[name] = _build(first, events)
    if not is_wrapper:
        yield whole


def _elements(events: Events) -> Iterator[Any]:
    for first in events:
        if first[0] == "end_array":
            return
        yield _build(first, events)


def _build(first: tuple[str, Any], events: Events) -> Any:
    builder, depth = ijson.ObjectBuilder(), 0
    event, value = first
    for _ in range(limits.IMPORT_ITEM_VALUES):
        builder.event(event, float(value) if isinstance(value, Decimal) else value)
        depth += (event in _OPENS) - (event in _CLOSES)
        if depth == 0:
            return builder.value
        if depth > DEPTH:
            break
        event, value = next(events)
    raise _TooLarge
