"""The input and output of extraction, by rules or by an LLM."""

from dataclasses import dataclass, field
from datetime import datetime
from zoneinfo import ZoneInfo

from facts.statements import Statement
from memories.updates.headings import Names
from memories.updates.links import Span


@dataclass(frozen=True)
class Episode:
    id: int
    text: str
    # Who "I" is. Never empty.
    speaker: str
    occurred_at: datetime
    title: str = ""
    zone: ZoneInfo = field(default=ZoneInfo("UTC"))
    role: str = ""
    session: str = ""
    revision: int = 1
    # Whom or what its title says that it is about.
    names: Names = ()
    # It is only there so that the others can be understood.
    is_background: bool = False

    @property
    def is_assistants(self) -> bool:
        return self.role == "assistant"


@dataclass(frozen=True)
class OnRecord:
    """A current fact, and the memory that stated it last, if any did."""

    entity: str
    key: str
    value: str
    source_id: int | None = None


@dataclass(frozen=True)
class ProfileSentence:
    kind: str
    span: Span


@dataclass
class Extracted:
    """What the LLM found, by episode id. One that has no `statements`, not even an empty list, was not read."""

    statements: dict[int, list[Statement]] = field(default_factory=dict)
    profile: dict[int, list[ProfileSentence]] = field(default_factory=dict)
    # The earlier memories that each changes, with the words that are now out of date.
    changes: dict[int, list[tuple[int, str]]] = field(default_factory=dict)
    # Those that it did not get to, and that are worth another try.
    waiting: set[int] = field(default_factory=set)
    dropped: int = 0
    # For the sleep report: why some were not read. No content.
    notes: list[str] = field(default_factory=list)
    tokens: int = 0
