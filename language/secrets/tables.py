"""Secrets that are known by their column, in a Markdown table or in CSV."""

import re
from collections.abc import Iterator

from language.secrets import values
from language.secrets.assignments import Link, Name, find_names, is_secret_value
from language.secrets.secret import CARD_CODE, PIN, Secret, Source

_CELLS = {
    mark: re.compile(rf"(?:^|{re.escape(mark)}) *+(\"(?:[^\"]|\"\"){{0,400}}+\"|(?:\\\||[^{mark}])*+)")
    for mark in "|\t,;"
}
_HEADING = re.compile(r"(?:[\w#/().-]{1,30}(?: [\w#/().-]{1,30}){0,2})?")
_HEADINGS = re.compile(r"[\w\s#/().|,;\"`*-]*+")
_WRAPPING = ' \r"`*'

Cell = tuple[int, str]


def find_in_tables(source: Source) -> Iterator[Secret]:
    for mark in _CELLS if "\n" in source.text else ():
        if mark in source.text:
            yield from _find_between(source.text, mark)


def _find_between(text: str, mark: str) -> Iterator[Secret]:
    columns: dict[int, Name] = {}
    width = 0
    for line in re.finditer(r"(?m)^.*$", text):
        is_row = mark in line[0] and (columns or _HEADINGS.fullmatch(line[0]))
        cells = _cells(line, mark) if is_row else []
        if not columns or len(cells) != width:
            columns, width = _secret_columns(cells), len(cells)
            continue
        for column, name in columns.items():
            start, value = cells[column]
            if _is_secret(name, value):
                yield Secret(name.kind, start, start + len(value))


def _cells(line: re.Match[str], mark: str) -> list[Cell]:
    return [
        (line.start() + cell.end(1) - len(cell[1].lstrip(_WRAPPING)), cell[1].strip(_WRAPPING))
        for cell in _CELLS[mark].finditer(line[0])
    ]


def _secret_columns(cells: list[Cell]) -> dict[int, Name]:
    """Empty unless the row reads as a table's headings."""
    headings = [value.lower() for _, value in cells]
    if sum(map(bool, headings)) < 2 or not all(map(_HEADING.fullmatch, headings)):
        return {}
    return {
        column: name
        for column, heading in enumerate(headings)
        for name in find_names(heading)
        if name.end == len(heading) and len(heading[: name.start].split()) < 2
    }


def _is_secret(name: Name, value: str) -> bool:
    if name.kind in (PIN, CARD_CODE):
        return value.isdigit() and len(value) > (3 if name.kind == PIN else 2)
    return not values.is_reference(value) and is_secret_value(name, value, Link.ASSIGNED)
