"""What mem0's `get_all` returns."""

import re
from collections.abc import Iterator

from transfer.importer.readers import dates, json_stream, values
from transfer.importer.records import Fault, MemoryRecord, Record, Source

NAME = "mem0"

_DEFAULT_PAGE = 20
_MARKS = {"user_id", "agent_id", "run_id", "hash"}
_TAKEN = {"id", "memory", "hash", "metadata", "created_at", "categories", "run_id"}
_PLAIN = {"id", "memory", "metadata", "created_at", "updated_at", "categories"}


def recognises(source: Source) -> bool:
    names = {re.sub(r"^(results|memories)(\[\]\.?|$)", "", name) for name in json_stream.outline(source)}
    names = {name for name in names if name and "." not in name} - {"relations", "count", "next", "previous"}
    # Somebody's own rows may have a `memory` too, beside columns that only the general reader keeps.
    return "memory" in names and (bool(names & _MARKS) or ("id" in names and names <= _PLAIN))


def read(source: Source) -> Iterator[Record]:
    keys, count = values.Keys(NAME), 0
    for item in json_stream.objects(source, "results", "memories"):
        count += 1
        yield from [item] if isinstance(item, Fault) else _records(item, source, keys)
    if count == _DEFAULT_PAGE:
        yield Fault(
            place="the whole file",
            why=f"It has exactly {_DEFAULT_PAGE} memories, which is all that mem0's get_all returns unless told "
            "otherwise. If there are more, export with a higher limit and import again.",
        )


def _records(item: json_stream.Item, source: Source, keys: values.Keys) -> Iterator[Record]:
    data = {name.lower(): value for name, value in item.data.items()}
    if not (content := values.text(data.get("memory"))):
        yield Fault(place=item.place, why="It has no memory text.")
        return
    written = data.get("created_at") or data.get("updated_at")
    at = dates.read_or_none(written, source.zone)
    if written and not at:
        yield Fault(place=item.place, why=dates.LEFT_OUT)
    owner, memory_id = values.text(data.get("user_id")), values.text(data.get("id"))
    kept = values.given({name: value for name, value in data.items() if name not in _TAKEN})
    fields = {
        "content": content,
        "type": "world",
        "tags": values.names(data.get("categories")),
        "session": values.text(data.get("run_id")),
        "occurred_at": at,
        "source": NAME,
        "metadata": kept | values.mapping(data.get("metadata")),
    }
    key = values.key(NAME, owner, memory_id) if memory_id else keys.next(owner, content, at)
    yield MemoryRecord(place=item.place, key=key, fields=values.given(fields), owner=owner)
