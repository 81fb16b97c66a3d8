"""Hedge detection: whether the speaker vouches for what a sentence says."""

import re

from facts.extraction.local.sentences import Tokens, lowered


def _any(phrases: str) -> re.Pattern[str]:
    return re.compile(rf"(?:^| )(?:{phrases}) ")


_ASKING = re.compile(
    r"((so|and|but|hey|ok|well|please) (, )?)*(do|does|did|is|are|was|were|have (you|we|i)|has|had i|can|could|would"
    r"|should|will (you|we|it|the|i)|what|who|where|which|why|how|say|let us|check|verify|confirm|ensure|make sure|ask"
    r"|tell|find out|see|write|translate|repeat|todo|to do|goal|plan|idea|proposal|example|question|wish|guess) "
)
_UNREAL = _any(
    r"if|unless|whether|suppose|supposing|imagine|pretend|pretending|assume|assuming|hypothetical(ly)?|in theory"
    r"|ideally|in (an? (ideal|perfect|other)|another|my dreams?)|in (the|my|this) (story|novel|game|film|movie)"
    r"|dreamt|dreamed|for example|for instance|e\.g\.|as long as|provided that|in case|role-?play|yeah (, )?right"
    r"|said no one|or so|i (think|guess|believe|reckon|hope|bet) [.!)]|not sure|/s|afaik|iirc|, (maybe|probably|right)"
)
_JOKE = _any(r"(just|only|am|was) (kidding|joking)|jk|that (was|is) a (joke|lie)|not really [.!]|i lied|scratch that")
_CORRECTION = _any(r"i meant?(?! it| ,| that)|no (, )?wait|wait (, )?no|make that|correction :|typo|or rather|oops")
_OOPS = re.compile(r"((sorry|actually|no) , (\S+ ){1,3}([.!] )?$|\*\w|actually (, )?no )")
_HEDGE = _any(
    r"maybe|perhaps|probably|possibly|apparently|supposedly|allegedly|reportedly|presumably|hopefully|likely|might"
    r"|seems?|appears?|looks like|sounds like|thinks?|thought|guess|believes?|reckons?|suspects?|doubt|bet|hopes?"
    r"|hoping|wish|wishes|wonder|wondering|says?|said|claims?|claimed|told|tells|heard|according to|rumou?rs?|denied"
    r"|denies|not true|false that|a myth|wants?|wanted|plans? to|planning|considering|suggests?|suggested|proposed?"
    r"|expects?|should|would|could|almost|nearly|one day|someday|some day|feel like|feels like|insists?|assumed"
    r"|lied"
)
_FUTURE = _any(r"tomorrow|soon|eventually|next (week|month|year|summer|winter|spring|autumn|fall|quarter|\w+day)")


def is_claim(sentence: Tokens) -> bool:
    text = lowered(sentence)
    return not (
        "?" in sentence or _ASKING.match(text) or _UNREAL.search(text) or _JOKE.search(text) or _mends_itself(text)
    )


def _mends_itself(text: str) -> bool:
    """As "I live in Ghent, sorry, I meant Bruges"."""
    return bool((found := _CORRECTION.search(text)) and found.start() > 10)


def takes_back(sentence: Tokens) -> bool:
    """A short "just kidding", or a correction, undoes the sentence before it."""
    text = lowered(sentence)
    return (len(sentence) <= 8 and bool(_JOKE.search(text))) or bool(_CORRECTION.search(text) or _OOPS.match(text))


def is_hedged(clause: Tokens) -> bool:
    """A guess, wish or report. It also covers the clauses that follow."""
    names_hidden = ["_" if at and token.istitle() and token != "I" else token for at, token in enumerate(clause)]
    return bool(_HEDGE.search(lowered(names_hidden)))


def is_future(clause: Tokens) -> bool:
    return bool(_FUTURE.search(lowered(clause)))


def introduces_quote(clause: Tokens) -> bool:
    return bool(clause) and clause[-1].lower() in (
        "wrote",
        "writes",
        "replied",
        "asked",
        "joked",
        "reads",
        "quote",
        "example",
    )
