"""Files made in memory, read by whichever reader recognises them."""

import io
import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from transfer.importer import readers
from transfer.importer.readers import READERS
from transfer.importer.records import Fault, MemoryRecord, Source


def source(data, name="upload", zone="UTC", beside=None, **options):
    if not isinstance(data, str | bytes):
        data = json.dumps(data)
    raw = data.encode() if isinstance(data, str) else data

    def sibling(wanted):
        return source(beside[wanted], wanted) if wanted in (beside or {}) else None

    return Source(name, len(raw), lambda: io.BytesIO(raw), ZoneInfo(zone), sibling, options)


def detected(data, name="upload"):
    return next((reader.NAME for reader in READERS if reader.recognises(source(data, name))), None)


def read(data, name="upload", format=None, **how):
    chosen = format or detected(data, name)
    [reader] = [reader for reader in READERS if chosen == reader.NAME]
    return list(readers.read(reader, source(data, name, **how)))


def only(kind, records):
    return [record for record in records if isinstance(record, kind)]


def field(name, records):
    return [record.fields.get(name) for record in only(MemoryRecord, records)]


def essence(records):
    return [(record.key, record.fields) for record in only(MemoryRecord, records)]


def faults(records):
    return {fault.place: fault.why for fault in only(Fault, records)}


def utc(*parts):
    return datetime(*parts, tzinfo=UTC)


def chatgpt_chat(chat_id, *turns, **fields):
    """Turns are (role, text, time), each the child of the one before."""
    mapping = {"0": {"parent": None, "message": None}}
    for number, (role, text, at) in enumerate(turns, 1):
        message = {"author": {"role": role}, "create_time": at, "content": {"parts": [text]}}
        mapping[str(number)] = {"parent": str(number - 1), "message": message}
    return {"id": chat_id, "title": "Garden", "current_node": str(len(turns)), "mapping": mapping} | fields
