"""The knowledge graph of the MCP reference memory server: its own file, or a `read_graph` dump."""

from collections.abc import Iterator

from core.text import fold
from facts.statements import Statement
from transfer.importer.readers import json_stream, values
from transfer.importer.records import FactRecord, Fault, MemoryRecord, Record, Skipped, Source

NAME = "mcp"

_MARKS = {"entitytype", "relationtype", "entities[].observations", "entities[].entitytype", "relations[].relationtype"}


def recognises(source: Source) -> bool:
    names = json_stream.outline(source)
    return bool(names & _MARKS) or names >= {"name", "observations"} or names == {"entities", "relations"}


def read(source: Source) -> Iterator[Record]:
    seen: set[str] = set()
    for item in json_stream.objects(source, "entities", "relations"):
        for record in [item] if isinstance(item, Fault) else _records(item):
            if isinstance(record, FactRecord):
                said = record.statement
                key = values.key(NAME, fold(said.entity), fold(said.key), fold(said.value), said.is_relation)
            elif isinstance(record, MemoryRecord):
                key = record.key
            else:
                yield record
                continue
            yield Skipped(place=record.place) if key in seen else record
            seen.add(key)


def _records(item: json_stream.Item) -> Iterator[Record]:
    data, place = {name.lower(): value for name, value in item.data.items()}, item.place
    subject, predicate, target, name = (values.text(data.get(each)) for each in ("from", "relationtype", "to", "name"))
    if subject and predicate and target:
        yield FactRecord(place=place, statement=Statement(subject, predicate, target, is_relation=True))
        return
    if not name:
        yield Fault(place=place, why="It is neither an entity with a name nor a relation with both ends and a type.")
        return
    if kind := values.text(data.get("entitytype")):
        yield FactRecord(place=place, statement=Statement(name, "type", kind))
    observations = data.get("observations")
    if observations is None and any(isinstance(value, list) and value for value in data.values()):
        yield Fault(place=place, why="It has a list, but none named observations, so that list is left out.")
    for observation in filter(
        None, map(values.text, observations if isinstance(observations, list) else [observations])
    ):
        # "Written in Go" could not be found by the name of what it is about.
        fields = {"content": f"{name}: {observation}", "type": "world", "source": NAME, "metadata": {"entity": name}}
        yield MemoryRecord(place=place, key=values.key(NAME, name, observation), fields=fields)
