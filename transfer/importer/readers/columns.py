"""Column mapping: rows of CSV and JSON Lines as memories."""

import re
from collections.abc import Callable, Iterator, Mapping
from datetime import datetime
from functools import lru_cache
from typing import Any
from uuid import UUID

from core.text import fold
from memories.models import Memory
from transfer.importer.readers import dates, values
from transfer.importer.readers.json_stream import Item
from transfer.importer.records import Fault, MemoryRecord, Record, Skipped, Source

# Where a file has several names for one field, the earliest wins and the others are kept as metadata.
_NAMES = {
    "content": "content text memory note notes body message entry summary description comment comments details",
    "title": "title subject heading headline",
    "type": "type memorytype kind",
    "tags": "tags tag labels label keywords categories category",
    "date": "occurredat timestamp datetime date day when createdat created createdon createdtime datecreated ts",
    "time": "time timeofday",
    "speaker": "speaker sender author who",
    "session": "session sessionid conversation conversationid thread threadid",
    "emotion": "emotion mood feeling",
    "external_id": "externalid",
    "id": "id uuid memoryid",
    "refs": "refs references",
    "metadata": "metadata meta",
    "recall_count": "recallcount accesscount",
} | {name: name for name in ("source", "role", "priority", "importance", "confidence", "valence", "arousal")}
_FIELDS = {name: (field, rank) for field, names in _NAMES.items() for rank, name in enumerate(names.split())}
_TEXTS = ("content", "title", "speaker", "session", "emotion", "source", "external_id")
_NUMBERS = ("priority", "importance", "confidence", "valence", "arousal")
_CHOICES = {
    "type": {name: name for name in Memory.Type.values},
    "role": {name: name for name in Memory.Role.values} | {"human": "user", "ai": "assistant", "bot": "assistant"},
}
_NOTHING = {"", "null", "n/a", "#n/a", "na", "nan", "none", "-", "\\n"}
_UUID = re.compile(r"[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12}", re.IGNORECASE)
_TOTALS = ("total", "totals", "sum", "grand total")
# What Brainkeep's own CSV export adds to a memory's fields.
_READ_ONLY = {"scope", "author", "state", "revision", "last_recalled_at", "created_at", "updated_at"}

Rows = Callable[[], Iterator[Item | Fault]]


def field_of(name: str) -> str | None:
    return known[0] if (known := _known(name)) else None


def read(source: Source, rows: Rows) -> Iterator[Record]:
    """It goes through the rows more than once: a date's meaning, and a link's end, can lie further down."""
    cited: set[str] = set()

    def survey() -> Iterator[tuple[str, Any]]:
        for row in rows():
            if isinstance(row, Item):
                known, _ = _sorted(row.data)
                cited.update(values.names(known.get("refs")))
                yield row.place, known.get("date", known.get("time"))

    day_first = dates.is_day_first(survey(), source)
    keys_by_id: dict[str, str] = {}
    if cited:
        for ids, record in _RowReader(source, day_first, {}).over(rows):
            if isinstance(record, MemoryRecord):
                keys_by_id.update(dict.fromkeys(cited.intersection(ids), record.key))
    for _, record in _RowReader(source, day_first, keys_by_id).over(rows):
        yield record


