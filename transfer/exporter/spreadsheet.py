"""CSV export: one memory a row, which a spreadsheet reads as text and numbers, never as formulas."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import Any

from core.times import format_moment
from transfer.exporter.format import MEMORY
from transfer.exporter.selection import Selection

HEADINGS = (
    *("id", "occurred_at", "type", "title", "content", "tags", "importance", "priority", "confidence", "emotion"),
    *("valence", "arousal", "source", "speaker", "role", "session", "metadata", "external_id", "scope", "author"),
    *("state", "revision", "recall_count", "last_recalled_at", "created_at", "updated_at"),
)
# Text that already looks guarded gets a guard too, so that taking one off always gives it back.
_NEEDS_GUARD = re.compile(r"'*(?:\s*[=+\-@]|[\t\r\n])")


def write(selection: Selection) -> Iterator[str]:
    # Without the byte order mark, Excel reads UTF-8 in the system's legacy encoding.
    yield "\ufeff" + _row(HEADINGS)
    for memory in selection.records(MEMORY):
        yield _row(_cell(memory[name]) for name in HEADINGS)


def _row(cells: Iterable[Any]) -> str:
    row = io.StringIO()
    csv.writer(row, quoting=csv.QUOTE_NONNUMERIC).writerow(cells)
    return row.getvalue()


def _cell(value: Any) -> Any:
    if isinstance(value, datetime):
        return format_moment(value)
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False) if value else ""
    if isinstance(value, str) and _NEEDS_GUARD.match(value):
        return f"'{value}"
    return value
