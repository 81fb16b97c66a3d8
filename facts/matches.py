"""Duplicate detection: the entities of a scope that may be the same as a given one."""

import re
from collections import defaultdict
from dataclasses import dataclass
from difflib import SequenceMatcher

from django.db.models import Exists, OuterRef

from core.text import fold
from facts.links import spoken_of
from facts.models import Entity, Fact, Name
from facts.names import key_digest, synonym_digests

# One wrong letter in a name of five.
_SIMILAR = 0.8
_NAMES_COMPARED = 20_000
# Two entities hardly ever share a value of these.
_IDENTIFYING = {
    digest for key in ("email", "phone", "url", "name") for digest in (key_digest(key), *synonym_digests(key))
}


@dataclass(frozen=True)
class Match:
    entity: Entity
    reason: str


def likely_matches(entity: Entity, most: int) -> list[Match]:
    """Best first. The caller has checked that the entity's scope may be read."""
    own = [_words(name.text) for name in entity.names.all()]
    names = Name.objects.filter(scope=entity.scope_id).exclude(entity=entity).order_by("-pk")[:_NAMES_COMPARED]
    signs: dict[int, list[tuple[float, str]]] = defaultdict(list)
    for entity_id, text in names.values_list("entity", "text"):
        if alike := [sign for words in own if (sign := _compare(words, _words(text)))]:
            signs[entity_id] += alike
    telling = Fact.objects.filter(scope=entity.scope_id, slot__key_digest__in=_IDENTIFYING).current().values_only()
    shared = telling.filter(Exists(telling.filter(slot__entity=entity, value_digest=OuterRef("value_digest"))))
    for entity_id, key in shared.exclude(slot__entity=entity).values_list("slot__entity", "slot__key"):
        signs[entity_id].append((2, f"same {key.replace('_', ' ')}"))
    found = sorted(spoken_of(Entity.objects.filter(pk__in=signs)), key=lambda each: (-max(signs[each.pk])[0], each.pk))
    return [Match(each, max(signs[each.pk])[1]) for each in found[:most]]


def _words(name: str) -> list[str]:
    return re.findall(r"[^\W_]+", fold(name))


def _compare(one: list[str], other: list[str]) -> tuple[float, str] | None:
    few, many = sorted((one, other), key=lambda words: (len(words), len("".join(words))))
    if not few:
        return None
    if set(few) <= set(many):
        return 1, "part of the name"
    if len(many) > 1 and "".join(few) == "".join(word[0] for word in many):
        return 0.85, "initials"
    if len(few) == len(many) and len(few[-1]) > 2 and all(map(str.startswith, many, few)):
        return 0.85, "short form"
    spelling = SequenceMatcher(None, " ".join(few), " ".join(many))
    if spelling.real_quick_ratio() >= _SIMILAR and spelling.quick_ratio() >= _SIMILAR and spelling.ratio() >= _SIMILAR:
        return spelling.ratio(), "similar spelling"
    return None