class _RowReader:
    def __init__(self, source: Source, day_first: bool | None, keys_by_id: Mapping[str, str]) -> None:
        self.zone, self.day_first, self.keys_by_id = source.zone, day_first, keys_by_id
        self.keys = values.Keys("row")
        self.warned: set[str] = set()

    def over(self, rows: Rows) -> Iterator[tuple[list[str], Record]]:
        for row in rows():
            if isinstance(row, Fault):
                yield [], row
                continue
            own = {name: values.text(row.data[name]) for name in _READ_ONLY} if row.data.keys() >= _READ_ONLY else {}
            if own.get("state") in (Memory.State.FORGOTTEN, Memory.State.SUPERSEDED):
                yield [], Skipped(place=row.place)
                continue
            known, others = _sorted({name: value for name, value in row.data.items() if name not in own})
            ids = [values.text(known.get(name)) for name in ("id", "external_id")]
            yield from ((ids, record) for record in self._records(row.place, known, others, own))

    def _records(
        self, place: str, known: dict[str, Any], others: dict[str, Any], own: dict[str, str]
    ) -> Iterator[Record]:
        if "content" not in known:
            yield Fault(place=place, why="It has no content.")
            return
        if values.text(known["content"]).lower().rstrip(":") in _TOTALS and "date" not in known:
            yield Fault(place=place, why="It looks like a row of totals, so it is left out.")
            return
        try:
            at = self._time(known, others)
        except ValueError:
            yield Fault(place=place, why=dates.UNREADABLE)
            return
        fields: dict[str, Any] = {name: values.text(known.get(name)) for name in _TEXTS}
        for name in (*_NUMBERS, *_CHOICES, "metadata"):
            fields[name] = _understood(name, known[name]) if name in known else None
            if name in known and fields[name] is None:
                others[name] = known[name]
                if name not in self.warned:
                    self.warned.add(name)
                    yield Fault(place=place, why=f"Its {name} is not understood. Such values are kept as metadata.")
        row_id = values.text(known.get("id"))
        if not (row_id.isdecimal() or _UUID.fullmatch(row_id)):
            others.setdefault("id", row_id)
        if values.whole(known.get("recall_count")) is None:
            others.setdefault("recall_count", known.get("recall_count"))
        fields["metadata"] = values.given(others) | (fields["metadata"] or {})
        fields |= {"type": fields["type"] or "experience", "tags": values.names(known.get("tags")), "occurred_at": at}
        refs = values.names(known.get("refs"))
        yield MemoryRecord(
            place=place,
            key=self._key(row_id, fields),
            fields=values.given(fields),
            cites=[self.keys_by_id.get(ref) or values.key("row", ref.lower()) for ref in refs],
            recall_count=values.whole(known.get("recall_count")) or 0,
            last_recalled_at=dates.read_or_none(own.get("last_recalled_at"), self.zone),
            owner=own.get("scope", ""),
            exported_id=str(UUID(row_id)) if own and _UUID.fullmatch(row_id) else "",
            exported_scope=own.get("scope", ""),
        )

    def _time(self, known: dict[str, Any], others: dict[str, Any]) -> datetime | None:
        day, clock = known.get("date"), known.get("time")
        if clock is not None and not dates.is_time_of_day(clock):
            if day is None:
                day = clock
            elif whole := dates.read_or_none(clock, self.zone):
                return whole
            else:
                others["time"] = clock
            clock = None
        if day is None:
            others["time"] = clock
        return dates.read(day, self.zone, clock=clock, day_first=self.day_first)

    def _key(self, row_id: str, fields: Mapping[str, Any]) -> str:
        if _UUID.fullmatch(row_id):
            return values.key("row", row_id.lower())
        if fields["external_id"]:
            return values.key("row", "external", fields["external_id"])
        # Any other file may have a row 1 too, so such an id tells nothing by itself.
        return self.keys.next(row_id, *(fields[name] for name in ("content", "occurred_at", "speaker", "session")))


def _understood(name: str, value: Any) -> Any:
    if name == "metadata":
        return values.mapping(value) or ({} if values.text(value) == "{}" else None)
    if name in _CHOICES:
        return _CHOICES[name].get(values.text(value).lower())
    found = values.number(value)
    return int(found) if found is not None and found.is_integer() else found


@lru_cache(maxsize=1024)
def _known(name: str) -> tuple[str, int] | None:
    return _FIELDS.get(re.sub(r"\(.*\)|[\W_]", "", fold(name))) if len(name) <= 60 else None


def _sorted(row: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """A row's values by field, and the rest by their own names."""
    known: dict[str, Any] = {}
    others: dict[str, Any] = {}
    for name in sorted(row, key=lambda name: _known(name) or ("", 0)):
        field, written = field_of(name), values.text(row[name])
        if not written or (field and field not in _TEXTS and written.lower() in _NOTHING):
            continue
        if field and field not in known:
            known[field] = row[name]
        else:
            others[name] = row[name]
    return known, others
