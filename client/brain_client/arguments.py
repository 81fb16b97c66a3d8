"""The keyword arguments that operations share, under the API's own names. Leaving one out leaves it to the server."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, TypeAlias, TypedDict
from uuid import UUID

from brain_client.results import Record

Time: TypeAlias = date | str
# An id, or a result that has one.
Id: TypeAlias = str | UUID | Record


class Write(TypedDict, total=False):
    idempotency_key: str | None


class Scope(TypedDict, total=False):
    scope: str | None


class ScopedWrite(Write, Scope, total=False):
    pass


class Scopes(TypedDict, total=False):
    scope: str | Sequence[str] | None
    scopes: Sequence[str] | None


class Paged(Scopes, total=False):
    limit: int | None


class MemoryFields(ScopedWrite, total=False):
    title: str | None
    tags: Sequence[str]
    priority: int
    confidence: float
    importance: int
    emotion: str | None
    valence: float | None
    arousal: float | None
    source: str | None
    speaker: str | None
    role: str | None
    session: str | None
    occurred_at: Time
    refs: Sequence[str]
    metadata: Mapping[str, Any]
    external_id: str | None


class TypedMemoryFields(MemoryFields, total=False):
    type: str


class MemoryChanges(TypedMemoryFields, total=False):
    content: str
    revision: int | None


class _Filters(Scopes, total=False):
    tag_mode: str
    session: str | None
    speaker: str | None
    until: Time | None


class RecallSinceOptions(_Filters, total=False):
    n: int
    tags: Sequence[str]
    types: Sequence[str]
    metadata: Mapping[str, Any]
    min_confidence: float
    strict: bool
    archive: str
    mode: str
    reinforce: bool
    explain: bool
    rerank: bool
    reveal: bool | None
    now: Time


class RecallOptions(RecallSinceOptions, total=False):
    since: Time | None


class ListOptions(_Filters, Paged, total=False):
    type: str | Sequence[str]
    tag: str | Sequence[str]
    state: str | Sequence[str]
    external_id: str
    date: Time
    since: Time | None
    min_importance: int
    reveal: bool
    emotion: str


class StatementFields(ScopedWrite, total=False):
    category: str | None
    confidence: float
    permanent: bool
    valid_from: Time | None
    valid_to: Time | None


class TimeFilters(Scopes, total=False):
    as_of: Time | None
    known_at: Time | None


class StatementFilters(TimeFilters, Paged, total=False):
    category: str
    history: bool


class ProcedureFields(ScopedWrite, total=False):
    description: str
    tags: Sequence[str]
    policy: str
    reason: str


class ProcedureChanges(ProcedureFields, total=False):
    title: str
    steps: Sequence[str]
    step_details: Sequence[Mapping[str, Any] | Record]
    version: int


class Session(Scope, total=False):
    session: str | None


class SessionWrite(Session, Write, total=False):
    pass


class ConfigChanges(Write, total=False):
    llm_url: str
    llm_key: str
    llm_model: str
    llm_daily_tokens: int
    llm_extraction: bool
    llm_instructions: str
