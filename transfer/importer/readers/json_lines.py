"""JSON Lines with one memory a line. A JSON list of such objects reads the same."""

from collections.abc import Iterator

from transfer.importer.readers import columns, json_stream
from transfer.importer.records import Record, Source

NAME = "jsonl"

_LISTS = ("memories", "results")
# The ratings in a ChatGPT export have a `content` too.
_FEEDBACK = {"rating", "conversation_id"}


def recognises(source: Source) -> bool:
    names = {name.removeprefix("memories[].").removeprefix("results[].") for name in json_stream.outline(source)}
    return not names >= _FEEDBACK and any(columns.field_of(name) == "content" for name in names if "." not in name)


def read(source: Source) -> Iterator[Record]:
    return columns.read(source, lambda: json_stream.objects(source, *_LISTS))
