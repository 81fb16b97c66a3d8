"""Whether an English question asks how things were before a change, rather than how they are. Pure.

The past tense alone does not: "What did we pick for the queue?" wants the choice that stands.
"""

import re

from language.sentences import spans

# In a pasted page, the question stands at the end.
READ_CHARS = 600

_PAST_TENSE = re.compile(r"\b(?:did|was|were|had)(?:n't)?\b|^\W*(?:who|what|which)(?: \w+){0,2} (?:\w+ed|ran|led)\b")
_PRESENT_TENSE = re.compile(r"\b(?:is|are|am|do|does|will|should|can|shall)\b|\b(?:what|where|when|who)'s\b")
_NOW = re.compile(r"(?<!before )(?<!until )\b(?:now|nowadays|currently|these days|at the moment|any ?more)\b")
# "As I told you before" and "our previous chat" place the telling in the past, not what was told.
_OF_THE_TELLING = re.compile(
    r"\b(?:sa(?:y|id)|tell|told|mention|discuss|talk|ask|g[ai]ve|share|spoke)\w*"
    r"(?: (?:you|me|us|about|it|this|that))* (?:before|earlier|previously)\b"
    r"|\b(?:previously|earlier) (?:said|told|mentioned|discussed|shared|gave)\b"
    r"|\b(?:previous|earlier|prior|first) (?:conversation|chat|message|session|discussion|answer)s?\b"
)
_WHOSE = r"(?:\b(?:my|our|your|his|her|their|its|the)|'s)"
_ORIGIN = re.compile(
    r"\b(?:originally|initially|at first|to (?:begin|start) with|(?:at|in) the (?:very )?(?:start|beginning)(?! of))\b"
    rf"|(?:^|{_WHOSE} )(?:original|initial|earliest)\b"
)
_ORIGIN_IN_THE_PAST = re.compile(r"\bfirst\b(?! (?:name|week|day|thing|time)\b)")
_FORMER = re.compile(
    r"(?<!\bis )(?<!\bare )(?<!\bbe )(?<!\bget )(?<!\bgot )(?<!'m )(?<!'s )(?<!\bbeing )(?<!\bgetting )\bused to\b"
    r"|\b(?:previous(?:ly)?|former(?:ly)?|in the past(?! \w)|back then|before (?:that|this|then)\W*$)"
    rf"|(?:^|{_WHOSE} )(?:old|earlier|prior|ex)\b"
    r"|\b(?:my|our|your|his|her|their) last (?:job|employer|company|address|flat|apartment|house|home|car|phone)\b"
)
_FORMER_IN_THE_PAST = re.compile(
    r"\b(?:before|beforehand|prior to|until|earlier|back when|at the time)\b"
    r"|\buse to (?:be|live|work|have|use|go|do|drive|own)\b"
    r"|\b(?:mov|switch|chang|migrat|upgrad|renam|push|reschedul)\w* (?:\w+ ){0,3}(?:from|off)\W*$"
)
_BARE_BEFORE = re.compile(r"\bbefore\W*$")


def asks_about_past(text: str) -> bool:
    """As "Where did I live before?" and "What is my old address?" do."""
    return asks_about_origin(text) or any(
        _FORMER.search(each)
        or _BARE_BEFORE.search(each)
        or (_PAST_TENSE.search(each) and _FORMER_IN_THE_PAST.search(each))
        for each in _questions(text)
    )


def asks_about_origin(text: str) -> bool:
    """It wants the first of several values, not the one before the last."""
    return any(
        _ORIGIN.search(each) or (_PAST_TENSE.search(each) and _ORIGIN_IN_THE_PAST.search(each))
        for each in _questions(text)
    )


def is_in_past_tense(text: str) -> bool:
    return any(_PAST_TENSE.search(each) for each in _questions(text))


def is_in_present_tense(text: str) -> bool:
    return not is_in_past_tense(text) and _PRESENT_TENSE.search(_plain(text)) is not None


def _questions(text: str) -> list[str]:
    """The sentences that ask, or all if none does, but for those that ask about now."""
    text = _plain(text)
    sentences = [text[start:end] for start, end in spans(text)]
    asking = [each for each in sentences if "?" in each] or sentences
    return [_OF_THE_TELLING.sub(" ", each) for each in asking if not _NOW.search(each)]


def _plain(text: str) -> str:
    return text[-READ_CHARS:].lower().replace("’", "'")
