"""Shapes that carry their own key: "X's K is V", "the K of X is V", "V is my K" and "I have a dog called V"."""

import re
from dataclasses import replace

from facts.extraction.local import nouns
from facts.extraction.local import values as v
from facts.extraction.local.frames import compiled
from facts.extraction.local.phrases import chunk, is_identifier, is_named, is_number, is_proper
from facts.extraction.local.sentences import Tokens, lowered, written
from facts.extraction.local.subjects import Context, Subject, possession, subject, tie
from facts.extraction.local.words import OPINIONS, among, singular, words
from facts.statements import Statement

_KEYS = {
    "email": "email address|e-mail|e-mail address",
    "phone": "phone number|number|mobile|mobile number|cell|cell number|telephone number",
    "birthday": "date of birth|birth date|birthdate|bday",
    "job title": "job|title|role|occupation|profession|position",
    "employer": "company|workplace",
    "time zone": "timezone|tz",
    "location": "city|home|home base|home city|headquarters|hq",
    "hometown": "home town",
    "address": "home address",
    "url": "link|uri",
    "host": "hostname",
    "name": "full name",
}
_CANONICAL = {other: key for key, others in _KEYS.items() for other in others.split("|")}
_MANY = {"hobby": "likes", "allergy": "allergic_to", "dependency": "depends_on"}
_HOLDERS = {"owner": "owns", "maintainer": "maintains", "founder": "founded", "supplier": "supplies"}
# Other things that are "ours" belong to a team, and are entities of their own.
_HOUSEHOLD = words("anniversary address car hometown surname")
SECRETS = words("password passphrase passcode pin token secret key ssn cvv")
_SEASONS = words("spring summer autumn fall winter")
_CHOSEN = words("favorite preferred go-to default primary usual")
_EXACT = v.either(v.email, v.address, v.phone, v.street, v.date, v.schedule)
_LINKING = re.compile(r"(is|(has )?(been )?changed to)( called| named| set to| on| at| in)? ")
_INTRODUCING = re.compile(r"(you can |\w+ )?(calls?|reach|contact|email|text) me (?P<at>(at|on) )?")
_HAVING = compiled("has got|adopt^|rescue^|get^|own~|has(?! \\w+ed )")


def of_owner(phrase: Tokens, predicate: Tokens, context: Context) -> list[Statement]:
    linking = _LINKING.match(lowered(predicate[:6]))
    if not linking or not phrase:
        return []
    rest = predicate[linking.group().count(" ") :]
    if phrase[-2:] in (["'s", "name"], ["'s", "names"]) and nouns.is_tie(phrase[-3:][0]):
        phrase = phrase[:-2]
    owned = possession(phrase, context) or _compound(phrase, context)
    if not owned or not rest:
        return []
    owner, noun = owned
    if nouns.is_tie(noun[-1]) and not {"favorite", "favourite"} & set(noun):
        if linking[4] in (" on", " at", " in") or rest[0] in ("a", "an") or rest[0].lower() in nouns.NATIONALITIES:
            return []
        names, after = v.several(v.name if linking[4] else v.proper, rest)
        return [] if after[:1] == ["'s"] else [tie(owner.name, noun, written(name)) for name in names]
    if len(noun) > 1 and is_proper(noun[-1]) and any(map(nouns.is_tie, noun[:-1])):
        return []
    if phrase[0].lower() == "our" and "'s" not in phrase and noun[-1] not in _HOUSEHOLD and noun[0] not in _CHOSEN:
        return []
    found = _property(owner, noun, rest, linking[4] or "")
    # Only somebody's number is a phone, and not an account's or an order's.
    if noun == ["number"] and not (possession(phrase, context) and v.phone(rest)[0]):
        found = [replace(each, key="number") for each in found]
    return [*owner.implied, *found] if found else []


def _compound(phrase: Tokens, context: Context) -> tuple[Subject, Tokens] | None:
    """ "The Redis port", where the owner stands before the key."""
    if phrase[-1].lower() not in nouns.PROPERTIES - {"page", "channel", "website", "team", "project"} or among(
        phrase[-1], nouns.SYSTEMS - {"host", "repo"}
    ):
        return None
    cut = -2 if len(phrase) > 3 and phrase[-2] in ("rate", "time", "retention", "ip", "email", "phone") else -1
    owner = subject(phrase[:cut], context)
    if owner and phrase[cut - 1].lower() not in _CHOSEN | {"current", "new", "max", "maximum", "latest"}:
        return owner, phrase[cut:]
    return None


def _key(noun: Tokens) -> str:
    key = lowered([word for word in noun if word not in ("new", "current", "all-time", "absolute")]).strip()
    key = key.replace("favourite", "favorite").replace("colour", "color")
    return _CANONICAL.get(key, key)


