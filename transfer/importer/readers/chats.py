"""Shared by the chat readers: a conversation's turns become memories of one session."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime

from core import limits
from core.text import shorten
from transfer.importer.readers import values
from transfer.importer.records import Former, MemoryRecord, Record, Skipped


@dataclass(frozen=True)
class Turn:
    id: str
    role: str
    # Empty where the message is left out.
    text: str
    at: datetime | None
    # Its text in the file, markers and all, on any branch. Keys go by this, so they stay when a reader improves.
    written: str


@dataclass(frozen=True)
class Conversation:
    place: str
    id: str
    title: str
    at: datetime | None
    turns: Sequence[Turn]


def records(product: str, conversation: Conversation) -> Iterator[Record]:
    name, turns = product.lower(), conversation.turns
    # Without an id it is known by how it starts, which a later, longer export does not change.
    opening = next(((turn.id, turn.at, turn.written) for turn in turns if turn.written), ())
    session = f"{name}:{conversation.id}" if conversation.id else values.key(name, conversation.at, *opening)
    at = conversation.at or next((turn.at for turn in turns if turn.at), None)
    keys, is_first = values.Keys(name), True
    for number, turn in enumerate(turns, 1):
        place = f"{conversation.place}, message {number}"
        if not turn.text:
            yield Skipped(place=place)
            continue
        # A session is ordered by time, so an answer must not be dated before its question.
        if turn.at:
            at = max(at, turn.at) if at and not is_first else turn.at
        is_first = False
        fields = {
            "content": turn.text,
            "type": "interaction",
            "role": turn.role,
            "speaker": product if turn.role == "assistant" else "user",
            "session": session[: limits.NAME_CHARS],
            "occurred_at": at,
            "source": name,
            "metadata": values.given({"conversation": shorten(conversation.title, limits.TITLE_CHARS)}),
        }
        key = keys.next(session, turn.id or turn.written)
        formerly = [Former(key, turn.written)] if turn.written != turn.text else []
        yield MemoryRecord(place=place, key=key, fields=values.given(fields), formerly=formerly)
