"""YAML front matter. Every value stays the text that was written, so `no` is no boolean and `1.10` no number."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import yaml

from core import limits
from transfer.importer.readers import values

LINES = 1_000
UNREADABLE = "Its front matter is not valid YAML, or is too large or too deeply nested, so it was read as text."

_DEPTH = 10
_KEY = r"\w[^:\n]{0,100}:"
# Prose that YAML would refuse or cut short: "Use when: late", "Fix #12", "@ana", "[[Ana]] and Eli".
_PROSE = re.compile(
    rf"^({_KEY} +| *- +(?=[#@`]|\[\[))((?![\"'\[{{|>&]|# )(?=.*(?:: |:$|#\S)|[@`%!]|\*.*[ *]).+|\[\[.*|\[#.*)$",
    re.MULTILINE,
)


@dataclass(frozen=True)
class FrontMatter:
    # By their names in lower case.
    settings: dict[str, Any] = field(default_factory=dict)
    # How many lines it takes.
    length: int = 0
    is_unreadable: bool = False

    def text(self, *names: str) -> str:
        """The first of these that is given."""
        return next((values.text(self.settings[name]) for name in names if self.settings.get(name)), "")

    @property
    def tags(self) -> list[str]:
        names = (each for name in values.names(self.settings.get("tags")) for each in name.split(" #"))
        return list(dict.fromkeys(filter(None, (name.removeprefix("#") for name in names))))


def block(lines: Sequence[str]) -> Sequence[str]:
    """What stands between the two rules with which a file starts."""
    ends = (index for index, line in enumerate(lines) if index and line in ("---", "..."))
    return lines[1 : next(ends, 1)] if lines and lines[0] == "---" else []


def read(lines: Sequence[str]) -> FrontMatter:
    """From a file's first lines."""
    inside = block(lines)
    first = next((line for line in inside if line and not line.startswith("#")), "")
    if not re.match(rf"[\"']?{_KEY}(\s|$)", first):
        return FrontMatter()
    text = "\n".join(line.expandtabs(2) for line in inside)
    if len(text) > limits.METADATA_BYTES:
        return FrontMatter(is_unreadable=True)
    text = _PROSE.sub(lambda found: found[1] + json.dumps(found[2], ensure_ascii=False), text)
    try:
        root = yaml.compose(text, yaml.BaseLoader)
        settings = _Expansion().of(root, _DEPTH) if root else None
    except (yaml.YAMLError, ValueError, OverflowError, RecursionError):
        settings = None
    if not isinstance(settings, dict):
        return FrontMatter(is_unreadable=True)
    return FrontMatter({name.lower(): value for name, value in settings.items()}, len(inside) + 2)


class _Expansion:
    """Nodes as plain values, within a budget: a few aliases can stand for gigabytes, or for themselves."""

    def __init__(self) -> None:
        self.chars_left = limits.METADATA_BYTES

    def of(self, node: yaml.Node, depth: int) -> Any:
        self.chars_left -= 1 + len(node.value)
        if self.chars_left < 0 or not depth:
            raise ValueError(UNREADABLE)
        if isinstance(node, yaml.MappingNode):
            return {values.text(self.of(name, 1)): self.of(each, depth - 1) for name, each in node.value}
        if isinstance(node, yaml.SequenceNode):
            return [self.of(each, depth - 1) for each in node.value]
        return values.text(node.value)