def _property(owner: Subject, noun: Tokens, rest: Tokens, preposition: str) -> list[Statement]:
    key = _key(noun)
    parts = key.split()
    if not parts or parts[-1] in SECRETS or parts[0] in ("old", "former", "previous", "dream", "ideal", "next"):
        return []
    if predicate := _MANY.get(singular(parts[-1])):
        return [Statement(owner.name, predicate, written(each), True) for each in v.several(v.taste, rest)[0]]
    chosen = parts[0] in _CHOSEN or key.endswith("of choice")
    known = chosen or among(parts[-1], nouns.PROPERTIES) or nouns.is_role(parts[-1]) or key in _KEYS
    if key in ("favorite", "plan") or (chosen and parts[1:2] in (["part"], ["memory"], ["one"], ["moment"])):
        return []
    value, after = _EXACT(rest)
    if not value or len(chunk(rest)[1]) < len(after):
        if preposition in (" on", " at", " in") and not (known and parts[-1] in ("office", "desk", "location")):
            return []
        value, after = v.amount(rest) if is_number(rest[0]) and not is_named(chunk(rest)[0]) else v.thing(rest)
        if chosen and not value and rest[0].lower() in _SEASONS:
            value = rest[:1]
        exact = is_named(value) or any(map(is_number, value))
        if not value or not (exact or known) or (not exact and not chosen and _describes(value, after)):
            return []
    if not known and (among(parts[-1], nouns.TROUBLES) or subject(["the", *noun], Context("")) is None):
        return []
    if key in _HOLDERS and not owner.name.endswith(tuple(nouns.PETS)) and owner.can_be_thing:
        return [Statement(written(value), _HOLDERS[key], owner.name, is_relation=True)]
    # An unknown key with a time of day is more often an appointment ("my flight is at six") than a lasting fact.
    passing = not known and owner.can_be_person and not owner.can_be_thing and bool(v.schedule(rest)[0])
    return [Statement(owner.name, key, written(value), doubtful=passing)]


def _describes(value: Tokens, after: Tokens) -> bool:
    """Whether it reads as a passing state ("my phone is charging") more than as a value."""
    adjective = value[0].endswith(("ed", "ful", "ous", "able", "less", "ive")) and len(value[0]) > 4
    return adjective or value[0].endswith("ing") or value[0] in OPINIONS or after[:1] in (["to"], ["than"], ["me"])


def reversed_owner(phrase: Tokens, predicate: Tokens, context: Context) -> list[Statement]:
    """ "Ada is my sister", "Blue is my favourite colour" and "Ada is the owner of atlas"."""
    if predicate[:1] != ["is"] or len(predicate) < 3 or not (said := subject(phrase, context)):
        return []
    end = next((at for at, token in enumerate(predicate) if token in (".", "!", ",", "and", "now", "at", "-")), None)
    described = predicate[1:end]
    if not described or not (owned := possession(described, context)):
        return []
    owner, noun = owned
    key = _key(noun)
    if key.startswith("favorite ") and not key.endswith(("part", "one")):
        return [Statement(owner.name, key, said.name)]
    if not (said.is_named or said.name == context.speaker):
        return []
    if key in _HOLDERS:
        return [Statement(said.name, _HOLDERS[key], owner.name, is_relation=True)]
    if described[0] == "our" and not nouns.is_tie(noun[-1]):
        return []
    if described[0] in ("the", "a", "an"):
        return []
    if (nouns.is_tie(noun[-1]) or nouns.is_role(noun[-1])) and said.can_be_person:
        return [tie(owner.name, noun, said.name)]
    return [Statement(owner.name, key, said.name)] if noun[-1] in nouns.PROPERTIES else []


def introduction(clause: Tokens, speaker: str) -> list[Statement]:
    """Requests that are really statements: "Call me Dee", "You can reach me at ..."."""
    if not (found := _INTRODUCING.match(lowered(clause))):
        return []
    rest = clause[found.group().count(" ") :]
    for key, reader in (("email", v.email), ("phone", v.phone)) if found["at"] else (("name", v.proper),):
        if value := reader(rest)[0]:
            return [Statement(speaker, key, written(value), category="personal")]
    return []


def having(owner: Subject, predicate: Tokens) -> list[Statement]:
    """Family and pets: by name where they are named, else by what they are."""
    if not (verb := _HAVING.match(lowered(predicate[:3]))):
        return []
    found: list[Statement] = []
    rest = predicate[verb.group().count(" ") :]
    while True:
        noun, rest = chunk(rest)
        names: list[Tokens] = []
        if len(noun) > 1 and is_proper(noun[-1]) and noun[-2].islower() and nouns.is_tie(noun[-2]):
            noun, names = noun[:-1], [noun[-1:]]
        if not noun or not nouns.is_tie(noun[-1]) or is_identifier(noun[-1].replace("-", "")):
            return found
        if rest[:1] in (["named"], ["called"], [","], [":"], ["-"]):
            skip = 2 if rest[1:2] in (["named"], ["called"]) else 1
            names, after = v.several(v.name if rest[skip - 1].isalpha() else v.proper, rest[skip:])
            rest = after if names else rest
        if names:
            found += [tie(owner.name, noun, written(name)) for name in names]
        elif among(noun[-1], nouns.PETS - {"fish", "chicken"}):
            found.append(Statement(owner.name, "has_pet", written(noun), is_relation=True))
        elif is_number(noun[0]):
            found.append(Statement(owner.name, "children" if noun[-1] == "kids" else noun[-1].lower(), written(noun)))
        if rest[:1] != ["and"]:
            return found
        rest = rest[1:]
