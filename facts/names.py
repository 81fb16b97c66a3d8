"""Normalisation: when two spellings are the same name, key or value.

Keys that plainly mean the same are synonyms, so that sleep and a person who word a key differently feed one timeline.
"""

import re
from itertools import product

from core.text import digest, fold
from language.masking import MASK, masked

# The first of each is what sleep writes.
_GROUPS = """
    location, city, lives in, lives, living in, residence, city of residence, place of residence, resides in,
        home city, current city, current location, home location, based in, located in;
    hometown, grew up in; birthplace, place of birth, born in; address, home address, street address;
    employer, company, works at, works for, workplace, employed by, employed at, current employer, current company,
        organization, organisation;
    job title, role, occupation, job, profession, position, works as, job role, current role;
    birthday, date of birth, birth date, dob, bday, born on; team, department, squad;
    manager, boss, reports to, supervisor, line manager; partner, spouse, married to;
    mother, mom, mum; father, dad; email, email address; name, full name;
    phone, phone number, telephone, telephone number, mobile, mobile number, cell, cell phone;
    time zone, tz; diet, dietary preference; nationality, citizenship; school, university, college, studies at;
    car, vehicle, drives; host, hostname, server, hosted on; url, link, uri; port, port number;
    version, current version; language, programming language, written in; deadline, due, due date, due on;
    expires, expiry, expiry date, expiration, expiration date, expires on; renews, renewal date, renews on;
    price, cost; license, licence
"""
_SPELLINGS = (("favorite", "favourite", "fav", "fave"), ("color", "colour"), ("film", "movie"), ("flavor", "flavour"))
_MOST_VARIED_WORDS = 4
# A longer value is a remark, not a name.
_NAME_CHARS = 200
_PARTY_WORDS = 8
_NOBODY = re.compile(r"[\W\d]*|none|no one|nobody|unknown|n/?a|tb[acd]|yes|no|true|false|self[- ]employed|unemployed")

_SPELLINGS_OF = {word: group for group in _SPELLINGS for word in group}


def name_digest(name: str) -> str:
    """Case, accents and spacing make no difference."""
    return digest(fold(name).replace(" ", ""))[:32]


def value_name(value: str) -> str:
    """The `name_digest` of the entity that a value would name. Empty where it could name none."""
    return name_digest(value) if 0 < len(value) <= _NAME_CHARS else ""


def key_digest(key: str) -> str:
    """`favorite color`, `favorite_color` and `Favorite-Color` are one key, and so for predicates."""
    return digest(re.sub(r"[\s_-]+", "", fold(key)) or key)[:32]


def value_digest(value: str) -> str:
    """ "Graz" confirms "graz". But a path, URL or code that differs only in case is another value."""
    is_prose = not re.search(r"[/\\_=]|\d[A-Za-z]|[A-Za-z]\d", value)
    return digest(fold(value) if is_prose else value.strip())[:32]


_DIGESTS = [frozenset(key_digest(key.strip()) for key in group.split(",")) for group in _GROUPS.split(";")]
_GROUP_OF = {digest: group for group in _DIGESTS for digest in group}


def synonym_digests(key: str) -> frozenset[str]:
    """Of the other keys that mean the same."""
    own, words = key_digest(key), re.split(r"[\s_-]+", fold(key))
    if own in _GROUP_OF:
        return _GROUP_OF[own] - {own}
    if len(words) > _MOST_VARIED_WORDS or not _SPELLINGS_OF.keys() & words:
        return frozenset()
    spellings = product(*(_SPELLINGS_OF.get(word, (word,)) for word in words))
    return frozenset(key_digest(" ".join(each)) for each in spellings) - {own}


def synonyms(key: str) -> list[str]:
    """The wordings of a key, by which a question may ask for it: "lives in" for `location`."""
    groups = ([each.strip() for each in group.split(",")] for group in _GROUPS.split(";"))
    return (
        next((group for group in groups if key_digest(key) in map(key_digest, group)), [])
        if synonym_digests(key)
        else []
    )


def _with_synonyms(keys: str) -> frozenset[str]:
    return frozenset(each for key in keys.split() for each in (key_digest(key), *synonym_digests(key)))


# Their values are people, or organisations. Each such party is an entity, even if nothing else is known of it.
PERSON_KEYS = _with_synonyms(
    """manager partner wife husband girlfriend boyfriend fiance fiancee mother father sister brother son daughter
    mentor doctor dentist therapist landlord accountant lawyer"""
)
ORGANISATION_KEYS = _with_synonyms("employer school team")
PARTY_KEYS = PERSON_KEYS | ORGANISATION_KEYS
# What has one of these is a person.
KEYS_OF_PEOPLE = _with_synonyms("manager partner mother father employer school job_title birthday hometown diet")


def names_a_party(key: str, value: str) -> bool:
    is_short = len(value) <= _NAME_CHARS and len(value.split()) <= _PARTY_WORDS
    if key_digest(key) not in PARTY_KEYS or not is_short or _NOBODY.fullmatch(fold(value)):
        return False
    return masked(value, key) == value and not MASK.search(value)
