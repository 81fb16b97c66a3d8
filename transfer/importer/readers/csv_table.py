"""CSV as spreadsheets save it: any separator, and perhaps a title above the header."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from core import limits
from core.errors import Invalid
from transfer.importer.readers import columns, decoding
from transfer.importer.readers.json_stream import Item
from transfer.importer.records import Fault, Record, Remark, Source

NAME = "csv"

_SEPARATORS = ",;\t|"
_HEADER_WITHIN_LINES = 50
_SUFFIXES = (".csv", ".tsv")
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t ]*', re.IGNORECASE)
_MARKDOWN = re.compile(r"^(#{1,6} |[-*] |```|\|? *:?-{3,}:? *\|)", re.MULTILINE)
# The apostrophe with which an export keeps a spreadsheet from running a cell as a formula.
_GUARD = re.compile(r"^'(?='*(?:\s*[=+\-@]|[\t\r\n]))")
_ROWS_ABOVE = (
    "Line {} of a table was taken for its header, so the rows above it are left out. If it is none, name the column of "
    "the real header content, text or note."
)
_RUN_TOGETHER = (
    "Lines up to {} were read as one row, and its quotes do not pair up. If they are several rows, close the quote, "
    "forget that memory and import the file again."
)

csv.field_size_limit(max(csv.field_size_limit(), limits.IMPORT_LINE_CHARS))


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    names: list[str]

    @property
    def weight(self) -> tuple[int, bool, int]:
        return len({columns.field_of(name) for name in self.names} - {None}), sum(map(bool, self.names)) > 1, -self.line


def recognises(source: Source) -> bool:
    start, suffix = decoding.head(source), decoding.path_of(source).suffix
    if not (header := _find_header(start)):
        # So that `read` can say which column is missing.
        return suffix in _SUFFIXES and bool(start.strip()) and not _MARKDOWN.search(start)
    lines = start.split("\n")
    if suffix in _SUFFIXES and not _MARKDOWN.search("\n".join(lines[: header.line + 1])):
        return True
    if len(header.names) == 1:
        return header.line == 1 and suffix not in (".md", ".markdown") and not _MARKDOWN.search(start)
    if re.search(r"^(```|## |\|? *:?-{3,}:? *\|)", "\n".join(lines[: header.line + 1]), re.MULTILINE):
        return False
    rows = [cells for cells in _split(lines[header.line :], header.separator) if any(cells)]
    return 2 * sum(len(cells) > 1 for cells in rows) > len(rows)


def read(source: Source) -> Iterator[Record]:
    decoding.open_text(source).close()
    if not (header := _find_header(decoding.head(source))):
        raise Invalid("No header with a content column was found. Name the column content, text or note.")
    yield from columns.read(source, lambda: _rows(source, header))
    above = _split(decoding.head(source).split("\n")[: header.line - 1], header.separator)
    # More than a title: the real header may have no name that is known, and a row of data was taken for it.
    if any(sum(map(bool, cells)) > 1 for cells in above):
        yield Remark(place=source.name, text=_ROWS_ABOVE.format(header.line))


def _split(lines: list[str], separator: str) -> list[list[str]]:
    rows = csv.reader(lines, delimiter=separator, skipinitialspace=True)
    return [[cell.strip() for cell in cells] for cells in islice(rows, _HEADER_WITHIN_LINES)]


def _find_header(start: str) -> _Header | None:
    lines = start.split("\n", _HEADER_WITHIN_LINES)[:_HEADER_WITHIN_LINES]
    declared = _DECLARED.fullmatch(lines[0])
    separators = declared[1] if declared and declared[1] not in '" ' else _SEPARATORS
    found = [
        _Header(number, separator, _split([line], separator)[0])
        for number, line in enumerate(lines, 1)
        for separator in separators
    ]
    # A title may be "Notes" too, so the line with the most known names wins.
    headers = [each for each in found if "content" in map(columns.field_of, each.names)]
    return max(headers, key=lambda each: each.weight, default=None)


def _rows(source: Source, header: _Header) -> Iterator[Item | Fault]:
    seen: Counter[str] = Counter()
    names = []
    for index, name in enumerate(map(str.lower, header.names), 1):
        seen[name] += 1
        names.append(f"column {index}" if not name else name if seen[name] == 1 else f"{name} {seen[name]}")
    for place, cells in _cells(source, header):
        if isinstance(cells, str):
            yield Fault(place=place, why=cells)
        elif not "".join(cells).strip() or [cell.strip() for cell in cells] == header.names:
            continue
        elif len(names) == 1:
            yield Item(place, {names[0]: _GUARD.sub("", cells[0])})
        elif "".join(cells[len(names) :]).strip():
            yield Fault(place=place, why="It has more cells than the header. Quote text that holds the separator.")
        else:
            yield Item(place, {name: _GUARD.sub("", cell.strip()) for name, cell in zip(names, cells, strict=False)})


def _cells(source: Source, header: _Header) -> Iterator[tuple[str, list[str] | str]]:
    """Each row's cells, or what is wrong with it."""
    has_ended, row_chars = False, 0
    row_lines: list[str] = []

    def lines() -> Iterator[str]:
        nonlocal has_ended, row_chars
        for _, line in islice(decoding.lines(source), header.line, None):
            row_chars += len(line or "") + 1
            if line is None or row_chars > limits.IMPORT_LINE_CHARS:
                raise csv.Error
            row_lines.append(line)
            yield line + "\n"
        has_ended = True

    # A single column has no separator, so a comma in it is text.
    separator = header.separator if len(header.names) > 1 else "\x1f"
    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    while not has_ended:
        place, row_chars = f"line {header.line + reader.line_num + 1}", 0
        row_lines.clear()
        try:
            cells = next(reader, [])
        except csv.Error:
            yield place, f"{decoding.TOO_LONG} Reading stops here: look for a quote that is never closed."
            return
        if len(row_lines) > 1 and not has_ended and not _quotes_pair_up(row_lines, separator):
            yield place, _RUN_TOGETHER.format(header.line + reader.line_num)
        unclosed = "A quote opens here and never closes, so the rest of the file cannot be read. Is it cut off?"
        yield place, unclosed if has_ended and cells else cells


def _quotes_pair_up(lines: list[str], separator: str) -> bool:
    """A quote that is left open takes the next row's opening quote for its end, and so ends in the middle of a cell."""
    unpadded = (re.sub('" +', '"', line) for line in lines)
    try:
        next(csv.reader(unpadded, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    return True
