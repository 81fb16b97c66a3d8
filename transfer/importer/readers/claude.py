"""A Claude export: conversations with a flat list of messages."""

from collections.abc import Iterator
from typing import Any

from transfer.importer.readers import chats, dates, json_stream, values
from transfer.importer.records import Fault, Record, Source

NAME = "claude"

_ROLES = {"human": "user", "user": "user", "assistant": "assistant"}


def recognises(source: Source) -> bool:
    return bool({"chat_messages", "conversations[].chat_messages"} & json_stream.outline(source))


def read(source: Source) -> Iterator[Record]:
    for item in json_stream.items(source, "conversations", noun="conversation"):
        if isinstance(item, Fault):
            yield item
        elif not isinstance(messages := item.data.get("chat_messages"), list):
            yield Fault(place=item.place, why="It has no list of chat_messages.")
        else:
            conversation = chats.Conversation(
                place=item.place,
                id=values.text(item.data.get("uuid")),
                title=values.text(item.data.get("name")),
                at=dates.read_or_none(item.data.get("created_at"), source.zone),
                turns=[_turn(values.mapping(message), source) for message in messages],
            )
            yield from chats.records("Claude", conversation)


def _turn(message: dict[str, Any], source: Source) -> chats.Turn:
    role = _ROLES.get(values.text(message.get("sender")).lower(), "")
    blocks = map(values.mapping, values.listed(message.get("content")))
    texts = [values.text(block.get("text")) for block in blocks if block.get("type") == "text"]
    text = "\n\n".join(filter(None, texts)) or values.text(message.get("text"))
    at = dates.read_or_none(message.get("created_at"), source.zone)
    return chats.Turn(values.text(message.get("uuid")), role, text if role else "", at)
