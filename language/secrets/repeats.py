"""Secrets that are known by one already found: the same again, or a second password given straight after it."""

import re
from collections import defaultdict
from collections.abc import Iterator

from language.secrets import values
from language.secrets.secret import BLANK, CARD_CODE, CARD_EXPIRY, PASSWORD, Secret, Source

_RUN = re.compile(r"[A-Za-z0-9]+|[^\W\d_A-Za-z]+")
_ANOTHER = re.compile(
    rf"[^\n{BLANK}]{{0,60}}?\b(?:i meant?|make that|or rather|correction|(?:one|backup|spare) (?:is|was)(?: now)?"
    r"|(?:now|actually|no|sorry),? it(?:['’]?s| is))[:,]? [\"'`“]?([^\s\"'`”]{4,63}[^\s\"'`”.,;:?)])"
)
SHORTEST_CHARS = 4
SHORTEST_WORD_CHARS = 6


def find_further(source: Source, known: list[Secret]) -> Iterator[Secret]:
    """As in "…, sorry I mean hunter23" and "… and the backup one is hunter23"."""
    seen = set()
    for end in (secret.end for secret in known if secret.kind == PASSWORD):
        while end not in seen and (found := _ANOTHER.match(source.lower, end)):
            seen.add(end)
            value, end = source.text[found.start(1) : found.end(1)], found.end(1)
            if values.looks_like_password(value) and not values.is_reference(value):
                yield Secret(PASSWORD, *found.span(1))


def find_repeats(source: Source, known: list[Secret]) -> Iterator[Secret]:
    """Each is looked up by its first run of letters and digits, so that many secrets cost one pass."""
    text = source.text
    kinds = {text[secret.start : secret.end]: secret.kind for secret in known if _is_distinct(text, secret)}
    extents = defaultdict(set)
    for value in kinds:
        if run := _RUN.search(value):
            extents[run[0]].add((run.start(), len(value)))
    for run in _RUN.finditer(text) if extents else ():
        for offset, length in extents.get(run[0], ()):
            start = run.start() - offset
            end = start + length
            if start >= 0 and (kind := kinds.get(text[start:end])) and end <= len(text) and _ends_word(text, end):
                yield Secret(kind, start, end)


def _ends_word(text: str, end: int) -> bool:
    return not re.fullmatch(r"[A-Za-z0-9]{2}", text[end - 1 : end + 1])


def _is_distinct(text: str, secret: Secret) -> bool:
    """A plain word in a setting, as in `DB_PASSWORD=postgres`, mostly names other things around it too."""
    value = text[secret.start : secret.end]
    if value.isalpha() and not values.looks_random(value):
        is_said = re.search(r"\w [\"“]?$", text[max(secret.start - 3, 0) : secret.start])
        return len(value) >= SHORTEST_WORD_CHARS and bool(is_said)
    return len(value) >= SHORTEST_CHARS and secret.kind not in (CARD_CODE, CARD_EXPIRY)
