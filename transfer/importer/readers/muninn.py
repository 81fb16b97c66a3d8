"""The export of Muninn, the "remembering" skill."""

import re
from collections.abc import Iterator
from typing import Any

from core import limits
from memories import decisions
from memories.models import Memory
from transfer.importer.readers import dates, json_stream, values
from transfer.importer.records import Fault, MemoryRecord, Record, Skipped, Source

NAME = "muninn"

_KNOWN = {
    *("id", "summary", "type", "refs", "t", "created_at", "updated_at", "tags", "confidence", "priority", "session_id"),
    *("access_count", "last_accessed", "deleted_at", "embedding"),
}
_LABEL = re.compile(r"^(DECISION|CONTEXT|RATIONALE|TRADE-?OFFS):[ \t]*", re.MULTILINE | re.IGNORECASE)


def recognises(source: Source) -> bool:
    names = json_stream.outline(source)
    return "memories[].summary" in names or names >= {"summary", "t"} or names >= {"exported_at", "config", "version"}


def read(source: Source) -> Iterator[Record]:
    keys = values.Keys(NAME)
    for item in json_stream.items(source, "memories", noun="memory"):
        if isinstance(item, Fault):
            yield item
        elif item.data.get("deleted_at"):
            yield Skipped(place=item.place)
        elif not values.text(item.data.get("summary")):
            yield Fault(place=item.place, why="It has no summary.")
        else:
            yield from _records(item, source, keys)


def _records(item: json_stream.Item, source: Source, keys: values.Keys) -> Iterator[Record]:
    data = item.data
    summary, kind, refs = values.text(data["summary"]), values.text(data.get("type")), values.listed(data.get("refs"))
    written = data.get("t") or data.get("created_at")
    at = dates.read_or_none(written, source.zone)
    if written and not at:
        yield Fault(place=item.place, why=dates.LEFT_OUT)
    is_known = kind.lower() in Memory.Type.values
    other_refs = [ref for ref in refs if isinstance(ref, dict | list) and not _alternatives([ref])]
    unknown = {name: value for name, value in data.items() if name not in _KNOWN}
    fields = {
        "content": summary,
        "type": kind.lower() if is_known else "experience",
        "tags": values.names(data.get("tags")),
        "confidence": values.clamped(data.get("confidence"), 0, 1),
        "priority": values.whole(data.get("priority"), -1, 2),
        "session": values.text(data.get("session_id")),
        "occurred_at": at,
        "source": NAME,
        "metadata": values.given(unknown | {"type": None if is_known else kind, "refs": other_refs}),
    }
    alternatives = _alternatives(refs)
    if fields["type"] == "decision" and (trace := _trace(summary, alternatives)):
        fields["content"] = trace
    elif alternatives:
        fields["content"] = summary + "\n" + decisions.write(decisions.Decision("", "", "", alternatives=alternatives))
    memory_id = values.text(data.get("id"))
    yield MemoryRecord(
        place=item.place,
        key=values.key(NAME, memory_id) if memory_id else keys.next(summary, at),
        fields=values.given(fields),
        cites=[values.key(NAME, values.text(ref)) for ref in refs if isinstance(ref, str | int)],
        recall_count=values.whole(data.get("access_count")) or 0,
        last_recalled_at=dates.read_or_none(data.get("last_accessed"), source.zone),
    )


def _alternatives(refs: list[Any]) -> list[decisions.Alternative]:
    lists = (ref.get("items") for ref in refs if isinstance(ref, dict) and ref.get("_type") == "alternatives")
    entries = (each if isinstance(each, dict) else {"option": each} for items in lists for each in values.listed(items))
    found = (decisions.Alternative(values.text(e.get("option")), values.text(e.get("rejected"))) for e in entries)
    return [each for each in found if each.option]


def _trace(summary: str, alternatives: list[decisions.Alternative]) -> str | None:
    """The decision in the standard form, where that loses nothing."""
    before, *split = _LABEL.split(summary)
    parts = {name.lower().replace("-", ""): text.strip() for name, text in zip(split[::2], split[1::2], strict=True)}
    if before or 2 * len(parts) != len(split) or not parts.get("decision"):
        parts = {"decision": summary}
    if not alternatives and not (parts.get("context") and parts.get("rationale")):
        return None
    # The form needs both, and only the form makes the alternatives readable as data.
    context, rationale = (parts.get(name) or "Not recorded." for name in ("context", "rationale"))
    decision = decisions.Decision(parts["decision"], context, rationale, parts.get("tradeoffs", ""), alternatives)
    written = decisions.write(decision)
    return written if len(written) <= limits.CONTENT_CHARS else None
