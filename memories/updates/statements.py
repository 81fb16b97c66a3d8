"""Statements: the clauses of a text that assert something, each with its subject, its values and its cue words."""

import re
from dataclasses import dataclass
from itertools import groupby, islice, pairwise

from language.clauses import own_clauses
from language.small_talk import is_pleasantry
from language.terms import BASE_FORMS, stems, words
from memories.updates.links import Span

# People say what has changed early in a turn, and what follows is mostly pasted.
READ_CHARS = 2_000
MOST_STATEMENTS = 12

# Classes of words, so that what is learned of one holds for the rest. Their weights are fitted, as are single words'.
# A change to these, or to anything here, calls for `python -m benchmarks.fit_topics`.
CUES = {
    name: re.compile(rf"\b(?:{pattern})\b")
    for name, pattern in {
        "now": r"now|nowadays|these days|as of|from (?:here|today|this|next)|going forward|since|for good|officially",
        "swap": r"instead|rather than|(?:switch|swap|chang|replac|migrat|mov|relocat|transferr?|trad|shift|upgrad"
        r"|downgrad|renam|reassign|reschedul|rebook|postpon|push|bump|updat|revis|adjust|convert)(?:e|ed|es)?"
        r"|t(?:ook|aken) over|over to",
        "end": r"no longer|any ?more|no more|quit|stopped|stop|left|g[ai]ven? up|sold|cancell?ed|dropped|ditched|ended"
        r"|scrapped|closed|gone|off|over|rid|died|passed away|broke up|split|resigned|retired|ex|done with",
        "start": r"new|started|joined|first (?:day|week|night|month|shift)|finally|became|settl(?:ed|ing)|signed",
        "amount": r"up to|down to|(?:increas|decreas|rais|reduc|lower|extend|improv|reach|upp|slipp|delay)ed"
        r"|gr[eo]wn?|risen|rose|went (?:up|down)|cut",
        "correction": r"actually|correction|sorry|meant|typo|turns out|after all|scratch|second thoughts?|forget|wrong",
        "addition": r"also|too|as well|another|second|both|plus|extra",
        "unreal": r"if|might|may(?! \d)|maybe|would|could|should|i'd|wish|hop(?:e|ing)|think(?:ing)? (?:of|about)"
        r"|consider(?:ing)?|dream|some ?day|one day|wants?|plan(?:ning)? (?:to|on)|going to|wonder(?:ing)?|whether"
        r"|goal|aim(?:ing)?|tempted|evaluating|looking (?:at|into|for)|appl(?:y|ied)|interview|almost|nearly",
        "musing": r"worried|concerned|curious|wondering|not sure|stuck|trying to|considering|deciding|gonna|let's|i'll"
        r"|i think|i feel|i'm feeling|need help|i've never|heard",
        "past": r"used to|years ago|as a (?:kid|child|student|teenager)|when i was|grew up|back in|before|once"
        r"|last (?:year|summer)|in (?:19|20)\d\d",
        "passing": r"visit(?:ing|ed)?|holiday|vacation|trip|weekend|conference|borrowed|rented|tried|staying|tonight"
        r"|this (?:once|one|week)|for (?:a|the|two|three) (?:few )?(?:day|week|night|afternoon)s?|temporar(?:y|ily)",
        "same": r"still|as always|as usual|as you know|again",
        "negation": r"not|no|never|\w+n't|dont|cant",
        "you": r"you|your|you're",
        "relative": r"sister|brother|mum|mom|mother|dad|father|parents|friend|colleague|coworker|neighbou?r|cousin|aunt"
        r"|uncle|son|daughter|wife|husband|flatmate|roommate|he|she|his|her|their",
    }.items()
}

_VALUES = re.compile(
    r"(?P<address>[\w.+-]{1,64}@[\w.-]+|(?<!\w)/\w[\w/.-]*)"
    r"|(?P<time>\b\d{1,2}(?::\d\d)? ?[ap]m\b|\b\d{1,2}:\d\d\b|(?<=\bat )\d{1,2}\b(?![%,.]?\d|%)|\bnoon\b)"
    r"|(?P<weekday>\b(?:mon|tues|wednes|thurs|fri|satur|sun)day)"
    r"|(?P<date>\b(?:january|february|march|april|may(?= \d)|june|july|august|september|october|november|december)"
    r"(?: \d{1,2}\b)?|\b\d{1,2}(?:st|nd|rd|th)\b)"
    r"|(?P<money>[$€£]\d+(?:[,.]\d+)*|\b\d+(?:[,.]\d+)*(?:k\b| (?:euros|dollars|pounds)))"
    r"|(?P<percent>\b\d+(?:\.\d+)?%)"
    r"|(?P<number>\d+(?:[,.]\d+)*|\b(?:two|three|four|five|six|seven|eight|nine|ten|twelve)\b)"
)
_TOKEN = re.compile(r"\w+(?:['.:,-]\w+)*")
_NAME = re.compile(r"(?<=\s)(?!I\b)[a-z]?[A-Z]\w+")

_SELF = frozenset(["i", "i'm", "i've", "i'd", "i'll", "im", "ive", "my", "me"])
_WE = frozenset(["we", "we're", "we've", "we'll", "our", "us"])
_OPENERS = frozenset("so ok and but well actually finally just oh btw fyi hey yeah also now since as sorry".split())  # noqa: SIM905
_DETERMINERS = frozenset(["the", "my", "our", "a", "an", "that", "this", "her", "his", "their", "your"])
_AUXILIARIES = frozenset("is are was were has have had will can should does do isn't been got went left now".split())  # noqa: SIM905
_THIRD_PERSON = re.compile(r"\bI (\w+s)\b")
_FIRST_PERSON = {"is": "am", "has": "have", "was": "was", "does": "do", "goes": "go"}
_LONGEST_SUBJECT = 6


