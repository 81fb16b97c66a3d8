"""Terminal output. Control characters are escaped here, so stored text cannot steer a terminal."""

import json
import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import click

Json: TypeAlias = dict[str, Any]
# By heading: the name of a record's field, or a function of the record.
Columns: TypeAlias = Mapping[str, str | Callable[[Json], object]]

# Control characters but the tab and the line feed, and the marks that make text read in another order than stored.
_STEERING = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_GAP = 2
# Words up to the width of an id stay whole on a narrow terminal, so that it can be copied.
_UNBROKEN_CHARACTERS = 36


def one_line(text: str) -> str:
    """`text` with its white space folded and its control characters spelled out."""
    return _spelled_out(" ".join(text.split()))


def say(text: str) -> None:
    click.echo(one_line(text))


def note(text: str) -> None:
    click.echo(f"brain: {one_line(text)}", err=True)


def print_text(text: str) -> None:
    """For text whose lines matter."""
    click.echo(_spelled_out(text.replace("\r\n", "\n")).removesuffix("\n"))


def print_json(answer: object) -> None:
    # ASCII only, which escapes every control character and suits any encoding.
    click.echo(json.dumps(answer, indent=2))


def print_fields(fields: Mapping[str, object]) -> None:
    """A line for each field that has a value."""
    shown = {one_line(name.replace("_", " ")): text for name, value in fields.items() if (text := cell(value))}
    width = max(map(len, shown), default=0)
    for name, text in shown.items():
        click.echo(f"{name[:1].upper() + name[1:]:{width}}  {one_line(text)}")


def print_records(records: Sequence[Json], columns: Columns, *, empty: str = "", title: str = "") -> None:
    """A table without the columns that no record fills. With no records, `empty` goes to standard error."""
    if not records:
        if empty:
            note(empty)
        return
    cells = {
        heading: [cell(record[source] if isinstance(source, str) else source(record)) for record in records]
        for heading, source in columns.items()
    }
    filled = {heading: column for heading, column in cells.items() if any(column)}
    if title:
        click.echo(f"\n{title}")
    print_table(list(filled), zip(*filled.values(), strict=True))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    # Imported late: rich is slow to load, and many runs print no table.
    from rich.cells import cell_len
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    texts = [[Text(one_line(text)) for text in row] for row in rows]
    table = Table(box=None, pad_edge=False)
    columns = list(zip(map(Text, headings), *texts, strict=True))
    widths = [max(text.cell_len for text in column) for column in columns]
    if sys.stdout.isatty():
        words = [max(cell_len(word) for text in column for word in text.plain.split()) for column in columns]
        widths = fitted(widths, words, Console().width)
    for heading, width in zip(headings, widths, strict=True):
        table.add_column(heading, width=width, overflow="fold")
    for row in texts:
        table.add_row(*row)
    console = Console(width=sum(widths) + _GAP * len(widths))
    with console.capture() as capture:
        console.print(table)
    for line in capture.get().splitlines():
        click.echo(line.rstrip())


def fitted(widths: Sequence[int], longest_words: Sequence[int], terminal: int) -> list[int]:
    """The widest columns give way first. A table that still does not fit runs over, so that nothing is cut off."""
    floors = [min(word, _UNBROKEN_CHARACTERS) for word in longest_words]
    for cap in range(terminal, 0, -1):
        capped = [max(floor, min(width, cap)) for width, floor in zip(widths, floors, strict=True)]
        if sum(capped) + _GAP * (len(capped) - 1) <= terminal:
            return capped
    return floors


def cell(value: object) -> str:
    if value is None:
        return ""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{round(value, 3):g}"
    if isinstance(value, dict):
        return ", ".join(f"{name}: {cell(part)}" for name, part in value.items())
    return ", ".join(map(cell, value)) if isinstance(value, list) else str(value)


def day(field: str) -> Callable[[Json], str]:
    return lambda record: (record[field] or "")[: len("2026-03-15")]


def minute(field: str) -> Callable[[Json], str]:
    return lambda record: (record[field] or "")[: len("2026-03-15T09:30")].replace("T", " ")


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count} {one if count == 1 else many or one + 's'}"


def _spelled_out(text: str) -> str:
    return _STEERING.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
