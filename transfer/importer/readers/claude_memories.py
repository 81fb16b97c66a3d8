"""`memories.json` of a Claude export: what Claude has noted about its user and their projects, as Markdown."""

import re
from collections.abc import Iterator
from typing import Any

from core import limits
from core.text import shorten
from transfer.importer.readers import dates, json_stream, values
from transfer.importer.records import Fault, MemoryRecord, Record, Source

_MARKS = {"conversations_memory", "project_memories"}
_HEADING = re.compile(r"^(?:#{1,6} (.+)|\*\*([^*\n]+)\*\*:?|\*([^*\n]+)\*) *$", re.MULTILINE)
_BETWEEN_NOTES = re.compile(r"\n *\n|^[-*] +|^-{3,}$", re.MULTILINE)
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)


def recognises(source: Source) -> bool:
    names = json_stream.outline(source)
    return bool(names & _MARKS) or names >= {"memory_files", "account_uuid"}


def read(source: Source) -> Iterator[Record]:
    for item in json_stream.items(source, noun="account"):
        if isinstance(item, Fault):
            yield item
            continue
        owner, keys = values.text(item.data.get("account_uuid")), values.Keys("claude-memory")
        for part, document, origin, written in _documents(item.data):
            place = f"{item.place}, {part}"
            if not isinstance(document, str | None):
                yield Fault(place=place, why="It is not text.")
                continue
            for heading, note in _notes(_FRONT_MATTER.sub("", values.text(document))):
                fields = {
                    "content": note,
                    "title": shorten(heading or origin.get("path", ""), limits.TITLE_CHARS),
                    "type": "world",
                    "occurred_at": dates.read_or_none(written, source.zone),
                    "source": "claude",
                    "metadata": values.given(origin),
                }
                key = keys.next(*origin.values(), note)
                yield MemoryRecord(place=place, key=key, fields=values.given(fields), owner=owner)


def _documents(account: dict[str, Any]) -> Iterator[tuple[str, Any, dict[str, str], Any]]:
    """Each with its place, its text, what it belongs to, and when it was written."""
    yield "conversations_memory", account.get("conversations_memory"), {}, None
    projects = account.get("project_memories") or {}
    named = projects.items() if isinstance(projects, dict) else [("", projects)]
    for number, (project, document) in enumerate(named, 1):
        yield f"project {number}", document, {"project": project}, None
    for number, file in enumerate(map(values.mapping, values.listed(account.get("memory_files"))), 1):
        yield f"file {number}", file.get("content"), {"path": values.text(file.get("path"))}, file.get("updated_at")


def _notes(document: str) -> Iterator[tuple[str, str]]:
    """Each paragraph or bullet, with its heading. Claude rewrites single ones, so the others are known again."""
    heading, start = "", 0
    for found in [*_HEADING.finditer(document), None]:
        section = document[start : found.start() if found else None]
        yield from ((heading, note.strip()) for note in _BETWEEN_NOTES.split(section) if note.strip())
        if found:
            heading, start = "".join(found.groups("")).strip(" :"), found.end()