@dataclass(frozen=True, eq=False)
class Statement:
    text: str
    span: Span
    tokens: tuple[str, ...]
    terms: frozenset[str]
    cues: frozenset[str]
    # By their sort: a time, a date, an amount of money, a name and so on.
    values: dict[str, set[str]]
    # The terms before the verb. Empty where that is the speaker, or left out.
    subject: frozenset[str]

    @property
    def says_i(self) -> bool:
        return not _SELF.isdisjoint(self.tokens)

    @property
    def says_we(self) -> bool:
        return not _WE.isdisjoint(self.tokens)

    @property
    def has_bare_subject(self) -> bool:
        """As a name is, or "she"."""
        return self.tokens[0] in ("he", "she") or (bool(self.subject) and self.tokens[0] not in _DETERMINERS)

    @property
    def is_event(self) -> bool:
        """It opens in the past tense."""
        opening = self.tokens[:4]
        is_past = any(token.endswith("ed") or token in BASE_FORMS or token in ("was", "had") for token in opening)
        return is_past and {"is", "are", "i'm", "we're"}.isdisjoint(opening)

    def wording(self) -> set[str]:
        """Its words, pairs of words, cues and sorts of value: what the topic model has weights for."""
        shapes = stems("0" if token[0].isdigit() else token for token in self.tokens)
        return {
            *("0" if token[0].isdigit() else token for token in self.tokens),
            *(f"{first} {second}" for first, second in pairwise(["^", *shapes, "$"])),
            *(f"term:{term}" for term in self.terms if not term[0].isdigit()),
            *(f"cue:{cue}" for cue in self.cues),
            *(f"value:{sort}" for sort in self.values),
        }

    def template(self, *, names: bool) -> list[str]:
        """Its words with the sort of each value in the value's place, and without "now"."""
        text = _NAME.sub("name", self.text) if names else self.text
        text = _VALUES.sub(lambda value: "number" if value.lastgroup == "time" else f"{value.lastgroup}", text.lower())
        return [token for token, _ in groupby(_TOKEN.findall(text)) if token != "now"]

    def as_said_by(self, name: str) -> "Statement | None":
        """For Tove, "Tove works at Orlo" is "I work at Orlo". None if it does not name them."""
        first_name = name.split()[0] if name.strip() else ""
        if not first_name or first_name.casefold() not in self.text.casefold():
            return None
        pattern = rf"\b(?:the )?(?:{re.escape(name)}|{re.escape(first_name)})\b(['’]s)?"
        text, count = re.subn(pattern, lambda found: "my" if found[1] else "I", self.text, flags=re.I)
        own = statement(
            _THIRD_PERSON.sub(lambda verb: f"I {_FIRST_PERSON.get(verb[1], verb[1][:-1])}", text), self.span
        )
        # In "Thanks Tove, I've moved" she is only spoken to.
        return own if count and own.tokens[:1] != self.tokens[:1] and not re.match(r"I[,!]", text) else None


def statements_in(text: str) -> list[Statement]:
    """A question counts only for a number that it takes for granted: "how do I sort my 52 sources?"."""
    found = (
        (statement(clause.text, (clause.start, clause.end)), clause.is_question)
        for clause in own_clauses(text)
        if not (clause.is_supposed or clause.text.endswith(":") or is_pleasantry(clause.text))
    )
    stating = (each for each, asks in found if not asks or (each.says_i and each.values.keys() - {"name"}))
    return list(islice((each for each in stating if each.terms and len(each.tokens) >= 2), MOST_STATEMENTS))


def statement(text: str, span: Span = (0, 0)) -> Statement:
    lower = text.lower().replace("’", "'")
    tokens = tuple(_TOKEN.findall(lower))
    values: dict[str, set[str]] = {}
    for value in _VALUES.finditer(lower):
        values.setdefault(value.lastgroup or "", set()).add(value[0])
    if names := {name.lower() for name in _NAME.findall(text) if not _VALUES.match(name.lower())}:
        values["name"] = names
    cues = frozenset(name for name, pattern in CUES.items() if pattern.search(lower))
    return Statement(text, span, tokens, _terms(text), cues, values, _subject(tokens))


def _terms(text: str) -> frozenset[str]:
    return frozenset(word.term for word in words(text))


def _subject(tokens: tuple[str, ...]) -> frozenset[str]:
    start = next((at for at, token in enumerate(tokens) if token not in _OPENERS), 0)
    opening = tokens[start : start + _LONGEST_SUBJECT + 2]
    for at, (token, following) in enumerate(pairwise([*opening, ""])):
        if token in _SELF | _WE and token not in _DETERMINERS:
            break
        is_noun = at == 0 or opening[at - 1] in _DETERMINERS
        is_past = token.endswith("ed") or token in BASE_FORMS
        is_present = token.endswith("s") and not token.endswith(("'s", "ss")) and following not in _AUXILIARIES
        if token in _AUXILIARIES or (is_past and (at == 0 or not is_noun)) or (is_present and not is_noun):
            return _terms(" ".join(opening[:at]))
    return frozenset()
