"""Side files: what the exports of ChatGPT and Claude, and Claude Code's folders, hold beside the chats."""

import re
import zipfile
import zlib
from collections.abc import Collection, Sequence
from contextlib import suppress

from core.errors import Problem
from transfer.importer.readers import chatgpt, claude, claude_code, mcp_memory, mem0, muninn
from transfer.importer.records import Reader, Source

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_CHATS = re.compile(r"(?P<folder>(?:.*/)?)conversations(?:-\d+)?\.json")
# From the folder of the chats on.
_ATTACHMENT = re.compile(
    rf".*\.(?:dat|html)$|(?:.*/)?file[-_][a-z]*[0-9A-Z]|(?:dalle-generations|textdocs|user-\w{{16,}}|{_UUID})/"
)
_OF_CLAUDE_CODE = re.compile(rf"(?:^|/)(?:{_UUID}/(?:subagents|tool-results)/|sessions-index\.json$)")
# Not the general reader of JSON, which would take any side file with a `text` or a `description`.
_PARTICULAR: tuple[Reader, ...] = (chatgpt, claude, claude_code, mem0, muninn, mcp_memory)


def attachments(names: Collection[str]) -> set[str]:
    """By name alone, so that they need not be unpacked."""
    folders = {found["folder"] for name in names if (found := _CHATS.fullmatch(name))}
    return {
        name
        for name in names
        if _OF_CLAUDE_CODE.search(name)
        or (any(map(_ATTACHMENT.match, _paths_from(folders, name))) and not _CHATS.fullmatch(name))
    }


def side_files(sources: Sequence[Source]) -> set[str]:
    """An export's other JSON files. Their names keep changing, so they are known by where they lie."""
    chats = [(found["folder"], each) for each in sources if (found := _CHATS.fullmatch(each.name))]
    folders = {folder for folder, source in chats if _is_read_by((chatgpt, claude), source)}
    beside = (each for each in sources if each.name.endswith(".json") and _paths_from(folders, each.name))
    return {each.name for each in beside if not _CHATS.fullmatch(each.name) and not _is_read_by(_PARTICULAR, each)}


def _paths_from(folders: Collection[str], name: str) -> list[str]:
    starts = [0, *(slash.end() for slash in re.finditer("/", name))][:10]
    return [name[start:] for start in starts if name[:start] in folders]


def _is_read_by(readers: Sequence[Reader], source: Source) -> bool:
    with suppress(Problem, zipfile.BadZipFile, zlib.error, EOFError):
        return any(reader.recognises(source) for reader in readers)
    return False
