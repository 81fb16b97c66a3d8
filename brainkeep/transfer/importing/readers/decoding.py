"""A file's bytes as text, whatever its encoding and line ends."""

import codecs
import io
import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import IO

import charset_normalizer

from brainkeep.transfer.importing.records import Source
from core import limits
from core.errors import Invalid

HEAD_BYTES = 512 * 1024
TOO_LONG = f"It is longer than {limits.IMPORT_LINE_CHARS} characters."

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
_CONTROL = re.compile("[\x00-\x08\x0e-\x19\x1c-\x1f]")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_SAMPLE_BYTES = 64 * 1024
# `_marked` has ruled these out, and a line of the sample may begin like one of their marks.
_WIDE = [f"utf_{bits}{order}" for bits in (16, 32) for order in ("", "_be", "_le")]
# Nor EBCDIC, which any bytes can pass for and which would garble every plain letter.
_NOT_ASCII = [*_WIDE, "cp037", "cp273", "cp424", "cp500", "cp875", "cp1026", "cp1140"]


def _as_windows_1252(error: UnicodeError) -> tuple[str, int]:
    """A log that two editors have appended to can be UTF-8 but for a few lines."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error("windows-1252", _as_windows_1252)


def path_of(source: Source) -> PurePosixPath:
    return PurePosixPath(source.name.replace("\\", "/").lower())


def head(source: Source) -> str:
    """The start of the text, for telling the format. Empty where the file is not text."""
    with source.open() as stream:
        start = stream.read(HEAD_BYTES)
    text = _wrap(io.BytesIO(start), _marked(start) or _unmarked([start])).read()
    return "" if _is_binary(text) else text.lstrip("\ufeff")


def open_text(source: Source) -> IO[str]:
    with source.open() as stream:
        start = stream.read(HEAD_BYTES)
        stream.seek(0)
        encoding = _marked(start) or _unmarked(iter(lambda: stream.read(HEAD_BYTES), b""))
    if _is_binary(start.decode(encoding, "replace")):
        raise Invalid("This file is not text. Save a spreadsheet as CSV, and a document as Markdown.")
    return _wrap(source.open(), encoding)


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


def _wrap(stream: IO[bytes], encoding: str) -> IO[str]:
    return io.TextIOWrapper(stream, encoding, "windows-1252" if encoding.startswith("utf-8") else "replace")


def _is_binary(text: str) -> bool:
    return len(_CONTROL.findall(text[:4096])) > max(2, len(text[:4096]) // 50)


def _marked(start: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if start.startswith(mark):
            return encoding
    # In UTF-16 every digit, space and line end has a zero byte, always on the same side.
    even, odd = start[::2].count(0), start[1::2].count(0)
    if max(even, odd) > max(2, len(start) // 100, 4 * min(even, odd)) and not _begins_as_utf_8(start):
        return "utf-16-be" if even > odd else "utf-16-le"
    return None


def _begins_as_utf_8(start: bytes) -> bool:
    """PowerShell's `>>` appends UTF-16 to any file. Read as UTF-16, the lines before would turn into nonsense."""
    lines = start.partition(b"\0")[0].rpartition(b"\n")[0]
    return len(lines) >= 16 and "\ufffd" not in lines.decode(errors="replace")


def _unmarked(chunks: Iterable[bytes]) -> str:
    decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
    stray = wide = 0
    sample = b""
    for chunk in chunks:
        text = decoder.decode(chunk)
        wide += len(text) - len(text.encode("ascii", "ignore"))
        if found := len(_STRAY_BYTE.findall(text)):
            stray += found
            if len(sample) < _SAMPLE_BYTES:
                sample += b"\n".join(line for line in chunk.splitlines() if not line.isascii()) + b"\n"
    if stray <= wide - stray:
        return "utf-8"
    # Western text has an accent here and there. Whole words of such bytes are another script.
    sample = sample[:_SAMPLE_BYTES]
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    if sum(length for length in runs if length > 3) > max(20, sum(runs) / 2):
        best = charset_normalizer.from_bytes(
            sample[: sample.rfind(b"\n") + 1] or sample, cp_exclusion=_NOT_ASCII
        ).best()
        return best.encoding if best else "cp1252"
    return "cp1252"
