"""Telling a message's wording from the values in it.

No list of patterns could recognise a memory. So this goes the other way: it keeps what is written in the source of the
functions that made the message, and leaves a gap for all the rest.
"""

import re
from collections.abc import Iterable
from functools import lru_cache
from types import CodeType

GAP = "…"
READ_CHARS = 2_000

_PLACEHOLDER = re.compile(r"%(?:\(\w+\))?[-#\d.]*[a-z]|\{[^{}]*\}|\n")
# Worded where no function's constants show it: in Python itself, libpq, Postgres, the system or Django's CSRF check.
_WELL_KNOWN = (
    *("'NoneType'", "object is not subscriptable", "object is not iterable", "object is not callable"),
    *("object has no attribute", "unsupported operand type", "not supported between instances of", "unhashable type"),
    *("required positional argument", "unexpected keyword argument", "values to unpack", "index out of range"),
    *("division by zero", "invalid literal for int()", "could not convert string to float", "codec can't decode"),
    *("codec can't encode", "maximum recursion depth exceeded", "is not JSON serializable"),
    *("Connection refused", "Connection reset by peer", "connection timeout expired", "failed to resolve host"),
    *("server closed the connection unexpectedly", "terminating connection", "the connection is closed"),
    *("password authentication failed", "no pg_hba.conf entry", "too many clients", "does not exist", "SSL error"),
    *("the database system is starting up", "the database system is shutting down", "in recovery mode"),
    *("No space left on device", "Origin checking failed", "Referer checking failed", "CSRF cookie not set"),
    *("CSRF token missing", "CSRF token from"),
)


def wording_of(message: str, authors: Iterable[CodeType]) -> str:
    """`message`, with a gap for each part that is not a phrase of these functions."""
    authors = tuple(authors)
    if any(is_literal(message, code) for code in authors):
        return message
    message = message[:READ_CHARS]
    kept, end = [], 0
    for found in _phrases(authors).finditer(message):
        between = message[end : found.start()]
        kept += [GAP, found[0]] if between.strip() else [found[0]]
        end = found.end()
    return " ".join([*kept, GAP] if message[end:].strip() else kept)


def is_literal(text: object, code: CodeType) -> bool:
    return isinstance(text, str) and any(isinstance(each, str) and each == text for each in code.co_consts)


@lru_cache(maxsize=256)
def _phrases(authors: tuple[CodeType, ...]) -> re.Pattern[str]:
    constants = [each for code in authors for each in code.co_consts if isinstance(each, str)]
    pieces = [piece for constant in constants for piece in _PLACEHOLDER.split(constant)]
    # A lone word is more often a key or a name than wording, and would also be found within a user's text.
    phrases = {piece.strip() for piece in pieces if " " in piece and len(piece.strip()) > 4}
    return re.compile("|".join(map(re.escape, sorted({*phrases, *_WELL_KNOWN}, key=len, reverse=True))))
