"""What a reader takes and yields. A reader is a module with NAME, `recognises(source)` and `read(source)`.

Readers know nothing of the database. They stream, yield the same records in the same order for the same file, and
report what they cannot read as a Fault instead of raising. Only a file that cannot be read at all raises `Invalid`.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import IO, Any, Protocol
from zoneinfo import ZoneInfo

from facts.statements import Statement


@dataclass(frozen=True)
class Source:
    """One file: the upload itself, or a member of an uploaded ZIP."""

    # With its folders, as in `logs/2026-03-15.md`.
    name: str
    size: int
    # A new seekable stream each time.
    open: Callable[[], IO[bytes]]
    # For times that name none.
    zone: ZoneInfo
    # Another file of the same ZIP by its name, such as a database's `-wal`.
    sibling: Callable[[str], "Source | None"] = lambda name: None
    # What the user chose, such as `date_order`.
    options: Mapping[str, str] = field(default_factory=dict)
    # The first line of a Logseq block anywhere in the same ZIP, by its id.
    block: Callable[[str], str | None] | None = None


@dataclass(frozen=True, kw_only=True)
class Record:
    # Where in the file, in words for the report: "line 12", "episodes row 7".
    place: str


@dataclass(frozen=True, kw_only=True)
class Owned(Record):
    # Whose it is in the other tool, where that matters: a mem0 `user_id`, an agent's name. Each owner gets a sub-scope.
    owner: str = ""
    # The other tool showed it to everybody.
    is_shared: bool = False


@dataclass(frozen=True)
class Former:
    """What an earlier release made of a record. That memory is updated, unless it was edited, and never doubled."""

    # Its external id. It is the record's own key where only the fields have changed.
    key: str
    # Only where it was another than now.
    content: str | None = None


@dataclass(frozen=True, kw_only=True)
class MemoryRecord(Owned):
    # The same for the same memory in every run and in a later, longer export, and unlike that of any other.
    key: str
    # Those of POST /memories except `scope` and `refs`, as JSON or datetimes. The importer checks them.
    fields: Mapping[str, Any]
    # Keys of the records that it cites. They may come later in the file, or never.
    cites: Sequence[str] = ()
    formerly: Sequence[Former] = ()
    recall_count: int = 0
    last_recalled_at: datetime | None = None
    # Only in Brainkeep's own CSV: the memory's id, and the name of its scope.
    exported_id: str = ""
    exported_scope: str = ""


@dataclass(frozen=True, kw_only=True)
class FactRecord(Owned):
    statement: Statement
    # The key of the memory that it was drawn from.
    source_key: str = ""


@dataclass(frozen=True)
class PastRun:
    outcome: str
    at: datetime | None
    version: int | None = None
    step: int | None = None
    error: str = ""
    fix: str = ""


@dataclass(frozen=True, kw_only=True)
class ProcedureRecord(Owned):
    slug: str
    title: str
    steps: Sequence[str]
    description: str = ""
    tags: Sequence[str] = ()
    # Its number in the other tool. The steps of earlier versions are not known.
    version: int = 1
    created_at: datetime | None = None
    runs: Sequence[PastRun] = ()
    # What an earlier release called it, where that may differ.
    former_slug: str = ""


@dataclass(frozen=True, kw_only=True)
class SlotRecord(Owned):
    kind: str
    content: str
    priority: int | None = None
    expires_at: datetime | None = None


@dataclass(frozen=True, kw_only=True)
class Skipped(Record):
    """Left out on purpose, such as a system message. It is only counted."""


@dataclass(frozen=True, kw_only=True)
class Fault(Record):
    """Something that could not be read, or a warning. The report lists it, so `why` quotes no content."""

    why: str


@dataclass(frozen=True, kw_only=True)
class Remark(Record):
    """Advice on the file as a whole, for the report's notes. It quotes no content."""

    text: str
    # Whether the note must say which file it is about.
    names_file: bool = False


class Reader(Protocol):
    NAME: str

    def recognises(self, source: Source) -> bool:
        """By its name and first bytes."""

    def read(self, source: Source) -> Iterator[Record]: ...
