"""The markup of Logseq and Obsidian, turned into what those programs show: wikilinks, block references, properties."""

import re
import zipfile
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cache

from core.errors import Problem
from core.text import shorten
from transfer.importer.readers import decoding, markdown_lines
from transfer.importer.records import Source

ELSEWHERE = "(a block of another page)"

# These bound what is held in memory, and how much a file can grow by its references.
_BLOCKS, _BLOCK_CHARS = 100_000, 300

_UUID = r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}"
_START = r"\s*(?:[-*+] )?"
_ID = re.compile(rf"{_START}id:: ({_UUID})")
# Logseq's own bookkeeping. Other properties are a person's, and are shown.
_HIDDEN = re.compile(
    rf"{_START}(?:id:: {_UUID}|(?:collapsed|heading|public|(?:created|updated)-at):: (?:true|false|\d+)"
    r"|(?:logseq\.[\w.-]+|background-color|filters|ls-type|hl-(?:page|color|type|stamp)|query-(?:table|properties|sort-\w+)"
    r"|card-(?:last-\w+|repeats|ease-factor|next-schedule)):: .*|:LOGBOOK:|CLOCK: \[.*|:END:)"
)
_PROPERTY = re.compile(rf"^({_START}\w[\w.-]*):: ")
_REFERENCE = re.compile(rf"\(\(({_UUID})\)\)")
# Not a shell's `[[ -f x ]]`, R's `x[[1]]`, the matrix `[[1, 2]]` or the citation `[[3]](…)`.
_LINK = re.compile(r"(?<![A-Za-z0-9_])!?\[\[(?![\d. -]*,[\d., -]*\]\])([^\s\[\]][^\[\]]{0,500})\]\](?!\(\w+:)")
_TARGET = rf"(?:\[\[[^\[\]]{{1,500}}\]\]|\(\({_UUID}\)\))"
_LABELLED = re.compile(rf"\[([^\[\]]{{1,500}})\]\({_TARGET}\)")
_EMBED = re.compile(rf"\{{\{{embed ({_TARGET}) ?\}}\}}")
_ANCHOR = re.compile(r" \^[A-Za-z0-9][A-Za-z0-9-]{3,}$")
_CODE = re.compile(r"(`[^`]+`)")
_ANY = re.compile(r"\[\[|\(\(|::|:LOGBOOK:| \^")


def shown(text: str) -> str:
    """All but the references to blocks, which are left to `resolved`. Code stays as it is."""
    if not _ANY.search(text):
        return text
    lines = (
        line if is_code else _outside_code(_PROPERTY.sub(r"\1: ", line), _inline)
        for line, is_code in markdown_lines.with_code_marked(text)
        if is_code or not _HIDDEN.fullmatch(line)
    )
    return "\n".join(lines).strip()


def resolved(text: str, block: Callable[[str], str | None] = lambda id: None) -> str:
    """With each reference replaced by the block's first line, quoted. A reference within that is followed once more."""
    if not _REFERENCE.search(text):
        return text

    def fill(part: str) -> str:
        return _REFERENCE.sub(quoted, part)

    def quoted(found: re.Match[str]) -> str:
        """Or its words would read as a part of the sentence around them."""
        line = block(found[1])
        return f"“{shorten(inner(line), _BLOCK_CHARS)}”" if line else ELSEWHERE

    def inner(part: str) -> str:
        return _REFERENCE.sub(lambda found: _REFERENCE.sub("…", block(found[1]) or ELSEWHERE), part)

    lines = markdown_lines.with_code_marked(text)
    return "\n".join(line if is_code else _outside_code(line, fill) for line, is_code in lines)


def block_finder(sources: Iterable[Source]) -> Callable[[str], str | None]:
    """Gives a block's first line by its id. The files are read once, and only if it is called."""

    @cache
    def blocks() -> dict[str, str]:
        found: dict[str, str] = {}
        for source in sources:
            # Such a file is reported when its own turn comes.
            with suppress(Problem, zipfile.BadZipFile, zlib.error, EOFError):
                first = ""
                for _, written in decoding.lines(source):
                    line = (written or "").strip()
                    if (id := _ID.fullmatch(line)) and len(found) < _BLOCKS:
                        found[id[1]] = shorten(shown(first.removeprefix("- ").lstrip("# ")), _BLOCK_CHARS)
                    elif not first or line == "-" or line.startswith(("- ", "# ", "##")):
                        first = line
        return found

    return lambda id: blocks().get(id)


def _outside_code(line: str, change: Callable[[str], str]) -> str:
    return "".join(part if index % 2 else change(part) for index, part in enumerate(_CODE.split(line)))


def _inline(text: str) -> str:
    text = _LABELLED.sub(r"\1", _EMBED.sub(r"\1", _ANCHOR.sub("", text)))
    # Twice, since a page's name may hold a link.
    return _LINK.sub(_label, _LINK.sub(_label, text))


def _label(link: re.Match[str]) -> str:
    target, _, alias = link[1].replace("\\|", "|").partition("|")
    # After an embedded picture stands its size.
    if alias.strip() and not (link[0][0] == "!" and re.fullmatch(r"[\dx]+", alias)):
        return alias.strip()
    # A # before a space or the end belongs to the name, as in C#.
    return " > ".join(part for part in re.split(r"#(?=\S)", target) if part and part[0] != "^") or ELSEWHERE
