"""Small talk: pleasantries, which say nothing, and short messages that lean on the turns before them. Pure."""

import re

from language.terms import count_terms, words

# No pleasantry is longer.
PLEASANTRY_CHARS = 120
# A message with more content words than this names its own subject.
FOLLOW_UP_WORDS = 4
QUESTION_MARKS = ("?", "？", "؟")

_COURTESY = re.compile(
    r"\b(?:thanks?|thx|tx|ty|cheers|hi|hiya|hello|hey|bye|goodbye|welcome|ok(?:ay)?|kk?|great|awesome|perfect|cool|nice"
    r"|lovely|wonderful|lol|ha(?:ha)+|wow|sorry|apologi[sz]e|certainly|absolutely|sure|of course|no (?:problem|worries)"
    r"|good (?:morning|afternoon|evening|night|luck|question)|(?:glad|happy|here) to help|hope (?:this|that) helps"
    r"|let me know|feel free|anything else|take care|see (?:you|ya)|got it|sounds good|appreciate"
    r"|gracias|hola|merci|bonjour|danke|hallo|grazie|ciao|obrigad[oa]|спасибо|привет)\b|谢谢|你好|ありがとう",
    re.IGNORECASE,
)
# Ignoring case makes a search several times slower, and a context searches every sentence.
_COURTESY_IN_LOWER_CASE = re.compile(_COURTESY.pattern)
# What may stand around those without saying anything more.
_PADDING = count_terms(
    """
    oh ah well really lot much many ton million help helpful assist assistance question need further anything else ask
    day today weekend evening later soon hear reach reaching contact contacting patience inconvenience trouble hesitate
    like thing everything mate guy man dear please pls super awesome idea good makes sense
    """
)
_ADDRESSED = re.compile(r"\b((?i:hi|hello|hey|thanks|thank you|bye|welcome)(?:[a-z ]{0,12},)?) [A-Z][a-z]+(?=[!,.]|$)")
_THANKS_OR_FAREWELL = re.compile(r"\b(?:thanks?|thx|ty|cheers|bye|goodbye|hi|hello|hey|lol)\b", re.IGNORECASE)
_YES_OR_NO = re.compile(r"\W*(?:yes|yeah|yep|yup|no|nope|nah|sure|ok|okay|please do|go ahead)\b", re.IGNORECASE)
_POINTS_BACK = re.compile(
    r"\b(?:same|usual|again|as before|last time|instead|(?:what|how) about|it|that|this|these|those|them|there|one)\b"
    r"|\A\W*(?:and|but|also|why)\b",
    re.IGNORECASE,
)
_ONESELF = re.compile(r"\b(?:(?:about|on|of|know|remember|describe) (?:me|myself)|who (?:am i|i am))\b", re.IGNORECASE)
_KNOWING = count_terms(
    "know remember recall tell everything anything thing stuff info information file stored saved learned learnt got"
    " far already actually please pls describe summarise summarize summary give hey hi ok u"
)


def has_courtesy(text: str) -> bool:
    return bool(_COURTESY_IN_LOWER_CASE.search(text.lower()))


def is_pleasantry(text: str) -> bool:
    """Greetings, thanks and offers of more help, with nothing else in them."""
    if len(text) > PLEASANTRY_CHARS:
        return False
    if not has_courtesy(text):
        return not any(map(str.isalnum, text))
    rest = _COURTESY.sub(" ", _ADDRESSED.sub(r"\1", text))
    return all(word.term in _PADDING or not word.typed[0].isalnum() for word in words(rest))


def needs_nothing(text: str, *, answers_a_question: bool) -> bool:
    """Whether a message calls for nothing from memory. "Sure" does where it accepts an offer, and "thanks" never."""
    is_courtesy = is_pleasantry(text) and any(map(str.isalpha, text))
    return is_courtesy and (not answers_a_question or bool(_THANKS_OR_FAREWELL.search(text)))


def asks_about_oneself(text: str) -> bool:
    """As "What do you know about me?", which names nothing to search for."""
    return bool(_ONESELF.search(text)) and all(word.term in _KNOWING for word in words(text))


def may_answer(text: str) -> bool:
    """Whether it could be the answer to a question. "Sure" and "no, thanks" could, but not "thanks"."""
    return bool(_YES_OR_NO.match(text)) or not needs_nothing(text, answers_a_question=True)


def is_follow_up(text: str, *, answers_a_question: bool) -> bool:
    """Whether it makes sense only after what was just said, as "same as last time" or "the large, please"."""
    count = sum(1 for _ in words(text[: PLEASANTRY_CHARS * 2]))
    is_answer = answers_a_question and not text.rstrip().endswith(QUESTION_MARKS)
    return not count or (count <= FOLLOW_UP_WORDS and (is_answer or bool(_POINTS_BACK.search(text))))


def without_pointers(text: str) -> str:
    """What a follow-up adds to the turns before it. "Yes, same as last time" would find every other yes."""
    rest = text[found.end() :] if (found := _YES_OR_NO.match(text)) else text
    return " ".join(_POINTS_BACK.sub(" ", rest).split())
