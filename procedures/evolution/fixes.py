"""Fix rewording: turning what somebody did about a failure into an instruction for the next run. Pure."""

import re
from collections import Counter

from procedures.steps import Failure

# Verbs that settle a matter for good, so that doing it before every run does no harm.
_SETTINGS = "increase raise bump extend set use pass lower reduce limit double pin export configure add"
_REGULAR = (
    "adjust allow apply approve ask assign attach authenticate authorize cache change check chmod chown clean "
    "clear clone close commit compress connect convert copy correct create decrease define delete deploy disable "
    "downgrade download drain drop edit enable ensure escape expand fetch fill fix flush force free generate give "
    "grant import install issue kill load lock log make merge migrate mount move open patch pause point prune pull "
    "purge push quote raise reboot recreate refresh release reload remove rename renew repair replace request resize "
    "resolve restore revert roll rotate run scale sign skip sleep source specify split start stop switch sync "
    "terminate throttle trim truncate try turn unblock unlock update upgrade upload validate verify wait warm wipe "
    "write build base batch take send put space"
)
_IRREGULAR = {
    "ran": "run",
    "built": "build",
    "made": "make",
    "gave": "give",
    "wrote": "write",
    "took": "take",
    "sent": "send",
    "slept": "sleep",
}


def _forms(verb: str) -> list[str]:
    stem = verb.removesuffix("e")
    return [verb, f"{stem}ed", f"{stem}ing", f"{verb}{verb[-1]}ed", f"{verb}{verb[-1]}ing", f"{verb[:-1]}ied"]


_BASE = {form: verb for verb in f"{_REGULAR} {_SETTINGS}".split() for form in _forms(verb)} | _IRREGULAR
_PREAMBLE = re.compile(
    r"^(?:(?:fix(?:ed)?:|(?:fixed|solved|resolved)(?: it)? by|i|we|just|had to|have|needed to|manually)\s+)+", re.I
)
_EPILOGUE = re.compile(
    r",? (?:and|which|that) (?:then )?(?:it |that )?(?:worked|passed|fixed it|helped)$| afterwards?$", re.I
)
# A later verb is turned only where an object follows it: "and restarted the pod", but not "and cached files".
_LATER_VERB = re.compile(
    r"((?:,| and| then) )([a-z-]+)(?= (?:the|a|an|it|them|to|for|in|up|with|again|\d+\w*|[A-Z]\w*)\b|$)"
)
_NO_FIX = re.compile(
    r"(?:none|n/?a|no(?:thing| fix| idea)?(?: yet)?|unknown|tbd|not (?:fixed|sure)(?: yet)?|\W*)", re.I
)
# Cleaning up after a failure does nothing for the next run.
_UNDOING = re.compile(
    r"(?:(?:i|we|just|then|had to|manually) )*(?:revert(?:ed)?|undid|undo|roll(?:ed)?(?: it)? back"
    r"|backed out|cleaned up)"
    r"(?: (?:it|the|my|our|that|this|last|changes?|commit|deploy(?:ment)?|release|everything|manually))*"
    r"(?:$|(?: \w+){0,3} (?:afterwards?|later|after that)$)",
    re.I,
)
_PROHIBITION = re.compile(r"(?:do not|don['\u2019]?t|never|avoid) (?!know|remember|mind)", re.I)
_RETRY = re.compile(
    r"(?:re-?(?:try|run)|(?:try|run)(?= .*again))(?: (?:it|the|step|job|again|once|twice|later))*", re.I
)


def best_fix(failures: list[Failure]) -> str:
    """The most frequent fix among the new failures, and of equals the latest. Without one, the latest old fix."""
    fixes = [(fix, failure.is_new) for failure in failures if (fix := _tidy(failure.fix))]
    fixes = [entry for entry in fixes if not is_retry(entry[0])] or fixes
    new = [fix for fix, is_new in fixes if is_new]
    if not new:
        return fixes[-1][0] if fixes else ""
    counts = Counter(map(_key, new))
    return max(reversed(new), key=lambda fix: counts[_key(fix)])


def instruction(fix: str) -> str | None:
    """Turns "Increased timeout to 60s" into "increase timeout to 60s". None where it starts with no known verb."""
    if _PROHIBITION.match(fix):
        return fix[0].lower() + fix[1:]
    first, space, rest = _EPILOGUE.sub("", _PREAMBLE.sub("", fix)).partition(" ")
    verb = _base(first.lower())
    # "Cache was stale" starts with a noun.
    if verb is None or re.match(r"(?:\S+ )?(?:is|was|were|had|has)\b", rest):
        return None
    return verb + _LATER_VERB.sub(lambda found: found[1] + (_base(found[2]) or found[2]), space + rest)


def is_setting(order: str) -> bool:
    return order.partition(" ")[0] in _SETTINGS.split()


def is_prohibition(order: str) -> bool:
    return bool(_PROHIBITION.match(order))


def is_retry(fix: str) -> bool:
    return bool(_RETRY.fullmatch(instruction(fix) or fix))


def _base(word: str) -> str | None:
    if word in _BASE:
        return _BASE[word]
    again = re.fullmatch(r"(re-?)(.+)", word)
    return again[1] + _BASE[again[2]] if again and again[2] in _BASE else None


def _tidy(fix: str) -> str:
    text = re.sub(r"(?<=[\w)])[.!]$", "", " ".join(re.sub(r"(?<=\w)\s*\n\s*", "; ", fix.strip()).split()))
    return "" if _NO_FIX.fullmatch(text) or _UNDOING.fullmatch(text) else text


def _key(fix: str) -> str:
    return (instruction(fix) or fix).casefold().replace(" the ", " ")
