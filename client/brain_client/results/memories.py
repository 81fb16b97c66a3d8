"""Memories, and the answers that hold them."""

from datetime import datetime

from brain_client.results.procedures import KnownFailure
from brain_client.results.record import Fields, Record, Results


class Alternative(Record):
    option: str
    rejected: str | None


class Decision(Record):
    choice: str
    context: str
    rationale: str
    tradeoffs: str | None
    alternatives: list[Alternative]


class Memory(Record):
    id: str
    content: str
    type: str
    title: str | None
    tags: list[str]
    priority: int
    confidence: float
    importance: int
    emotion: str | None
    valence: float | None
    arousal: float | None
    emotion_estimated: bool
    estimated_fields: list[str]
    source: str | None
    speaker: str | None
    role: str | None
    session: str | None
    occurred_at: datetime
    refs: list[str]
    supersedes: str | None
    superseded_by: str | None
    updated_by: str | None
    rejected: bool
    decision: Decision | None
    metadata: Fields
    external_id: str | None
    scope: str
    agent: str | None
    author: str
    state: str
    revision: int
    activation: float
    archives_at: datetime | None
    recall_count: int
    last_recalled_at: datetime | None
    created_at: datetime
    updated_at: datetime

    @property
    def duplicate(self) -> bool:
        """Whether the write found this memory there already."""
        return bool(self.raw.get("duplicate"))

    @property
    def outcome(self) -> str | None:
        """Of an upsert: created, updated or unchanged."""
        return self.raw.get("outcome")


class RecalledMemory(Memory):
    """`score` is None with no query. `explain` is there where asked for, with its `signals` by name."""

    score: float | None
    explain: Fields | None


class RecallAnswer(Results[RecalledMemory]):
    """The memories found, best first. `degraded` names what the server had to do without."""

    results: list[RecalledMemory]
    known_failures: list[KnownFailure]
    degraded: list[str]
    explain: Fields | None


class LinkedMemory(Memory):
    """Reached from the memory `via`, by a link of this `kind`."""

    depth: int
    kind: str | None
    direction: str | None
    via: str | None


class Chain(Results[LinkedMemory]):
    results: list[LinkedMemory]
    truncated: bool


class Hint(Record):
    id: str
    preview: str
    matched_terms: list[str]
    title: str | None
    type: str
    tags: list[str]
    scope: str
    occurred_at: datetime


class Hints(Record):
    hints: list[Hint]
    unmatched_terms: list[str]
    degraded: list[str]


class Verdict(Record):
    """`action` is store, summarize or discard."""

    action: str
    score: float
    reasons: list[str]


class Ingested(Verdict):
    memory: Memory | None
    discard_id: str | None


class Slot(Record):
    id: str
    kind: str
    content: str
    priority: int
    expires_at: datetime | None
    added_at: datetime


class AddedSlots(Record):
    slots: list[Slot]
    evicted: list[Slot]
    evicted_count: int


class WorkingMemory(Record):
    slots: list[Slot]
    turns: list[Memory]
    scope: str
    session: str | None
    capacity: int


class Discard(Record):
    id: str
    content: str
    details: Fields
    scope: str
    score: float
    reasons: list[str]
    occurred_at: datetime
    created_at: datetime
    expires_at: datetime


class SourceWeight(Record):
    source: str
    weight: float
    built_in: bool


class LexiconLink(Record):
    """`kind` is learned, pinned, added or blocked."""

    id: str
    scope: str
    term: str
    related: str
    kind: str
    strength: float
    support: int
    last_used_at: datetime | None
    created_at: datetime


class Emotions(Record):
    count: int
    valence: float | None
    arousal: float | None
    emotions: list[Fields]
    days: list[Fields]
