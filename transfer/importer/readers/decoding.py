"""Text decoding: a file's bytes as lines, whatever its encoding and line ends, and a report of damaged bytes."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import lru_cache
from pathlib import PurePosixPath
from typing import IO, cast

from brain_client.charsets import encoding_of, is_binary, is_wide
from core import limits
from core.errors import Invalid
from transfer.importer.records import Fault, Remark, Source

HEAD_BYTES = 512 * 1024
TOO_LONG = f"It is longer than {limits.IMPORT_LINE_CHARS} characters."

_NOT_TEXT = "This file is not text. Save a spreadsheet as CSV, and a document as Markdown."
_GUESSED = "A file was taken to be in the encoding {}. If its letters look wrong, save it as UTF-8."
_MIXED = "It is UTF-8 but for some bytes in another encoding, which would garble its accents. Save it as UTF-8."
_UNDECODED = "Some bytes are not in the encoding of the rest, and were replaced by \ufffd. Save the file as UTF-8."
_ZEROS = "Zero bytes stand in the text, from a crash or from UTF-16 that was appended. Check what was imported of it."
_NOT_WIDE = "The file is marked as UTF-16, but this part is not, and cannot be read. Save it as UTF-8 by itself."

# A Western accent, a dash or quote, or an emoji, as UTF-8 has them.
_UTF_8 = re.compile(rb"[\xc2\xc3][\xa0-\xbf]|\xe2[\x80-\x9f][\x80-\xbf]|\xf0\x9f|\xef\xbb\xbf")
# Plain words, or a last line end of one byte. Read as UTF-16, they turn into Chinese characters.
_NARROW = re.compile(rb"(?=[ -~]{12})[a-zA-Z]{3,40} [a-zA-Z]{2}|[a-z]{4}[a-z0-9]{8}|[ -~]{3}\r?\n\Z")
_HALF_A_PAIR = re.compile(rb"(?:.[\xd8-\xdb]|[\xd8-\xdb].)\Z", re.DOTALL)

# No decoded text holds a lone surrogate, whereas U+FFFD may have been saved as it is.
codecs.register_error("mark_undecodable", lambda error: ("\udc80", cast(UnicodeDecodeError, error).end))
# Each reader in turn asks for the head of the same file.
_encoding_of = lru_cache(maxsize=1)(encoding_of)


def path_of(source: Source) -> PurePosixPath:
    return PurePosixPath(source.name.replace("\\", "/").lower())


def head(source: Source) -> str:
    """The start of the text, for telling the format. Empty where the file is not text."""
    with source.open() as stream:
        start = stream.read(HEAD_BYTES)
    text = io.TextIOWrapper(io.BytesIO(start), _encoding_of(_whole_characters(start)) or "utf_8", "replace").read()
    return "" if is_binary(text) else text.lstrip("\ufeff")


def open_text(source: Source) -> IO[str]:
    if not (encoding := _encoding_of(_sample(source))):
        raise Invalid(_NOT_TEXT)
    text = io.TextIOWrapper(source.open(), encoding, "replace")
    if is_binary(text.read(4096)):
        text.close()
        raise Invalid(_NOT_TEXT)
    text.seek(0)
    if text.read(1) != "\ufeff":
        text.seek(0)
    return text


def lines(source: Source) -> Iterator[tuple[int, str | None]]:
    """Each line with its number and without its end. None stands for one that is too long."""
    with open_text(source) as text:
        for number, line in enumerate(iter(lambda: text.readline(limits.IMPORT_LINE_CHARS + 1), ""), 1):
            if len(line) <= limits.IMPORT_LINE_CHARS or line.endswith("\n"):
                # Files that were joined keep a mark each, and DOS ends a file with Ctrl-Z.
                yield number, line.removesuffix("\n").lstrip("\ufeff").removesuffix("\x1a")
                continue
            while line and not line.endswith("\n"):
                line = text.readline(limits.IMPORT_LINE_CHARS)
            yield number, None


def damage(source: Source) -> Iterator[Fault | Remark]:
    """The first place with each kind of damage. A file that would be garbled throughout raises `Invalid`."""
    open_text(source).close()
    sample = _sample(source)
    encoding = _encoding_of(sample) or "utf_8"
    if not encoding.startswith("utf"):
        others = re.sub(r"[\0-\x7f]+", "", sample.decode(errors="replace"))
        if len(others) > 3 * others.count("\ufffd") or (encoding == "cp1252" and _UTF_8.search(sample)):
            raise Invalid(_MIXED)
        yield Remark(place=source.name, text=_GUESSED.format(encoding))
    decoder, line = codecs.getincrementaldecoder(encoding)("mark_undecodable"), 1
    found: dict[str, int] = {}
    with source.open() as stream:
        while piece := stream.read(HEAD_BYTES):
            text = decoder.decode(piece, final=len(piece) < HEAD_BYTES)
            for sign, why in (("\udc80", _UNDECODED), ("\0", _ZEROS)):
                if sign in text:
                    found.setdefault(why, line + text.count("\n", 0, text.index(sign)))
            if encoding == "utf_16" and (narrow := _NARROW.search(piece)):
                found.setdefault(_NOT_WIDE, line + piece.count(b"\n", 0, narrow.start()))
            line += text.count("\n")
    yield from (Fault(place=f"line {number}", why=why) for why, number in found.items())


def _sample(source: Source) -> bytes:
    """A file can be too large to hold, so its first piece that is not plain ASCII stands for it."""
    with source.open() as stream:
        while piece := stream.read(HEAD_BYTES):
            if is_wide(piece) or not piece.isascii():
                # A little more, since its only other character may begin at its very end.
                return _whole_characters(piece + stream.read(4))
    return b""


def _whole_characters(piece: bytes) -> bytes:
    """A piece, or a file that was cut off, may end in the middle of a character."""
    if is_wide(piece):
        return _HALF_A_PAIR.sub(b"", piece) if len(piece) >= HEAD_BYTES else piece[: len(piece) // 2 * 2]
    # No byte below that of "0" is part of a longer character.
    if not (words := piece.rstrip(bytes(range(ord("0"), 256)))).isascii():
        return words
    whole = piece[: codecs.utf_8_decode(piece, "replace", False)[1]]
    return piece if whole.isascii() or len(piece) < HEAD_BYTES else whole
