"""Text normalisation: making any text safe to store, and comparable whatever its case and accents."""

import hashlib
import unicodedata
from typing import Literal

import regex
from anyascii import anyascii

# Unicode's own bound for "stream-safe" text. The last two are letters that decompose into marks.
_LONG_RUN_OF_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{30})")

_UNSTORABLE = regex.compile("[\x00\ud800-\udfff]")
# Only in these scripts is a mark an accent. In Hindi or Thai it is a vowel, and in Japanese it changes the word.
_ACCENTS = regex.compile(r"(?<=[\p{Latin}\p{Greek}\p{Cyrillic}\p{Hebrew}\p{Arabic}])\p{Mn}+")
_OTHER_LATIN = regex.compile(r"[\p{Latin}--\p{ASCII}]", regex.V1)
_INVISIBLE = regex.compile("[\u00ad\u200e\u200f\u2060\ufe0f\ufeff]")


def normalized(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """Python sorts a run of combining marks in quadratic time, so a run longer than any language has is cut up."""
    if text.isascii():
        return text
    return "".join(unicodedata.normalize(form, part) for part in _LONG_RUN_OF_MARKS.split(text))


def clean(text: str) -> str:
    """Replace what Postgres cannot hold (NUL and lone surrogates) with U+FFFD."""
    if text.isascii() and "\x00" not in text:
        return text
    return _UNSTORABLE.sub("\ufffd", text)


def unaccent(text: str) -> str:
    if text.isascii():
        return text
    bare = _ACCENTS.sub("", normalized("NFKD", _INVISIBLE.sub("", text)))
    # Letters such as ø, ł and ß have no accent to drop, yet people type them as o, l and ss.
    return normalized("NFC", _OTHER_LATIN.sub(lambda letter: anyascii(letter[0]), bare))


def fold(text: str) -> str:
    """The form under which two spellings count as the same: no case, no accents, single spaces."""
    return " ".join(unaccent(text).casefold().split())


def shorten(text: str, max_chars: int) -> str:
    """One line of at most `max_chars`, cut at a word where there is one."""
    line = " ".join(text.split(maxsplit=max_chars))
    if len(line) <= max_chars:
        return line
    head = line[: max_chars - 1]
    last_space = head.rfind(" ")
    return (head[:last_space] if last_space > max_chars // 2 else head) + "…"


def digest(*parts: str) -> str:
    return hashlib.sha256("\x00".join(parts).encode(errors="replace")).hexdigest()


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"
