"""Slots as Markdown that people can edit: a heading for each kind, and a list item for each slot. Pure.

What Markdown or an editor would lose, such as a space at the end of a line, is written as a character reference.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, tzinfo

from core import limits
from core.errors import Invalid
from core.text import clean, shorten
from core.times import format_moment, parse_moment
from memories.working_memory.buffer import Contents
from memories.working_memory.slots import SlotDraft

HEADINGS = {"goal": "Goals", "context": "Context", "task": "Tasks", "note": "Notes"}
# Turns are memories already, so a dump shows them and a load passes over them.
TURNS_HEADING = "Latest turns (not loaded)"
TURN_CHARS = 500

_KIND_NAMED = re.compile(rf"\b({'|'.join(HEADINGS)})s?\b")
_HEADING = re.compile(r" {0,3}#{1,6}(?:\s+(.*))?")
_UNDERLINE = re.compile(r"={3,}|-{3,}")
_RULE = re.compile(r"(?:[-*_] *){3,}")
_MARKER = re.compile(r"(?:[-*+•]|\d{1,9}[.)])(?:\s+|$)")
_FENCE = re.compile(r"```(?!.*`)|~~~")
_SETTINGS = re.compile(r"<!--\s*((?:priority|expires)\b[^<>]*)-->\Z", re.I)
_FRAGILE = re.compile(r"\A[\s*_-]|\s\Z|[^\S\n](?=\n)|[^\S \n]|\ufeff|&(?=#)|<(?=!--)")
_REFERENCE = re.compile(r"&#(\d{1,5});")


@dataclass
class _Block:
    kind: str
    line_number: int
    lines: list[str]
    # How far the item's marker is indented. None for a paragraph.
    indent: int | None


def of_buffer(held: Contents) -> str:
    slots = sorted(held.slots, key=lambda slot: (slot.added_at, slot.pk))
    items = [SlotDraft(slot.kind, slot.content, slot.priority, slot.expires_at) for slot in slots]
    return dump(items, [f"{turn.speaker or turn.role or turn.author.name}: {turn.content}" for turn in held.turns])


def dump(items: Sequence[SlotDraft], turns: Sequence[str] = ()) -> str:
    parts = ["# Working memory"]
    for kind, heading in HEADINGS.items():
        if entries := [_entry(item) for item in items if item.kind == kind]:
            parts += [f"## {heading}", "\n".join(entries)]
    if turns:
        parts += [f"## {TURNS_HEADING}", "\n".join(f"- {_escape(shorten(turn, TURN_CHARS))}" for turn in turns)]
    return "\n\n".join(parts) + "\n"


def load(markdown: str, zone: tzinfo = UTC) -> list[SlotDraft]:
    """Each list item or paragraph is a slot, of the kind that its heading names, or else a note."""
    lines = re.split(r"\r\n|\r|\n", markdown.removeprefix("\ufeff").removesuffix("\x1a"))
    items = (_item(block, zone) for block in _blocks([line.rstrip() for line in lines]) if block.kind)
    return [item for item in items if item.content.strip()]


def _entry(item: SlotDraft) -> str:
    settings = [] if item.priority is None else [f"priority: {item.priority}"]
    if item.expires_at:
        settings.append(f"expires: {format_moment(item.expires_at)}")
    text = re.sub(r"\n(?=.)", "\n  ", _escape(item.content))
    return f"- {text} <!-- {'; '.join(settings)} -->" if settings else f"- {text}"


def _escape(text: str) -> str:
    return _FRAGILE.sub(lambda found: f"&#{ord(found[0])};", text)


def _blocks(lines: list[str]) -> list[_Block]:
    blocks: list[_Block] = []
    block: _Block | None = None
    kind, fenced = "note", False
    for number, line in enumerate(lines, 1):
        text = line.lstrip()
        indent = len(line[: len(line) - len(text)].expandtabs(4))
        if block and block.indent is not None and (not text or indent > block.indent):
            block.lines.append(" " * (indent - block.indent - 2) + text if text else "")
        elif block and fenced:
            block.lines.append(line)
            fenced = not _FENCE.match(text)
        elif block and block.indent is None and len(block.lines) == 1 and _UNDERLINE.fullmatch(text):
            kind, block = _kind_under(blocks.pop().lines[0]), None
        elif heading := _HEADING.fullmatch(line):
            kind, block = _kind_under(heading[1] or ""), None
        elif not text or _RULE.fullmatch(text):
            block = None
        elif marker := _MARKER.match(text):
            blocks.append(block := _Block(kind, number, [text[marker.end() :]], indent))
        else:
            if not block or block.indent is not None:
                blocks.append(block := _Block(kind, number, [], None))
            block.lines.append(text)
            fenced = bool(_FENCE.match(text))
    return blocks


def _kind_under(heading: str) -> str:
    if heading == TURNS_HEADING:
        return ""
    return named[1] if (named := _KIND_NAMED.search(heading.lower())) else "note"


def _item(block: _Block, zone: tzinfo) -> SlotDraft:
    text, priority, expires_at = "\n".join(block.lines).strip(), None, None
    try:
        if found := _SETTINGS.search(text):
            text = text[: found.start()].rstrip()
            for name, value in _settings(found[1]):
                if name == "expires":
                    expires_at = parse_moment(value, zone)
                elif name == "priority" and value in ("-1", "0", "1", "2"):
                    priority = int(value)
                else:
                    raise ValueError("Use a priority from -1 to 2, as in <!-- priority: 1; expires: 2026-03-15 -->.")
        content = clean(_REFERENCE.sub(lambda reference: chr(int(reference[1])), text))
        if len(content) > limits.SLOT_CHARS:
            raise ValueError(f"A slot holds at most {limits.SLOT_CHARS} characters. Split it, or store it as a memory.")
    except ValueError as error:
        raise Invalid.field("markdown", f"Line {block.line_number}: {error}") from None
    return SlotDraft(block.kind, content, priority, expires_at)


def _settings(comment: str) -> Iterator[tuple[str, str]]:
    for setting in filter(str.strip, comment.split(";")):
        name, _, value = setting.partition(":")
        yield name.strip().lower(), value.strip()
