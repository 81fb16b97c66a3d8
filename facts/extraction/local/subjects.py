"""Subject resolution: who or what a clause is about."""

from dataclasses import dataclass

from facts.extraction.local import nouns
from facts.extraction.local.phrases import chunk, is_content, is_identifier, is_named, is_number, is_proper, is_vague
from facts.extraction.local.sentences import Tokens, written
from facts.extraction.local.words import OPINIONS, TIMES, among, singular, words
from facts.statements import Statement

# Subjects of sayings, and verbs that open an order.
_GENERIC = words("""
    nature art music family kid children men women success happiness money change growth practice patience kindness
    creativity business dance fashion animal pet dog cat friend love sport exercise health science history let try use
    add run make keep set put get go stop start restart deploy test install remove give take need glad looks sounds
    gotta gonna wanna hard nice
""")
_RECURRING = words("daily nightly weekly monthly")
_QUALIFIERS = words("older younger little big elder eldest oldest youngest new twin baby current own")
# A password manager is not one's manager, nor a voice assistant one's assistant. A line manager is.
_COMPOUND_HEADS = words("manager assistant")
_RANKS = words("line direct immediate personal executive")


@dataclass(frozen=True)
class Subject:
    name: str
    can_be_person: bool = False
    can_be_thing: bool = False
    is_named: bool = False
    # What the phrase itself states: "my sister Ada".
    implied: tuple[Statement, ...] = ()


@dataclass
class Context:
    speaker: str
    title: str = ""
    # The subject of the clause before, which a pronoun or a bare verb takes up.
    last: Subject | None = None
    # The failure that the text last spoke of.
    trouble: str = ""

    @property
    def me(self) -> Subject:
        return Subject(self.speaker, can_be_person=True)


def tie(owner: str, noun: Tokens, name: str) -> Statement:
    """That someone is the owner's wife, dog or friend."""
    head = noun[-1].lower()
    head = {"mom": "mother", "mum": "mother", "dad": "father", "boss": "manager", "children": "child"}.get(head, head)
    kind = noun[-2].lower() if len(noun) > 1 else ""
    if head in _COMPOUND_HEADS and kind and is_content(kind) and kind not in _QUALIFIERS | _RANKS | OPINIONS:
        return Statement(owner, f"{kind} {head}", name, category="personal")
    if head in nouns.SOLE_TIES:
        return Statement(owner, "partner" if head in nouns.PARTNERS else head, name, category="personal")
    if among(head, nouns.PETS):
        return Statement(owner, "has_pet", name, is_relation=True, category=singular(head))
    head = head if head in nouns.PEOPLE else head.removesuffix("s")
    return Statement(owner, f"has_{head.replace('-', '_')}", name, is_relation=True, category="personal")


def possession(tokens: Tokens, context: Context) -> tuple[Subject, Tokens] | None:
    """The owner and the thing in "my K", "X's K" and "the K of X"."""
    first = tokens[0].lower()
    if "'s" in tokens[1:-1]:
        at = len(tokens) - 1 - tokens[::-1].index("'s")
        owner, noun = subject(tokens[:at], context), tokens[at + 1 :]
    elif first in ("my", "our"):
        owner, noun = context.me, tokens[1:]
    elif first in ("his", "her", "its"):
        owner, noun = subject(["it" if first == "its" else "she"], context), tokens[1:]
    elif at := next((at for at, token in enumerate(tokens[:-1]) if token in ("of", "for", "on", "in")), 0):
        owner, noun = subject(tokens[at + 1 :], context), tokens[first == "the" : at]
    else:
        return None
    plain = all(is_content(token) or token in ("best", "of", "to", "last", ",") for token in noun)
    return (owner, noun) if owner and noun and plain else None


def subject(tokens: Tokens, context: Context) -> Subject | None:
    if not tokens:
        return None
    first, last = tokens[0].lower(), context.last
    if len(tokens) == 1 and first in ("he", "she", "it"):
        fits = last and last.name != context.speaker and (last.can_be_thing if first == "it" else last.can_be_person)
        return last if fits else None
    if tokens[-2:] == ["and", "I"] or (len(tokens) == 1 and first in ("i", "we")):
        return context.me
    if (first in ("my", "our", "his", "her") or "'s" in tokens) and (owned := possession(tokens, context)):
        return _owned(*owned, ours=first == "our")
    if tokens in (["Will"], ["Hope"], ["Joy"]):
        return Subject(tokens[0], can_be_person=True, is_named=True)
    if first == "the" and (at := next((at for at, token in enumerate(tokens) if token in ("for", "of")), 0)):
        whole = subject(tokens[:at], context) and (owner := subject(tokens[at + 1 :], context)) and owner.can_be_thing
        return Subject(written(tokens[1:]), can_be_thing=True) if whole else None
    if first == "the":
        tokens = tokens[1:]
    elif (
        not (is_content(tokens[0]) or first in _RECURRING)
        or is_number(first)
        or among(first, _GENERIC)
        or first in OPINIONS
    ):
        return None
    phrase, rest = chunk(tokens)
    if rest or not phrase or len(phrase) > 5 or phrase[-1] == "'s" or among(phrase[-1], TIMES):
        return None
    named = is_named(phrase[1:]) or is_identifier(phrase[0]) or (is_proper(phrase[0]) and not first.endswith("ing"))
    specific = len(phrase) > 1 and (named or among(phrase[-1], nouns.TROUBLES))
    if is_vague([word.lower() for word in phrase]) and not specific:
        return None
    if first == "the":
        person = phrase[-1] in ("user", "customer", "client", "team") or nouns.is_role(phrase[-1])
    else:
        person = (all(map(is_proper, (phrase[0], phrase[-1]))) or len(phrase) == 1) and not first.endswith("ing")
        person = person and not any(mark in phrase[0][1:-1] for mark in "_./0123456789")
        person = person and not ("-" in first and phrase[0].islower())

    return Subject(written(phrase), person, can_be_thing=True, is_named=named)


def _owned(owner: Subject, noun: Tokens, ours: bool) -> Subject | None:
    noun = [token for token in noun if token != "," and token not in _QUALIFIERS]
    at = next((at for at in reversed(range(len(noun))) if noun[at].islower() and nouns.is_tie(noun[at])), None)
    if len(noun) > 1 and nouns.is_role(noun[-2]) and is_proper(noun[-1]) and at is None:
        return Subject(noun[-1], True, is_named=True, implied=() if ours else (tie(owner.name, noun[:-1], noun[-1]),))
    if at is not None and noun[at + 1 :] and all(map(is_proper, noun[at + 1 :])):
        name = written(noun[at + 1 :])
        return Subject(name, True, is_named=True, implied=(tie(owner.name, noun[: at + 1], name),))
    if not noun or (is_vague(noun) and not among(noun[-1], nouns.SYSTEMS)):
        return None
    if at == len(noun) - 1 or noun[-1] == "family":
        return Subject(f"{owner.name}'s {written(noun)}", can_be_person=True)
    return Subject(written(noun) if ours else f"{owner.name}'s {written(noun)}", can_be_thing=True)
