"""Noticing a text file whose bytes are damaged, or are not all in the one encoding that it is read in."""

import codecs
import re
from collections.abc import Iterator

from core.errors import Invalid
from transfer.importer.readers import decoding
from transfer.importer.records import Fault, Source

# As UTF-8 has them: a Western accent, a dash or quote, an emoji, and three letters of another script.
_UTF_8 = re.compile(
    rb"[\xc2\xc3][\xa0-\xbf]|\xe2[\x80-\x9f][\x80-\xbf]|\xf0\x9f|\xef\xbb\xbf|(?:[\xc4-\xef][\x80-\xbf]{1,2}){3}"
)
# Plain words, or a last line end of one byte. Read as UTF-16, they turn into Chinese characters.
_NARROW = re.compile(rb"(?=[ -~]{12})[a-zA-Z]{3,40} [a-zA-Z]{2}|[a-z]{4}[a-z0-9]{8}|[ -~]{3}\r?\n\Z")
_MIXED = "It is UTF-8 but for some bytes in another encoding, which would garble its accents. Save it as UTF-8."
_FOREIGN = "It is in an encoding other than UTF-8, UTF-16 or Windows-1252, or is damaged. Save it as UTF-8."
_ZEROS = "Zero bytes stand in the text, from a crash or from UTF-16 that was appended. Check what was imported of it."
_NOT_WIDE = (
    "The file is marked as UTF-16, but this part is not, and cannot be read. Save it as a UTF-8 file of its own."
)
_UNDECODED = "Some bytes are not in the encoding of the rest, and were replaced by \ufffd. Save the file as UTF-8."


def faults(source: Source) -> Iterator[Fault]:
    """The first place with each kind of damage. A file that would be garbled throughout raises `Invalid`."""
    decoding.open_text(source).close()
    sample = decoding.sample_of(source)
    encoding = decoding.encoding_of(sample) or "utf_8"
    if encoding == "cp1252":
        _require_western(sample)
    decoder, line = codecs.getincrementaldecoder(encoding)(), 1
    found: dict[str, int] = {}
    with source.open() as stream:
        while piece := stream.read(decoding.HEAD_BYTES):
            before = decoder.getstate()
            try:
                text = decoder.decode(piece, final=len(piece) < decoding.HEAD_BYTES)
            except UnicodeDecodeError as error:
                found.setdefault(_UNDECODED, line + piece.count(b"\n", 0, error.start))
                decoder.setstate(before)
                decoder.errors = "replace"
                text = decoder.decode(piece)
            if (at := text.find("\0")) >= 0:
                found.setdefault(_ZEROS, line + text.count("\n", 0, at))
            if encoding == "utf_16" and (narrow := _NARROW.search(piece)):
                found.setdefault(_NOT_WIDE, line + piece.count(b"\n", 0, narrow.start()))
            line += text.count("\n")
    for why, number in found.items():
        yield Fault(place=f"line {number}", why=why)


def _require_western(sample: bytes) -> None:
    if _UTF_8.search(sample):
        raise Invalid(_MIXED)
    # Western text has an accent here and there. Whole words of such bytes are another script.
    runs = [len(run) for run in re.findall(rb"[\x80-\xff]+", sample)]
    if sum(length for length in runs if length > 3) > max(8, sum(runs) / 2):
        raise Invalid(_FOREIGN)
