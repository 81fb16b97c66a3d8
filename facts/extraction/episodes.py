"""The input and output of extraction, by rules or by an LLM."""

from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo

from facts.statements import Statement


@dataclass(frozen=True)
class Episode:
    id: int
    text: str
    # Who "I" is. Never empty.
    speaker: str
    occurred_at: datetime
    title: str = ""
    zone: ZoneInfo = field(default=ZoneInfo("UTC"))


@dataclass
class Extracted:
    """Statements by episode id. One that is missing was not read, and one that says nothing has an empty list."""

    statements: dict[int, list[Statement]] = field(default_factory=dict)
    # For the sleep report: why some were not read. No content.
    notes: list[str] = field(default_factory=list)
    tokens: int = 0
