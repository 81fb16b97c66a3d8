"""History: a procedure's versions and runs as one timeline, newest first."""

import heapq
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.core import signing
from django.db.models import QuerySet

from core.errors import Invalid
from procedures.models import Procedure, Run, Version


@dataclass(frozen=True)
class Timeline:
    events: list[Version | Run]
    next_cursor: str | None


def timeline(procedure: Procedure, limit: int, cursor: str | None = None) -> Timeline:
    """One page. The cursor holds how far each of the two tables has been read."""
    signer = signing.Signer(salt=f"history:{procedure.uid}")
    try:
        below = signer.unsign_object(cursor) if cursor else {}
    except signing.BadSignature:
        raise Invalid.field("cursor", "This cursor is damaged or from another list. Start again.") from None
    streams: dict[str, list[Version | Run]] = {}
    tables: list[QuerySet[Any]] = [procedure.versions.all(), procedure.runs.prefetch_related("version")]
    for rows in tables:
        name = rows.model.__name__
        unread = rows.filter(pk__lt=below[name]) if name in below else rows
        streams[name] = list(unread.select_related("author").order_by("-pk")[: limit + 1])
        # What is written from now on stays off the later pages.
        below.setdefault(name, streams[name][0].pk + 1 if streams[name] else 0)
    events = list(heapq.merge(*streams.values(), key=_moment, reverse=True))
    below |= {type(event).__name__: event.pk for event in events[:limit]}
    return Timeline(events[:limit], signer.sign_object(below) if len(events) > limit else None)


def _moment(event: Version | Run) -> tuple[datetime, int, bool]:
    """Where times tie, a run follows its version and precedes the next."""
    if isinstance(event, Run):
        return event.created_at, event.version.number, True
    return event.created_at, event.number, False
