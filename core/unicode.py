"""Unicode's normal forms, in time that grows in step with the text."""

import unicodedata
from typing import Literal

import regex

# Unicode's own bound for "stream-safe" text. The last two are letters that decompose into marks.
_LONG_RUN_OF_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{30})")


def normalized(form: Literal["NFC", "NFKC", "NFKD"], text: str) -> str:
    """Python sorts a run of combining marks in quadratic time, so a run longer than any language has is cut up."""
    if text.isascii():
        return text
    return "".join(unicodedata.normalize(form, part) for part in _LONG_RUN_OF_MARKS.split(text))
