"""Filters: narrowing memories by their fields, the same way for lists and for recall."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from django.db.models import Q

from core.errors import Invalid
from memories.models import LIVE_STATES


@dataclass(frozen=True)
class Filters:
    states: Sequence[str] = LIVE_STATES
    types: Sequence[str] = ()
    tags: Sequence[str] = ()
    tag_mode: str = "any"
    session: str | None = None
    speaker: str | None = None
    emotion: str | None = None
    external_id: str | None = None
    metadata: Mapping[str, Any] | None = None
    since: datetime | None = None
    until: datetime | None = None
    min_importance: int | None = None
    min_confidence: float | None = None

    def __post_init__(self) -> None:
        if self.since and self.until and self.since > self.until:
            raise Invalid.field("until", "This is before `since`.")

    @classmethod
    def among(cls, given: Mapping[str, Any], **more: Any) -> "Filters":
        """From a request that holds other things too."""
        return cls(**{field.name: given[field.name] for field in fields(cls) if field.name in given} | more)

    @property
    def narrows(self) -> bool:
        """Whether some live memory could fail them."""
        return self.condition() != Filters().condition()

    def condition(self) -> Q:
        lookups = {
            "state__in": list(self.states),
            "type__in": list(self.types) or None,
            "tags__contains" if self.tag_mode == "all" else "tags__overlap": list(self.tags) or None,
            "session": self.session,
            "speaker__iexact": self.speaker,
            "emotion__iexact": self.emotion,
            "external_id": self.external_id,
            "metadata__contains": self.metadata or None,
            "occurred_at__gte": self.since,
            "occurred_at__lte": self.until,
            "importance__gte": self.min_importance,
            "confidence__gte": self.min_confidence,
        }
        return Q(**{lookup: value for lookup, value in lookups.items() if value is not None})


NEWEST_FIRST = ("-occurred_at", "-id")
