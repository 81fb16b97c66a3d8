"""The clauses of a turn that are its speaker's own words: not pasted, quoted, supposed or played."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from language import sentences
from language.attribution import own_words

# People say who they are in their own few lines. What runs on beyond this is a document.
READ_CHARS = 8_000
LONGEST_CLAUSE = 300

_SUPPOSING = re.compile(
    r"\b(?:suppos(?:e|ing)|imagine|hypothetically|let['’]?s say|what if|assuming|in (?:the|my|this) (?:game|story)"
    r"|(?<!sure )(?<!know )(?<!check )(?<!see )(?<!me )if(?! you\b| (?:that|it) (?:helps|matters)))\b",
    re.I,
)
_CONDITION = re.compile(r"(?:if|when|whenever|every time|any time|each time)\b[^,]{1,120},", re.I)
# "My" begins a clause only if a verb follows, which it does not in "with my wife and our two cats".
_SUBJECT = r"(?:(?:i|im|ive|we|s?he)\b|(?:my|our)(?: [\w-]+){1,3}(?:['’]s| (?:\w+s|are|have|can\S*|do\S*)) \w)"
_REQUEST = (
    r"(?:what|how|which|where|why|any|(?:can|could|would|will|do) (?:you|u|i)|should|is (?:it|there|this|that)"
    r"|are there|does)\b"
)
_BREAK = re.compile(
    rf"(?<!\s)(?:\s*;\s+|(?:,\s+|\s+[-–—]+\s+|—)(?={_SUBJECT}|{_REQUEST})"
    r"|,?\s+(?:and|but|so|because|cause|cos|since|though|although|plus|also|btw)(?: also)?,?\s+"
    rf"(?={_SUBJECT}|{_REQUEST}|(?:please|pls|stop|keep|don['’]?t|this)\b)"
    rf"|,?\s+(?:given|considering|seeing as|(?:bear|bearing|keeping) in mind)(?: that)?\s+(?={_SUBJECT})"
    r"|,\s+(?:so|but)\s+|\s+(?=(?:can|could) (?:you|u)\b)"
    r"|\s+(?:for|with)\s+(?=(?:my|our) (?:[\w-]+,? ){1,4}who\b))",
    re.I,
)
_QUESTION = re.compile(
    r"(?:hey,? )?(?:any(?= advice| \w+s\b)|what['’]?s?|how|which|where|why|who|is|are|does"
    r"|(?:am|do|can|could|should|would|will|did) (?:i|we|you|u))\b",
    re.I,
)
# What a question takes for granted: "is this safe with my nut allergy?"
_GRANTED = re.compile(
    r"\b(?:(?:my|our) (?:[\w'’-]+ ){0,3}(?:allerg(?:y|ies)|intolerance)(?: to \w+)?"
    r"|(?<!if )(?<!whether )(?<!think )(?<!say )(?:i['’]?m|i am) (?:\w+ )?allergic to [^,.?!]{1,60}"
    r"|as an? (?:diabetic|vegan|vegetarian|co?eliac|asthmatic))\b",
    re.I,
)
_SOMEBODY = re.compile(r"(?:(?:my|our) (?:\w+ )?)?\w+", re.I)
_OPENER = re.compile(r"(?:[-*•] +|(?:oh|and|also|btw|fyi|ok|okay|well|so|but|anyway|by the way|yeah)[,:!]? +)+", re.I)


@dataclass(frozen=True)
class Clause:
    start: int
    end: int
    text: str
    is_question: bool = False
    # It follows an "if" or a "suppose".
    is_supposed: bool = False


def own_clauses(text: str) -> Iterator[Clause]:
    own = own_words(text[:READ_CHARS])
    for start, end in sentences.spans(own):
        yield from _clauses(own, start, end)


def _clauses(text: str, start: int, end: int) -> Iterator[Clause]:
    supposing = _SUPPOSING.search(text, start, end)
    condition = _CONDITION.match(text, start, end)
    found = _BREAK.finditer(text, condition.end() if condition else start, end)
    breaks = [each.span() for each in found if not _is_joint_subject(text, start, each)]
    first = start
    for stop, following in [*breaks, (end, end)]:
        if opener := _OPENER.match(text, first, stop):
            first = opener.end()
        said = text[first:stop].rstrip(", ")
        # The mark at the end belongs to the question, not to a reason that is given after it.
        has_mark = said.endswith(("?", "？"))
        is_question = bool(_QUESTION.match(said)) or (has_mark and first == start)
        if has_mark and not is_question:
            said = said.rstrip("?？")
        is_supposed = bool(supposing and supposing.start() < first + 12 and not _is_aside(text, supposing, first))
        if (is_question or len(said) > LONGEST_CLAUSE) and (granted := _GRANTED.search(text, first, stop)):
            yield Clause(*granted.span(), granted[0], is_supposed=is_supposed)
        elif said and len(said) <= LONGEST_CLAUSE:
            yield Clause(first, first + len(said), said, is_question, is_supposed)
        first = following


def _is_joint_subject(text: str, start: int, found: re.Match[str]) -> bool:
    """As in "my wife and I"."""
    return found[0].strip() == "and" and bool(_SOMEBODY.fullmatch(text, start, found.start()))


def _is_aside(text: str, supposing: re.Match[str], first: int) -> bool:
    """A reason that follows "if" is no part of the condition: "tell me if it has nuts, because I'm allergic"."""
    between = text[supposing.end() : first]
    return supposing[0].lower() == "if" and bool(re.search(r"\b(?:because|cause|cos|since|given|but)\b|[;—]", between))
