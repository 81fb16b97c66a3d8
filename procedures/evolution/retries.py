"""Retry detection: what a text says about trying a step again. Pure."""

import re

from language import negations

_AGAIN = (
    r"(?:re-?(?:tr(?:y|ies|ied|ying)|run(?:s|ning)?|ran|sen[dt]|submit(?:ted)?|play(?:ed)?)|repeat(?:ed)?"
    r"|(?:try|run|call|send|do)(?: \w+){0,2} (?:again|twice))\b"
)
_FILLER = r"(?:(?:ever|be|to|it|the|an?|any|all|more|just|simply|safely|blind(?:ly)?|auto\w*|attempt|try)[ -]){0,3}"
_BAN = re.compile(
    rf"(?:\b(?:avoid\w*|stop\w*|disabl\w+|remov\w+|(?:turn|switch)\w* off|unsafe|not safe"
    rf"|instead of)|{negations.pattern(negations.DENIALS)})[ -]{_FILLER}{_AGAIN}"
    r"(?! (?:is |was )?(?:needed|necessary|required|limit|delay))"
    rf"|\b{_AGAIN}(?: \w+){{0,3}}? (?:unsafe|not (?:safe|allowed)|forbidden|dangerous|disabled|duplicat|double[ -])"
    r"|\b(?:not |non-?)(?:idempotent|retr[iy]able)",
    re.IGNORECASE,
)
_THEN_RETRY = re.compile(rf"(?:^|[,;.] | and | then )(?:and )?(?:then )?{_AGAIN}.*", re.IGNORECASE | re.DOTALL)
_HARMLESS = re.compile(
    r"(?:(?:re-?)?run (?:[\w-]+ ){0,3}?)?(?:(?:py)?tests?|build|compile|lint(?:er)?|(?:type.?)?checks?|verify|validate"
    r"|read|fetch|download|list|get|inspect|scan|wait)\b",
    re.IGNORECASE,
)
_SECOND_ACTION = re.compile(r"(?:[,;.&]|\band|\bthen) (?!and |then )(?:the |an? )?")


def forbids_retry(text: str) -> bool:
    return bool(_BAN.search(text))


def asks_for_retry(text: str) -> bool:
    return bool(re.search(rf"\b{_AGAIN}", text, re.IGNORECASE)) and not forbids_retry(text)


def without_retry(fix: str) -> str:
    """What else a fix says: "Raised the limit" of "Raised the limit; never retry" or of "... and retried"."""
    if ban := _BAN.search(fix):
        breaks = list(re.finditer(r"[.;,] | (?:and|but) ", fix[: ban.start()]))
        fix = fix[: breaks[-1].start()].rstrip(",;") if breaks else ""
    rest = _THEN_RETRY.sub("", fix)
    return "" if asks_for_retry(rest) else rest


def has_no_effect(step_text: str) -> bool:
    """Whether all that it does is to test, build, check or read. In doubt, it has an effect."""
    return all(_HARMLESS.match(action) for action in _SECOND_ACTION.split(step_text.strip()))
