"""A ChatGPT export. A conversation is a tree, of which only the branch last shown is read."""

from collections.abc import Iterator
from datetime import UTC
from typing import Any

from core.text import counted
from transfer.importer.readers import chats, dates, json_stream, values
from transfer.importer.readers.chatgpt_markers import without_markers
from transfer.importer.records import Fault, Record, Skipped, Source

NAME = "chatgpt"

_NOT_SAID = ("thoughts", "reasoning_recap", "user_editable_context", "model_editable_context")

Nodes = dict[str, dict[str, Any]]


def recognises(source: Source) -> bool:
    return bool({"mapping", "conversations[].mapping"} & json_stream.outline(source))


def read(source: Source) -> Iterator[Record]:
    for item in json_stream.items(source, "conversations", noun="conversation"):
        if isinstance(item, Fault):
            yield item
        elif not isinstance(tree := item.data.get("mapping"), dict):
            yield Fault(place=item.place, why="It has no mapping of messages.")
        else:
            nodes = {name: node for name, node in tree.items() if isinstance(node, dict)}
            branch = _branch(nodes, values.text(item.data.get("current_node")))
            conversation = chats.Conversation(
                place=item.place,
                id=values.text(item.data.get("id") or item.data.get("conversation_id")),
                title=values.text(item.data.get("title")),
                at=dates.read_or_none(item.data.get("create_time"), UTC),
                turns=[_turn(name, said) for name in branch if (said := values.mapping(nodes[name].get("message")))],
            )
            yield from chats.records("ChatGPT", conversation)
            yield from _left_out(item.place, tree, branch)


def _left_out(place: str, tree: dict[str, Any], branch: list[str]) -> Iterator[Record]:
    """Another branch is left out on purpose. Messages that are cut off from the branch, or unreadable, are a loss."""
    said = {name: node.get("message") if isinstance(node, dict) else node for name, node in tree.items()}
    aside = [name for name in said.keys() - set(branch) if said[name]]
    if any(message and not values.mapping(message) for message in said.values()):
        yield Fault(place=place, why="Some of its messages are not JSON objects, so they are left out.")
    elif aside and (not branch or tree[branch[0]].get("parent")):
        yield Fault(
            place=place, why=f"Its chain of parents is broken, so {counted(len(aside), 'message')} could not be placed."
        )
    else:
        yield from [Skipped(place=place)] * len(aside)


def _branch(nodes: Nodes, current: str) -> list[str]:
    name = current if current in nodes else _newest_leaf(nodes)
    path: dict[str, None] = {}
    while name in nodes and name not in path:
        path[name] = None
        name = values.text(nodes[name].get("parent"))
    return list(reversed(path))


def _newest_leaf(nodes: Nodes) -> str:
    """A message with no time is as new as the nearest one above it that has one."""
    times: dict[str, float] = {}
    for start in nodes:
        name, undated = start, []
        while name in nodes and name not in times:
            at = dates.read_or_none(values.mapping(nodes[name].get("message")).get("create_time"), UTC)
            times[name] = at.timestamp() if at else 0
            if not at:
                undated.append(name)
                name = values.text(nodes[name].get("parent"))
        times.update(dict.fromkeys(undated, times.get(name, 0)))
    parents = {values.text(node.get("parent")) for node in nodes.values()}
    return max(reversed(nodes), key=lambda name: (name not in parents, times[name]), default="")


def _turn(name: str, message: dict[str, Any]) -> chats.Turn:
    role = values.text(values.mapping(message.get("author")).get("role"))
    is_said = (
        role in ("user", "assistant")
        # Anything else is addressed to a tool.
        and message.get("recipient") in (None, "", "all")
        and not values.mapping(message.get("metadata")).get("is_visually_hidden_from_conversation")
    )
    written = _text(message.get("content")) if is_said else ""
    at = dates.read_or_none(message.get("create_time"), UTC)
    return chats.Turn(name, role, without_markers(written), at, written)


def _text(content: Any) -> str:
    if not isinstance(content, dict):
        return values.text(content)
    if content.get("content_type") in _NOT_SAID:
        return ""
    parts = values.listed(content.get("parts")) or [content.get("text")]
    # A spoken turn is an object with its transcript as `text`.
    texts = (values.text(part.get("text") if isinstance(part, dict) else part) for part in parts)
    return "\n\n".join(filter(None, texts))
