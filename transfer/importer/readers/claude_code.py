"""A Claude Code transcript: JSON Lines, of which only the user's prompts and Claude's answers are read."""

import re
from collections.abc import Iterator
from typing import Any

from transfer.importer.readers import dates, json_stream, values
from transfer.importer.records import Fault, Former, MemoryRecord, Record, Skipped, Source

NAME = "claude-code"

# A file may open with lines of bookkeeping, or hold nothing else.
_MARKS = (
    {"parentuuid", "sessionid"},
    {"issidechain"},
    {"type", "leafuuid"},
    {"messageid", "snapshot"},
    {"type", "operation", "sessionid"},
)
_NOT_SAID = ("isSidechain", "isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage")
# What the program writes into the user's turns.
_INSERTED = re.compile(
    r"^(?:[ \t]*<(system-reminder|(?:local-)?command-[a-z]+|bash-[a-z]+|ide_[a-z_]+|task-notification"
    r"|teammate-message|user-prompt-submit-hook)(?: [^<>\n]*)?>.*?(?:</\1>|\Z))+"
    r"|<system-reminder>(?:(?!<system-reminder>).)*?</system-reminder>|^\[Request interrupted by user[a-z ]*\]",
    re.MULTILINE | re.DOTALL,
)


def recognises(source: Source) -> bool:
    names = json_stream.outline(source)
    return any(names >= marks for marks in _MARKS)


def read(source: Source) -> Iterator[Record]:
    abandoned, keys = _abandoned(source), values.Keys(NAME)
    for item in json_stream.objects(source):
        if isinstance(item, Fault):
            yield item
            continue
        line = item.data
        name, session = values.text(line.get("uuid")), values.text(line.get("sessionId"))
        if name in abandoned or not (text := _text(line)):
            yield Skipped(place=item.place)
            continue
        fields = {
            "content": text,
            "type": "interaction",
            "role": line["type"],
            "speaker": "Claude" if line["type"] == "assistant" else "user",
            "session": session,
            "occurred_at": dates.read_or_none(line.get("timestamp"), source.zone),
            "source": NAME,
            "metadata": values.given({"cwd": line.get("cwd"), "gitBranch": line.get("gitBranch")}),
        }
        yield MemoryRecord(
            place=item.place,
            # A resumed session repeats earlier lines under its own id.
            key=values.key(NAME, name) if name else keys.next(session, text),
            fields=values.given(fields),
            # Earlier releases read the line as a row of JSON Lines.
            formerly=[Former(values.key("row", name.lower()), values.text(line["message"]))] if name else (),
        )


def _abandoned(source: Source) -> set[str]:
    """Prompts that were rewound and replaced, and what followed them. Other forks are tools that ran side by side."""
    parents: dict[str, str] = {}
    prompts: dict[str, str] = {}
    abandoned = set()
    for line in (item.data for item in json_stream.objects(source) if not isinstance(item, Fault)):
        name, parent = values.text(line.get("uuid")), values.text(line.get("parentUuid"))
        if not name or name in parents or "parentUuid" not in line:
            continue
        parents[name] = parent
        if parent and line.get("type") == "user" and _text(line):
            if parent in prompts:
                abandoned.add(prompts[parent])
            prompts[parent] = name
    for name, parent in parents.items():
        if parent in abandoned:
            abandoned.add(name)
    return abandoned


def _text(line: dict[str, Any]) -> str:
    message = values.mapping(line.get("message"))
    is_said = line.get("type") in ("user", "assistant") and not any(map(line.get, _NOT_SAID))
    if not is_said or message.get("model") == "<synthetic>":
        return ""
    content = message.get("content")
    blocks = [{"type": "text", "text": content}] if isinstance(content, str) else values.listed(content)
    texts = [values.text(block.get("text")) for block in map(values.mapping, blocks) if block.get("type") == "text"]
    if line["type"] == "user":
        texts = [_INSERTED.sub("", text).strip() for text in texts]
    return "\n\n".join(filter(None, texts))
