"""Sentence classification: what a sentence is about, and whether it states a goal, a failure or an outcome. Pure, and
for English.
"""

import re
from collections.abc import Iterator

from language import sentences
from language.negations import has_negation
from language.terms import count_terms, words

# Longer ones are rarely plain statements, and would not quote well.
LONGEST_SENTENCE = 400


def any_of(choices: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{choices})\b".replace("'", "['’]"), re.I)


_UNSURE = any_of("if|maybe|might|perhaps|possibly|would|could|wish|someday|one day|some day|sometime|eventually")
_FIRM = r"(?:(?:really|also|still|now|definitely) )?"
_INTENTION = re.compile(
    rf"(?:\b(?:I|we|(?-i:[A-Z]\w+))(?:['’]m|['’]re| am| are| is)? {_FIRM}"
    r"(?:plans?|planning|intends?|aims?|aiming|promised|resolved|determined) to"
    r"|\A(?:I|we) (?:(?:still|really) (?:need|have|want)|need|want) to"
    r"|\b(?:my|our|the|\w+['’]s) (?:\w+ )?(?:goal|plan|aim|objective)(?: \w+ \w+(?: \w+)?)? is to"
    r"|\A\W*(?:goal|to-?do|action item|next step):|\A(?:please )?remind me to) (?P<aim>[^,;!–—]+?)(?: - |[,;!–—]|\Z)",
    re.I,
)
# An attitude has no moment at which it is done, and "it" means nothing weeks later.
_VAGUE_AIM = re.compile(
    r"(?:keep|continue|stay|be|remain|feel|help|show|give|share|thank|say|tell|know|hear|see|let|admit|ask|use|spread"
    r"|live|empower|inspire|appreciate|enjoy|find a (?:better )?way|make (?:a difference|sure|the most))"
    r"\b|(?:\w+ ){1,2}(?:it|them|that|this|those|these|you|your|something)\b",
    re.I,
)
_FAILURE = any_of(
    "fail(?:s|ed|ing|ure)?|crash(?:es|ed|ing)?|tim(?:ed|es|ing) out|timeouts?|outage|went down|broke|errored"
    "|exception|out of (?:memory|disk|space)|oom|deadlock(?:ed)?|unreachable|leak(?:s|ed|ing)|jammed"
)
_OUTCOME = any_of(
    "done|finished|completed?|achieved|shipped|launched|fixed|resolved|solved|renewed|paid|submitted|sent"
    "|cancell?ed|called off|postponed|rescheduled|moved to|dropped the|abandoned|gave up|no longer"
)
_PROSPECTIVE = any_of(r"will|\w+'ll|must|should|to be|needs?|once|until|when|almost|nearly|half")
_FILLER = frozenset(count_terms("get go make take new really also still soon next start try time thing lot week year"))
FAILURE_TERMS = frozenset(count_terms("fail failure error problem issue today yesterday morning night happened"))


def spans(text: str) -> Iterator[tuple[int, int]]:
    return ((start, end) for start, end in sentences.spans(text) if end - start <= LONGEST_SENTENCE)


def gist(text: str) -> frozenset[str]:
    """Its content words. A bare number says when or how much, and not what."""
    return frozenset(word.term for word in words(text) if not word.term[0].isdigit()) - _FILLER


def is_plain(sentence: str) -> bool:
    """Not a question, a guess or a denial."""
    sentence = re.sub(r"can['’]t wait|don['’]t forget|do not forget", "", sentence, flags=re.I)
    return "?" not in sentence and not _UNSURE.search(sentence) and not has_negation(sentence)


def aim_of(sentence: str) -> str | None:
    found = _INTENTION.search(sentence)
    if not found or not is_plain(sentence) or _VAGUE_AIM.match(found["aim"]) or not gist(found["aim"]):
        return None
    return found["aim"]


def reports_failure(sentence: str) -> bool:
    return bool(_FAILURE.search(sentence)) and is_plain(sentence) and not reports_outcome(sentence)


def reports_outcome(sentence: str) -> bool:
    """That something is done, mended or off."""
    plain = is_plain(re.sub("no longer", "", sentence, flags=re.I))
    return plain and bool(_OUTCOME.search(sentence)) and not _PROSPECTIVE.search(sentence)


def alike(one: frozenset[str], other: frozenset[str]) -> bool:
    """Whether two gists share most of the shorter one."""
    return bool(one and other) and len(one & other) > 0.7 * min(len(one), len(other))
