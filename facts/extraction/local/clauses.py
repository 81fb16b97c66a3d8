"""Clause splitting: a sentence into clauses, and a clause into its subject and its verb phrase."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from facts.extraction.local.frames import VERBS
from facts.extraction.local.nouns import PROPERTIES
from facts.extraction.local.phrases import is_content, is_word
from facts.extraction.local.sentences import Tokens, lowered
from facts.extraction.local.words import ADVERBS, ARTICLES, AUXILIARIES, MONTHS, OPENERS, OWN, STOPS, TIMES, words

MOST_SUBJECT_TOKENS = 10
_CUTS = words(", ; : - – ( and but so because while whereas although though since then")
_SUBJECTS = words("i we he she it they you that this there")
# Verbs that follow the subject of a report, and that no ending gives away.
_REPORTING = words("put took broke ran went got came hung froze threw gave made lost fails crashes hangs takes breaks")
# After "keep", these are what is kept. Other words in -ing are what goes on happening.
_KEPT = words("""
    billing logging staging training pricing shipping marketing accounting booking routing tracking monitoring
    reporting meeting onboarding pending everything
""")
_INTENDING = words("plan plans want wants hope hopes intend intends expect expects")
_SAME = {"am": "is", "are": "is", "were": "was", "have": "has"}
_WHEN = "|".join(sorted(TIMES | MONTHS))
_LEAD = re.compile(
    rf"(by the way|for the record|for what it is worth|to be (honest|clear)|just so you know|in fact|of course|heads up"
    rf"|(as you know|keep in mind|(do not forget|remember|note)|it turns out|turns out)( that)?|for (context|reference)"
    rf"|(fun|quick|good|big) (fact|note|news|update)|these days|right now|at (work|home|present|the moment)"
    rf"|(as of|since|in|on|last|this|earlier|back in|every|from|for) (\S+ ){{0,2}}?(({_WHEN})s?|\d{{4}})( \d+| on)?"
    rf"|(\S+ ){{1,4}}ago) "
)
_FINDING = re.compile(r"you (can|will) (find|reach|access|see) (?P<what>(?!me )(\S+ ){1,5}?)at ")
_BYGONE = re.compile(
    r"(until|back (then|when)|as a (kid|child|teen|student)|when i was|growing up|formerly|previously) "
)


@dataclass(frozen=True)
class Predicate:
    tokens: Tokens
    # Negated, or said to be over.
    denied: bool


def is_verb(token: str) -> bool:
    return token in AUXILIARIES or token in VERBS or token == "used"


def plain(sentence: Tokens) -> Tokens:
    """Turns a label ("Wiki URL: ...") and an aside after the subject ("Ada, our designer, lives ...") into clauses."""
    if ":" in sentence[1:6]:
        at = sentence.index(":")
        label, rest = sentence[:at], sentence[at + 1 :]
        if label[-2:] == ["is", "here"]:
            return [*label[:-1], "at", *rest]
        if label and rest and not any(token in AUXILIARIES for token in label + rest):
            keyed = label[-1].lower() in PROPERTIES or "://" in rest[0]
            return [*label, "is", *rest] if keyed and opened(label) else sentence
    if found := _FINDING.match(lowered(sentence)):
        start, end = (found.string.count(" ", 0, at) for at in found.span("what"))
        return [*sentence[start:end], "is", *sentence[end:]]
    marks = [at for at, token in enumerate(sentence[:14]) if token in (",", "(", ")")]
    if len(marks) > 1 and marks[0] <= 3 and any(map(is_verb, sentence[marks[1] + 1 : marks[1] + 3])):
        name, aside, rest = sentence[: marks[0]], sentence[marks[0] + 1 : marks[1]], sentence[marks[1] + 1 :]
        if aside and opened(name) and all(is_content(token) or token == "The" for token in name):
            if aside[0] in ("who", "which"):
                return [*name, *aside[1:], ";", *name, *rest]
            if aside[0] in ARTICLES | OWN:
                return [*name, "is", *aside, ";", *name, *rest]
    return sentence


def clauses(sentence: Tokens) -> Iterator[Tokens]:
    """Each but the first starts with the word or mark that joins it to the one before."""
    start, quoted = 0, False
    for at, token in enumerate(sentence):
        quoted ^= token == '"'
        if at > start and not quoted and token in _CUTS and _opens_clause(sentence[at + 1 : at + 14], token):
            before = opened(sentence[start:at])
            if token == "and" and 0 < len(before) <= 3 and not any(map(is_verb, before)):
                continue
            if before:
                yield sentence[start:at]
            start = at
    yield sentence[start:]


def _opens_clause(tokens: Tokens, joiner: str) -> bool:
    tokens = opened(tokens)
    if not tokens or tokens[0].lower() in _SUBJECTS or joiner in (";", "but"):
        return bool(tokens)
    if joiner == "and" and tokens[0] in _INTENDING and tokens[1:2] == ["to"]:
        return True
    for at, token in enumerate(tokens[:-1]):
        if is_verb(token) and is_word(tokens[at + 1]) and tokens[at + 1] not in _CUTS:
            return joiner != "because" or at == 0
        if not (is_content(token) or token.lower() in ARTICLES | OWN | ADVERBS | {"'s", "of"}):
            break
    return False


def opened(clause: Tokens) -> Tokens:
    """Without the greetings, joiners and time phrases that come before the subject."""
    while clause:
        if clause[0] in _CUTS and clause[0] != "since":
            clause = clause[1:]
        elif lead := _LEAD.match(lowered(clause[:7])):
            clause = clause[lead.group().count(" ") :]
        elif clause[0] == '"' or lowered(clause[:2]) in ("no longer ", "no one ") or _is_quantifier(clause):
            break
        elif not is_word(clause[0]) or clause[0].lower() in OPENERS or clause[0].lower() in ADVERBS:
            clause = clause[1:]
        else:
            break
    return clause


def _is_quantifier(clause: Tokens) -> bool:
    return clause[0].lower() == "no" and len(clause) > 1 and is_content(clause[1])


def is_bygone(clause: Tokens) -> bool:
    return bool(_BYGONE.match(lowered(clause[:4])))


def splits(clause: Tokens) -> Iterator[tuple[Tokens, Predicate]]:
    """Each way to read the clause as a subject, which may be left out, and a predicate."""
    for at, token in enumerate(clause[: MOST_SUBJECT_TOKENS + 1]):
        low = token.lower() if at == 0 and token != "Will" else token
        if low in ("like", "love") and at == 1 and clause[0].endswith("s") and clause[0].istitle():
            return
        if low in ("keep", "keeps") and _goes_on(clause[at + 1 : at + 2]):
            return
        if at and _ends_subject(clause[at - 1], low, clause[at + 1 : at + 3]):
            continue
        if is_verb(low) or (low in ("no", "never") and at + 1 < len(clause)):
            subject = clause[:at]
            while subject and subject[-1] in ADVERBS | {","}:
                subject = subject[:-1]
            yield subject, _predicate([low, *clause[at + 1 :]])
            if low in AUXILIARIES or low in STOPS or (low == "used" and clause[at + 1 : at + 2] == ["to"]):
                return


def _goes_on(after: Tokens) -> bool:
    """ "Keeps crashing", as against "keeps billing data"."""
    return any(word.islower() and word.endswith("ing") and word not in _KEPT for word in after)


def _ends_subject(before: str, word: str, after: Tokens) -> bool:
    """Whether what looks like a verb is a noun with the real verb after it: "the CSV import failed"."""
    is_bare = word + "s" in VERBS or word + "es" in VERBS
    if not after or word in AUXILIARIES or not is_content(before) or not (is_bare or word.endswith("s")):
        return False
    if after[0] not in _REPORTING and not re.fullmatch(r"[a-z]{2,}[a-df-z]ed", after[0]):
        return False
    # "Atlas imports signed files" has an object, and a verb that agrees with its subject.
    return (is_bare and not before.endswith("s")) or not (after[1:] and is_content(after[1]))


def _predicate(tokens: Tokens) -> Predicate:
    kept: Tokens = []
    denied, at = False, 0
    while at < len(tokens):
        token, pair = tokens[at], tokens[at : at + 2]
        if pair == ["no", "longer"] or (pair == ["used", "to"] and not kept):
            denied, at = True, at + 1
        elif token in ("not", "never") and kept != ["can"]:
            denied = True
        elif token in ("do", "does") and pair[-1] in VERBS | ADVERBS | {"not"}:
            pass
        elif token in AUXILIARIES or token == "not":
            kept.append("is" if token == "be" and not kept else _SAME.get(token, token))
        elif token not in ADVERBS:
            break
        at += 1
    rest = tokens[at:]
    # "Depends heavily on"
    return Predicate(kept + rest[:1] + [each for at, each in enumerate(rest[1:]) if at or each not in ADVERBS], denied)
