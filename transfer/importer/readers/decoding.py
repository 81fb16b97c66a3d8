"""A file's bytes as text, whatever its encoding and line ends."""

import codecs
import io
import math
import re
from collections.abc import Iterator
from pathlib import PurePosixPath
from typing import IO

import charset_normalizer

from core import limits
from core.errors import Invalid
from transfer.importer.records import Source

HEAD_BYTES = 512 * 1024
TOO_LONG = f"It is longer than {limits.IMPORT_LINE_CHARS} characters."

NOT_TEXT = (
    "This file is not text in UTF-8, Windows-1252, or UTF-16 with a byte order mark. Save it as UTF-8: a spreadsheet "
    "as CSV, and a document as Markdown."
)

_HALF_A_PAIR = re.compile(rb"(?:.[\xd8-\xdb]|[\xd8-\xdb].)\Z", re.DOTALL)
_CONTROL = re.compile("\x00+|[\x01-\x08\x0e-\x19\x1c-\x1f]")


def encoding_of(sample: bytes) -> str | None:
    # Scoring by language and by "mess" is switched off, as it misreads short texts and those with many symbols.
    best = charset_normalizer.from_bytes(
        sample,
        cp_isolation=["utf_8", "utf_16", "utf_32", "cp1252"],
        preemptive_behaviour=False,
        steps=1,
        chunk_size=1,
        threshold=math.inf,
        language_threshold=math.inf,
    ).best()
    return best.encoding if best else None


def path_of(source: Source) -> PurePosixPath:
    return PurePosixPath(source.name.replace("\\", "/").lower())


def head(source: Source) -> str:
    """The start of the text, for telling the format. Empty where the file is not text."""
    with source.open() as stream:
        start = stream.read(HEAD_BYTES)
    text = io.TextIOWrapper(io.BytesIO(start), encoding_of(_whole_characters(start)) or "utf_8", "replace").read()
    return "" if _is_binary(text) else text.lstrip("\ufeff")


def sample_of(source: Source) -> bytes:
    """A file can be too large to hold, so its first piece that is not plain ASCII stands for it."""
    with source.open() as stream:
        while piece := stream.read(HEAD_BYTES):
            if not piece.isascii():
                # A little more, since its only other character may begin at its very end.
                return _whole_characters(piece + stream.read(4))
    return b""


def open_text(source: Source) -> IO[str]:
    if not (encoding := encoding_of(sample_of(source))):
        raise Invalid(NOT_TEXT)
    text = io.TextIOWrapper(source.open(), encoding, "replace")
    if _is_binary(text.read(4096)):
        text.close()
        raise Invalid(NOT_TEXT)
    text.seek(0)
    if text.read(1) != "\ufeff":
        text.seek(0)
    return text


def lines(source: Source) -> Iterator[tuple[int, str | None]]:
    """Each line with its number and without its end. None stands for one that is too long."""
    with open_text(source) as text:
        for number, line in enumerate(iter(lambda: text.readline(limits.IMPORT_LINE_CHARS), ""), 1):
            if len(line) < limits.IMPORT_LINE_CHARS or line.endswith("\n"):
                # Files that were joined keep a mark each, and DOS ends a file with Ctrl-Z.
                yield number, line.removesuffix("\n").lstrip("\ufeff").removesuffix("\x1a")
                continue
            while line and not line.endswith("\n"):
                line = text.readline(limits.IMPORT_LINE_CHARS)
            yield number, None


def _whole_characters(piece: bytes) -> bytes:
    """A piece, or a file that was cut off, may end in the middle of a character."""
    if b"\0" in piece:
        return _HALF_A_PAIR.sub(b"", piece) if len(piece) >= HEAD_BYTES else piece[: len(piece) // 2 * 2]
    whole = piece[: codecs.utf_8_decode(piece, "replace", False)[1]]
    return piece if whole.isascii() else whole


def _is_binary(text: str) -> bool:
    return len(_CONTROL.findall(text[:4096])) > max(2, len(text[:4096]) // 50)
