"""Passwords that are known by their shape: letters, digits and a symbol where no other kind of word has one."""

import re
from collections.abc import Iterator

from language.secrets import values
from language.secrets.assignments import find_names
from language.secrets.secret import PASSWORD, Secret, Source

_APART = r"\s,;|\"'`“”„‘’«»、-鿿，：！？"
# Whole, so that no part of a URL, a path or an expression is taken for a word.
_WITH_SYMBOL = re.compile(rf"(?<![^{_APART}])[^{_APART}!#$%&*@^]{{0,80}}+[!#$%&*@^][^{_APART}]*+")
_WORD = re.compile(r"(?:[^\W\d]{1,30}[:=])?[(\[*_]{0,3}(?P<word>[\w!#$%&*@^?+~.-]{6,64}?)[)\]*_.:?]{0,5}")
_SYMBOL = re.compile(r"[!#$%&*@^]")
_NUMBERED = (
    "issue|order|ticket|invoice|case|bug|pr|mr|no|nr|ref|id|room|apt|unit|suite|flat|item|build|job|run|task|step|line"
    "|page|part|batch|lot|gate|seat|table|track|flight|model|serial|account|user|thread|worker|port|pull|rule|channel"
)
_SOMETHING_ELSE = re.compile(
    # A spreadsheet's cell, a numbered thing, a mention, a colour or a variable.
    rf".*!\$?[A-Z]{{1,2}}\$?\d{{1,5}}|(?i:{_NUMBERED})s?\.?#.*|[a-z\d_.-]+#(?:\d+|[a-z_-]+\d?)|[CF]#.*|[#@$&*!%^]+[\w.-]+!*"
    # An address, a package's version, an object's hash, a measure such as Recall@10, or an anchor in a file.
    r"|[\w.+%-]+@[\w-]+(?:\.[\w-]+)+[!#$]*|[a-z\d_.-]+@(?:[a-z][a-z\d-]*|[\^~]?\d{1,2}(?:\.\w+)*)[!#$]*"
    r"|.*@(?:[\da-f]{6,}|v?\d\d?)|.*\.[a-z]{2,4}[#!].*"
    # A price, a share, an escape in a URL, an inner class, a hash, a bit mask or a formula.
    r"|[A-Z]{0,3}\$[\d.]+.*|.*(?<![^\W\d])[\d.]+%[\w-]*!*|[\w.+-]*(?:%[\dA-F]{2}[\w.+-]*)+"
    r"|[\w.]+(?:\$(?:\d\d?|[A-Za-z][A-Za-z_]{2,}\d?))+|\$\w+\$.*|.*(?:&&|&0x|\*\*).*"
    r"|[a-z\d_.+-]+(?:[*^%&][a-z\d_.+-]+)+|.*\^-?\d\d?(?:[+*-].*)?|\w+\*[\d.]{1,2}"
    # An exclamation after a number, or after a word with no capital.
    r"|[\d.-]+\w*!+|[a-z\d_.-]+!+"
)
# These places of a symbol give a password away with no word about one. "Tiger#2024" could be a name with a number.
_TELLING = re.compile(
    r"\w!+[\w#$%&*@^]|\w{3}&\w{3}|[a-z][#$%*]\d+[A-Za-z]|\d[#$%&][A-Za-z]|[a-z]\$\$[a-z]"
    r"|[a-z][#$%*][A-Za-z]{2,}\d\d|\d@[A-Z][a-z]|\w([#$%&@])\w+(?!\1)[!#$%&@]"
)
TELLING_CHARS = 8


def find_shaped(source: Source) -> Iterator[Secret]:
    """A telling shape counts in any text, and a less telling one in a text that speaks of a password."""
    shaped = [word for found in _WITH_SYMBOL.finditer(source.text) if (word := _shaped(source.text, *found.span()))]
    is_topic = bool(shaped) and any(name.kind == PASSWORD and not name.is_vague for name in find_names(source.lower))
    for word in shaped:
        if is_topic or _is_telling(word["word"]):
            yield Secret(PASSWORD, *word.span("word"))


def _shaped(text: str, start: int, end: int) -> re.Match[str] | None:
    if not (found := _WORD.fullmatch(text, start, end)):
        return None
    word = found["word"]
    if not (_SYMBOL.search(word) and any(map(str.isdigit, word)) and sum(map(str.isalpha, word)) >= 3):
        return None
    is_other = _SOMETHING_ELSE.fullmatch(word) or values.is_placeholder(word) or values.is_talk(word.rstrip("!"))
    return None if is_other or values.is_place(word) else found


def _is_telling(word: str) -> bool:
    is_mixed = not (word.islower() or word.isupper())
    return len(word) >= TELLING_CHARS and (is_mixed or "!" in word.rstrip("!")) and bool(_TELLING.search(word))
