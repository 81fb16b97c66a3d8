"""A Claude export: conversations with one list of messages, which edits and retries share."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from transfer.importer.readers import chats, claude_memories, dates, json_stream, values
from transfer.importer.records import Fault, Record, Source

NAME = "claude"

_ROLES = {"human": "user", "user": "user", "assistant": "assistant"}


def recognises(source: Source) -> bool:
    return _has_chats(source) or claude_memories.recognises(source)


def _has_chats(source: Source) -> bool:
    return bool({"chat_messages", "conversations[].chat_messages"} & json_stream.outline(source))


def read(source: Source) -> Iterator[Record]:
    if claude_memories.recognises(source) and not _has_chats(source):
        yield from claude_memories.read(source)
        return
    for item in json_stream.items(source, "conversations", noun="conversation"):
        if isinstance(item, Fault):
            yield item
        elif not isinstance(messages := item.data.get("chat_messages"), list):
            yield Fault(place=item.place, why="It has no list of chat_messages.")
        else:
            messages = [values.mapping(message) for message in messages]
            turns = [_turn(message, source) for message in messages]
            abandoned = _abandoned(turns, _parents(messages))
            conversation = chats.Conversation(
                place=item.place,
                id=values.text(item.data.get("uuid")),
                title=values.text(item.data.get("name")),
                at=dates.read_or_none(item.data.get("created_at"), source.zone),
                turns=[replace(turn, text="") if turn.id in abandoned else turn for turn in turns],
            )
            yield from chats.records("Claude", conversation)


def _parents(messages: list[dict[str, Any]]) -> dict[str, str]:
    """Empty for an export that does not link its messages."""
    linked = [message for message in messages if message.get("uuid") and "parent_message_uuid" in message]
    # An answer always has a parent, so where one has none, a null does not mean the start.
    is_null_start = all(each["parent_message_uuid"] for each in linked if each.get("sender") == "assistant")
    parents = {values.text(each["uuid"]): values.text(each["parent_message_uuid"]) for each in linked}
    keeps_nulls = is_null_start and any(parents.values())
    return {name: parent for name, parent in parents.items() if parent or keeps_nulls}


def _abandoned(turns: list[chats.Turn], parents: dict[str, str]) -> set[str]:
    """The messages that fork off the way to the newest one. What a gap cuts off from that way is kept."""
    children = defaultdict(list)
    for name, parent in parents.items():
        children[parent].append(name)
    leaves = [turn for turn in reversed(turns) if turn.id in parents and turn.id not in children]
    if not leaves:
        return set()
    name, branch = max(leaves, key=lambda turn: turn.at.timestamp() if turn.at else 0).id, set()
    while name in parents and name not in branch:
        branch.add(name)
        name = parents[name]
    forks = [sibling for name in branch for sibling in children[parents[name]] if sibling not in branch]
    for name in forks:
        forks.extend(children[name])
    return set(forks)


def _turn(message: dict[str, Any], source: Source) -> chats.Turn:
    role = _ROLES.get(values.text(message.get("sender")).lower(), "")
    blocks = map(values.mapping, values.listed(message.get("content")))
    texts = [values.text(block.get("text")) for block in blocks if block.get("type") == "text"]
    text = "\n\n".join(filter(None, texts)) or values.text(message.get("text"))
    at = dates.read_or_none(message.get("created_at"), source.zone)
    text = text if role else ""
    return chats.Turn(values.text(message.get("uuid")), role, text, at, text)
