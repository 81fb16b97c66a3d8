"""Readers of values. Each takes the tokens after a verb, and gives the value (empty if none fits) and the rest."""

import re
from collections.abc import Callable

from facts.extraction.local import nouns
from facts.extraction.local.phrases import chunk, is_content, is_named, is_number, is_proper, is_vague, is_word
from facts.extraction.local.sentences import Tokens, lowered
from facts.extraction.local.words import DAYS, MONTHS, NUMBERS, OPINIONS, OWN, PRONOUNS, TIMES, among, words

Read = tuple[Tokens, Tokens]
Reader = Callable[[Tokens], Read]
NOTHING: Read = ([], [])

_MONTH, _DAY, _COUNT = "|".join(sorted(MONTHS)), "|".join(sorted(DAYS)), "|".join(sorted(NUMBERS))
_NTH = r"(\d{1,2}(st|nd|rd|th)?|[a-z-]+(th|first|second|third))"
_NOT_PLACES = words("""
    bed hell heaven pajamas sweatpants meeting call hurry rush private public production prod general bathroom toilet
    chaos poverty luxury pain shock awe tear pair parallel progress phase mode
""")
_SCENERY = words("outdoors sea ocean beach mountain countryside theatre theater opera cinema rain snow cold heat gym")
_AFTER_PREFERENCE = words("over to rather instead than because since when and but , . ! ;")
_VISITORS = words("regular guest customer member patient visitor fan newbie beginner")
_GERUND_TAKES = words("to the a my with about for")
_PARTICLES = words("up into out down off around through back")
_EMPTY_VERBS = words("""
    being having seeing hearing getting talking chatting catching helping making knowing finding sharing looking
    feeling be have see hear get talk chat think know keep make say help try take do stay feel
""")


def shaped(pattern: str) -> Reader:
    compiled = re.compile(f"(the )?(?P<value>({pattern}) )")

    def read(tokens: Tokens) -> Read:
        if not (found := compiled.match(lowered(tokens))):
            return NOTHING
        end = found.group().count(" ")
        return tokens[bool(found[1]) : end], tokens[end:]

    return read


def either(*readers: Reader) -> Reader:
    return lambda tokens: next((found for reader in readers if (found := reader(tokens))[0]), NOTHING)


def headed_by(group: frozenset[str], least_words: int = 1) -> Reader:
    def read(tokens: Tokens) -> Read:
        phrase, rest = chunk(tokens)
        return (phrase, rest) if len(phrase) >= least_words and among(phrase[-1], group) else NOTHING

    return read


number = shaped(r"\d[\d.,]*")
age = shaped(rf"(\d\d?|1[01]\d|({_COUNT})(-\w+)?)(?= (years? old |[.,!] |and |now |today |last |this |yesterday |$))")
version = shaped(
    r"v?\d+(\.[\dx]+)*([-+]?[a-z][\w.]*)?(?! (?!(this|as|is|was|across) )(\w+s|gb|mb|tb|percent|am|pm) )( lts)?"
)
address = shaped(r"\w+://\S+|[\w-]+(\.[\w-]+)*\.[a-z]{2,}([:/]\S*)?|\d+(\.\d+){3}(:\d+)?|localhost\S*|~?/\S+")
email = shaped(r"[^\s@]+@[^\s@]+")
phone = shaped(r"(?=[-+\d() ]{7})\+?\d[\d-]*( \d[\d-]*)*")
region = shaped(r"[a-z]{2,12}-(north|south|east|west|central)[a-z]*-?\d?")
date = shaped(
    rf"(({_DAY}) (, )?)?(({_MONTH}) (the )?{_NTH}|{_NTH} (of )?({_MONTH}))( (, )?\d{{4}})?|({_MONTH})( \d{{4}})?"
    rf"|\d{{4}}-\d\d-\d\d|\d\d?[./]\d\d?([./]\d+)?|(19|20)\d\d|({_DAY})s?"
)
_CLOCK = r"(\d\d?([:.]\d\d)?( ?[ap]m)?|midnight|noon)( (utc|gmt|[a-z]{1,2}[sed]t))?"
schedule = shaped(
    rf"((every|each) (\S+ )?({'|'.join(sorted(TIMES))})s?|nightly|daily|hourly|weekly|monthly|(once|twice) an? \w+"
    rf"|({_DAY}|weekday|weekend)s)( at {_CLOCK})?|(?=\S+[:apm]|\d+ [ap]m|noon|midn){_CLOCK}( (every \w+|daily))?"
)
slot_in_week = either(
    shaped(rf"({_DAY})s?( (morning|afternoon|evening)s?)?( at {_CLOCK})?(?! (\d|the |{_MONTH}))"), schedule
)
amount = shaped(
    rf"([$€£]?\d[\d.,:]*\S*|{_COUNT})( (?!(and|or|but|in|on|at|for|now|by|to|since|as) )[a-z%]+)?( per \w+)?"
)
_SEASON = shaped(rf"(spring|summer|autumn|winter|mornings|({_DAY})s)(?= ([.,!]|and) | $)")
language = shaped(rf"({'|'.join(sorted(nouns.LANGUAGES))})( chinese| portuguese| sign language)?")


