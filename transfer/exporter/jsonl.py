"""JSON Lines export, which can be imported again."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from django.utils import timezone

from accounts.models import Scope
from core.times import format_moment
from transfer.exporter.format import END, FORMAT, FORMAT_VERSION, KINDS
from transfer.exporter.selection import Selection

# JSON allows these inside a string, but many programs split lines at them.
_LINE_BREAKS = ("\x85", "\u2028", "\u2029")


def write(selection: Selection) -> Iterator[str]:
    names = list(Scope.objects.filter(pk__in=selection.scope_ids).values_list("name", flat=True)[:2])
    yield _line(
        format=FORMAT,
        version=FORMAT_VERSION,
        exported_at=timezone.now(),
        exported_by=selection.actor.principal.handle,
        only_scope=names[0] if len(names) == 1 else None,
    )
    counts = dict.fromkeys((kind.name for kind in KINDS), 0)
    for kind in KINDS:
        for fields in selection.records(kind):
            counts[kind.name] += 1
            yield _line(record=kind.name, **fields)
    yield _line(record=END, counts=counts)


def _line(**fields: Any) -> str:
    line = json.dumps(fields, ensure_ascii=False, default=_plain)
    for character in _LINE_BREAKS:
        line = line.replace(character, f"\\u{ord(character):04x}")
    return line + "\n"


def _plain(value: object) -> str:
    return format_moment(value) if isinstance(value, datetime) else str(value)
