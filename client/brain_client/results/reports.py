"""Answers that span the memory systems: context, search, upkeep, health and jobs."""

from datetime import date, datetime
from typing import Any

from brain_client.results.facts import Fact, Relation
from brain_client.results.memories import RecalledMemory
from brain_client.results.procedures import KnownFailure, Procedure
from brain_client.results.record import Fields, Record


class ContextSource(Record):
    ref: str
    id: str
    kind: str
    scope: str


class Context(Record):
    """`text` is ready for a prompt."""

    text: str
    tokens: int
    sources: list[ContextSource]
    truncated: bool
    degraded: list[str]


class ProfileEntry(Record):
    id: str
    kind: str
    text: str
    as_of: datetime
    sources: list[str]
    scope: str
    pinned: bool
    corrected: bool
    removed: bool


class UserProfile(Record):
    """`speaker` is None where several people could be meant, or none."""

    speaker: str | None
    entries: list[ProfileEntry]


class SearchResults(Record):
    memories: list[RecalledMemory]
    facts: list[Fact]
    relations: list[Relation]
    procedures: list[Procedure]
    known_failures: list[KnownFailure]
    degraded: list[str]


class Reflection(Record):
    id: str
    scope: str
    kind: str
    text: str
    date: date | None
    sources: list[Fields]
    state: str
    created_at: datetime
    settled_at: datetime | None


class UpkeepEntry(Record):
    id: str
    preview: str
    importance: int | None
    last_recalled_at: datetime | None


class UpkeepCopy(UpkeepEntry):
    kept: UpkeepEntry


class UpkeepSpared(UpkeepEntry):
    """`reason` is important, recently_used, fact_source or replaces_old_value."""

    reason: str


class UpkeepFact(Record):
    """A value that is withdrawn. Unless it is `current`, it only leaves the history."""

    entity: str
    key: str
    value: str
    current: bool


class UpkeepCluster(Record):
    content: str
    summary: str | None
    members: list[UpkeepEntry]


class UpkeepReport(Record):
    """`run` is what to undo, and None where nothing was changed."""

    dry_run: bool
    count: int
    scope: str
    run: str | None
    pruned: list[UpkeepEntry]
    stale: list[UpkeepEntry]
    duplicates: list[UpkeepCopy]
    clusters: list[UpkeepCluster]
    spared: list[UpkeepSpared]
    facts: list[UpkeepFact]
    parts: int
    degraded: list[str]


class UpkeepUndone(Record):
    restored: int
    summaries_forgotten: int
    skipped: int


class Retention(Record):
    """`days` is the scope's own period, and `effective_days` that or else the inherited one."""

    scope: str
    days: int | None
    effective_days: int | None


class RetentionChange(Retention):
    dry_run: bool
    memories_due: int
    scope_created: bool


class ErasurePreview(Record):
    dry_run: bool
    scope: str
    memories: int
    counts: dict[str, int]
    with_earlier_versions_elsewhere: int
    copies_kept: int
    sub_scopes: list[Fields]
    sub_scopes_kept: int


class SubjectErasurePreview(Record):
    dry_run: bool
    name: str
    aliases: list[str]
    memories: int
    counts: dict[str, int]
    scopes: list[Fields]
    examples: list[Fields]
    name_parts: list[Fields]
    withheld_counts: dict[str, int]
    withheld: list[Fields]
    names_kept: list[str]
    whole_team: bool


class SecretsCut(Record):
    dry_run: bool
    kinds: list[str]
    counts: dict[str, int]
    left: int


class Histogram(Record):
    total: int
    by_type: dict[str, int]
    by_priority: dict[str, int]
    by_age: dict[str, int]
    by_state: dict[str, int]


class HealthMetric(Record):
    """`score` is 1 to 10, or None with too little data."""

    score: float | None
    detail: str
    advice: str
    figures: Fields
    records: list[Fields]


class Health(Record):
    metrics: dict[str, HealthMetric]
    overall: float | None


class Caller(Record):
    team: str
    time_zone: str
    kind: str
    name: str
    role: str
    scope: str
    read_only: bool
    pinned_scopes: list[str]


class Job(Record):
    """Long work. `state` is queued, running, done or failed, and `progress` runs from 0 to 1."""

    id: str
    kind: str
    state: str
    progress: float
    result: Any
    error: str | None
    created_at: datetime
    updated_at: datetime


class UpkeepRun(Record):
    id: str
    operation: str
    scope: str
    author: str
    count: int
    created_at: datetime
    undone_at: datetime | None


class Agent(Record):
    name: str
    description: str | None
    scope: str
    active: bool
    last_seen_at: datetime | None
    created_at: datetime


class Scope(Record):
    name: str
    kind: str
    description: str | None
    owner: str | None
    access: str
    last_write_at: datetime | None
    created_at: datetime


class Config(Record):
    llm_configured: bool
    llm_url: str | None
    llm_key_set: bool
    llm_model: str | None
    llm_daily_tokens: int | None
    llm_extraction: bool
    llm_instructions: str | None
    llm_last_success_at: datetime | None


class LlmTrial(Record):
    ok: bool
    message: str
    reason: str | None


class Webhook(Record):
    """`secret` is given only by `create` and `rotate`."""

    id: str
    owner: str
    url: str
    events: list[str]
    active: bool
    off_reason: str | None
    failing_since: datetime | None
    created_at: datetime
    secret: str | None


class DeliveryAttempt(Record):
    at: datetime
    status: int | None
    duration_ms: int
    error: str | None


class Delivery(Record):
    """`state` is pending, delivered, failed or withheld."""

    id: str
    type: str
    data: dict[str, str]
    state: str
    attempts: list[DeliveryAttempt]
    next_attempt_at: datetime | None
    created_at: datetime


class Queued(Record):
    scope: str
    queued: int