def tongue(tokens: Tokens) -> Read:
    level = re.match(r"((a|little|bit|of|some|basic|fluent|native|good|decent|conversational|both) )*", lowered(tokens))
    return language(tokens[level.group().count(" ") if level else 0 :])


def calendar_date(tokens: Tokens) -> Read:
    """A date that names its month, unlike "Friday" or "2000"."""
    phrase, rest = date(tokens)
    return (phrase, rest) if re.search(rf"\b({_MONTH}) |\d-\d\d-\d", lowered(phrase)) else NOTHING


def measure(tokens: Tokens) -> Read:
    """ "16 GB of RAM", "three replicas"."""
    return thing(tokens) if len(tokens) > 1 and is_number(tokens[0]) and is_content(tokens[1]) else NOTHING


def preference(tokens: Tokens) -> Read:
    """A preference is deliberate, so plain words count: "short answers", "to work in the mornings"."""
    if tokens[:1] == ["to"] or (tokens and tokens[0].endswith("ing")):
        end = next((at for at, token in enumerate(tokens) if at and token in _AFTER_PREFERENCE), len(tokens))
        phrase = tokens[tokens[0] == "to" : end]
        return (phrase, tokens[end:]) if 0 < len(phrase) <= 8 and not {*phrase} & (PRONOUNS | {"not"}) else NOTHING
    phrase, rest = chunk(tokens)
    if phrase and re.match(r"in the (morning|afternoon|evening)s? ", lowered(rest[:3])):
        return phrase + rest[:3], rest[3:]
    if (len(phrase) > 1 and phrase[-1] not in ("one", "ones", "way")) or lowered(phrase) in ("mornings ", "evenings "):
        return phrase, rest
    return thing(tokens)


def thing(tokens: Tokens) -> Read:
    phrase, rest = chunk(tokens)
    if not phrase or is_vague(phrase) or (not is_named(phrase) and phrase[-1] in OPINIONS):
        return NOTHING
    if among(phrase[-1], TIMES) and not is_named(phrase[:-1]):
        return NOTHING
    if rest[:1] == ["of"] and (more := chunk(rest[1:]))[0]:
        return tokens[len(tokens) - len(rest) - len(phrase) : len(tokens) - len(more[1])], more[1]
    # "The book you lent me" means something only to those who were there.
    if rest and rest[0].lower() in ("you", "i", "we", "they", "he", "she", "of") and not is_named(phrase):
        return NOTHING
    return phrase, rest


def proper(tokens: Tokens) -> Read:
    phrase, rest = chunk(tokens)
    if not is_named(phrase) or phrase[0].lower() in MONTHS - {"april", "may", "june", "jan"} or among(phrase[0], DAYS):
        return NOTHING
    return phrase, rest


def name(tokens: Tokens) -> Read:
    """A proper name. Chat has no capitals, so a short phrase with no determiner counts too."""
    phrase, rest = thing(tokens)
    if is_named(phrase):
        return proper(tokens)
    bare = phrase and phrase[0] == tokens[0] and len(phrase) <= 3 and not is_number(phrase[0])
    return (phrase, rest) if bare and not among(phrase[-1], _NOT_PLACES | MONTHS) else NOTHING


def organisation(tokens: Tokens) -> Read:
    return NOTHING if tokens[:1] in (["a"], ["an"]) else proper(tokens)


def product(tokens: Tokens) -> Read:
    """A name that is no date: "Node 22", "Terraform"."""
    return NOTHING if date(tokens)[0] else organisation(tokens)


def place(tokens: Tokens) -> Read:
    phrase, rest = chunk(tokens)
    if phrase and not is_named(phrase) and rest[:1] in (["in"], ["near"], ["of"], ["outside"]):
        return proper(rest[1:]) if proper(rest[1:])[0] and not date(rest[1:])[0] else name(tokens)
    return NOTHING if date(tokens)[0] else name(tokens)


def role(tokens: Tokens) -> Read:
    phrase, rest = chunk(tokens)
    if "of" in phrase[1:]:
        at = phrase.index("of")
        phrase, rest = phrase[:at], phrase[at:] + rest
    if not phrase or not nouns.is_role(phrase[-1]) or phrase[0] in OPINIONS | {"former", "aspiring", "future"}:
        return NOTHING
    if rest[:1] == ["of"] and phrase[-1].lower() in ("head", "director", "vp", "professor", "president"):
        field, after = chunk(rest[1:])
        return ([*phrase, "of", *field], after) if field else NOTHING
    return phrase, rest


def trade(tokens: Tokens) -> Read:
    phrase, rest = thing(tokens)
    at_firm = rest[:1] == ["at"] and bool(proper(rest[1:])[0])
    return (phrase, rest) if phrase and at_firm and not among(phrase[-1], _VISITORS) else NOTHING


def kind(tokens: Tokens) -> Read:
    phrase, rest = headed_by(nouns.SYSTEMS)(tokens)
    return NOTHING if not phrase or phrase[0] in OPINIONS or phrase == ["job"] else (phrase, rest)


def taste(tokens: Tokens) -> Read:
    """What one can like in general. "I love the colours" is about something in view."""
    if tokens[:1] == ["to"]:
        tokens = tokens[1:]
    if not tokens or tokens[0] in _EMPTY_VERBS:
        return NOTHING
    if (season := _SEASON(tokens))[0]:
        return season
    phrase, rest = chunk(tokens)
    if phrase and tokens[0] in ("a", "an") and not is_named(phrase):
        return NOTHING
    if len(phrase) == 1 and phrase[0].endswith("ing") and rest[:1] and rest[0] in _GERUND_TAKES:
        more, after = thing(rest[1:])
        return (tokens[: len(tokens) - len(after)], after) if more else NOTHING
    if len(phrase) == 1 and phrase[0].endswith("ing") and rest[:1] and rest[0] in _PARTICLES:
        return NOTHING
    if len(phrase) > 1 and among(phrase[-1], words("morning night weekend day")) and not is_named(phrase):
        return (phrase, rest) if phrase[0] == tokens[0] and phrase[-1].endswith("s") else NOTHING
    if rest and rest[0] in PRONOUNS - {"every", "more", "most", "when", "these", "this", "which", "all"}:
        return NOTHING
    if (
        phrase
        and phrase[-1].endswith("ing")
        and rest[:1]
        and rest[0] in OWN | {"these", "this", "all"}
        and len(phrase) == 1
    ):
        return NOTHING
    if phrase and not any(map(is_proper, phrase)) and (tokens[0] == "the" or tokens[0] in OWN):
        general = among(phrase[-1], _SCENERY) or bool(
            re.match(r"(smell|taste) of|colou?r (?!and)\w", lowered(tokens[1:3]))
        )
        return thing(tokens) if general else NOTHING
    return thing(tokens)


def wording(tokens: Tokens) -> Read:
    """A cause, fix or lesson: all of the clause."""
    end = next((at for at, token in enumerate(tokens) if token in (".", "!", ";", ",", "-", "(")), len(tokens))
    phrase = tokens[:end]
    while phrase and (phrase[0].lower() in ("a", "an", "the", "that", "to") or not is_word(phrase[0])):
        phrase = phrase[1:]
    if not phrase or phrase[0].lower() in PRONOUNS - {"we", "too", "some"} or phrase[0] in ("not", "still"):
        return NOTHING
    telling = [word for word in phrase if is_content(word) and word not in OPINIONS and not is_vague([word])]
    return (phrase, tokens[end:]) if telling else NOTHING


def street(tokens: Tokens) -> Read:
    phrase, rest = chunk(tokens)
    return (
        (phrase, rest)
        if any(word[0].isdigit() for word in phrase) and any(word.isalpha() and word.istitle() for word in phrase)
        else NOTHING
    )


def several(reader: Reader, tokens: Tokens) -> tuple[list[Tokens], Tokens]:
    """ "A, B and C". A comma counts only if an "and" closes the list."""
    first, rest = reader(tokens)
    if not first:
        return [], []
    sure, pending, after = [first], [], rest
    while after[:1] in ([","], ["and"], ["&"], ["plus"]):
        closes = after[0] != "," or after[1:2] == ["and"]
        item, after = reader(after[2:] if after[:2] in ([",", "and"], ["and", "on"], ["and", "to"]) else after[1:])
        if not item:
            break
        pending.append(item)
        if closes:
            sure, pending, rest = sure + pending, [], after
    return sure, rest
