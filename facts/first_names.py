"""Name resolution: "Tom" is Tom Becker while the scope knows no other Tom. Call this with the scope locked.

The first name becomes an alias that is marked as a guess, and is taken away again when a second Tom appears.
"""

import re
from collections.abc import Mapping, Sequence

from django.db.models import Q

from accounts.models import Scope
from facts import search_index
from facts.links import occurs_in
from facts.merge import absorb
from facts.models import Assertion, Entity, Fact, Name, Slot
from facts.names import (
    KEYS_OF_PEOPLE,
    ORGANISATION_KEYS,
    PARTY_KEYS,
    PERSON_KEYS,
    key_digest,
    name_digest,
    synonym_digests,
)
from facts.statements import Statement
from memories.models import Memory

_WORD = re.compile(r"[^\W\d_]+(?:[-'’][^\W\d_]{2,})*\.?")
_MOST_WORDS = 4


def resolve(scope: Scope, statement: Statement, ends: list[Entity], *, is_extracted: bool) -> bool:
    """`ends` are the statement's subject and, if it names one, its value. Whether a name may have changed hands."""
    changed = False
    for entity, said in zip(ends, (statement.entity, statement.value), strict=False):
        if not is_extracted and entity.first_name_guessed and name_digest(said) == name_digest(_first(entity.name)):
            # Whoever writes under the first name will read under it too, so it must stay.
            Entity.objects.filter(pk=entity.pk).update(first_name_guessed=False)
        elif first := _first(entity.name):
            changed |= _settle(scope, first, statement, ends, is_extracted)
    return changed


def touching_guesses(scope: Scope, names: Sequence[str], entities: Mapping[str, Entity]) -> set[str]:
    """The digests of the names for which `resolve` may change something in a direct write. `entities` go by digest."""
    guesses = Name.objects.filter(scope=scope.pk or 0, entity__first_name_guessed=True)
    if not (guessed := set(guesses.values_list("digest", flat=True))):
        return set()
    said = zip(map(name_digest, names), names, strict=True)
    own_names = [(digest, entities[digest].name if digest in entities else name) for digest, name in said]
    return {digest for digest, name in own_names if digest in guessed or name_digest(_first(name)) in guessed}


def _first(name: str) -> str:
    """Empty unless it could be a person's name: "Tom", "Tom Becker" or "Tom de Vries", but not "Tom's car"."""
    words = name.split()
    is_name = 0 < len(words) <= _MOST_WORDS and all(map(_WORD.fullmatch, words))
    return words[0] if is_name and words[0].istitle() and words[-1][0].isupper() else ""


def _settle(scope: Scope, first: str, statement: Statement, ends: list[Entity], may_merge: bool) -> bool:
    place = {"team_id": scope.team_id, "scope_id": scope.pk}
    short = Entity.objects.filter(names__digest=name_digest(first), **place).first()
    if short is None or not (may_merge or short.first_name_guessed):
        return False
    longer = Entity.objects.filter(name__istartswith=f"{first} ", **place)
    if not (pks := [pk for pk, name in longer.values_list("pk", "name") if _first(name)]):
        return False
    # One with no fact at all has only just been made, by the memory that is being read.
    live = Entity.objects.filter(occurs_in(Fact.objects.known()) | ~occurs_in(Fact.objects.all()) | Q(pk=ends[0].pk))
    key = key_digest(statement.key)
    candidates = [*live.filter(pk__in=pks), *(each for each in ends[1:] if each.pk in pks)]
    bearers = [each for each in dict.fromkeys(candidates) if not _is_value_of(each, ORGANISATION_KEYS, key, ends)]
    is_alias = name_digest(short.name) != name_digest(first)
    if is_alias and short.first_name_guessed and len(bearers) > 1:
        _withdraw(short, first)
        return True
    if not (may_merge and len(bearers) == 1) or is_alias:
        return False
    [full] = bearers
    if full.first_name_guessed is False or {short, full} == set(ends) or not _may_be_one(short, full, key, ends):
        return False
    # As in "Anna (dentist)", of `facts.namesakes`.
    if longer.filter(name__istartswith=f"{first} (").exists():
        return False
    speaks = Q(speaker__iexact=first) | Q(speaker="", author__name__iexact=first)
    if Memory.objects.filter(speaks, scope=scope).exists():
        # People do not speak of themselves by their full names.
        Entity.objects.filter(pk=full.pk).update(first_name_guessed=False)
        return False
    absorb(full, short)
    Entity.objects.filter(pk=full.pk).update(first_name_guessed=True)
    return True


def _withdraw(entity: Entity, first: str) -> None:
    alias = Name.objects.filter(entity=entity, digest=name_digest(first))
    if Fact.objects.filter(scope=entity.scope_id, value_name=name_digest(first), slot__key_digest__in=PARTY_KEYS):
        # A manager who is just "Tom" stays a node.
        alias.update(entity=Entity.objects.create(name=first, team_id=entity.team_id, scope_id=entity.scope_id))
    else:
        alias.delete()
    Entity.objects.filter(pk=entity.pk).update(first_name_guessed=None)
    search_index.names_changed(entity)


def _is_value_of(entity: Entity, keys: frozenset[str], key: str, ends: list[Entity]) -> bool:
    if entity in ends[1:] and key in keys:
        return True
    named = Q(value_name__in=entity.names.values("digest")) | Q(slot__object=entity)
    return Fact.objects.known().filter(named, scope=entity.scope_id, slot__key_digest__in=keys).exists()


def _may_be_one(short: Entity, full: Entity, key: str, ends: list[Entity]) -> bool:
    """A merge is for good, so there must be a sign of a person, and none that they are two."""
    own, other = (list(Slot.objects.filter(Q(entity=each) | Q(object=each))) for each in (short, full))
    theirs = {digest for slot in other for digest in (slot.key_digest, *synonym_digests(slot.key))}
    if any(slot.key_digest in theirs for slot in own):
        return False
    if Assertion.objects.filter(slot__in=own, origin=Assertion.Origin.DIRECT).exists():
        return False
    digests = Name.objects.filter(entity__in=[short, full]).values("digest")
    if Fact.objects.filter(slot__entity__in=[short, full], value_name__in=digests, slot__key_digest__in=PERSON_KEYS):
        return False
    keys = {slot.key_digest for slot in (*own, *other) if slot.entity_id in (short.pk, full.pk)}
    is_person = bool(KEYS_OF_PEOPLE & (keys | {key} if ends[0] in (short, full) else keys)) or any(
        _is_value_of(each, PERSON_KEYS, key, ends) for each in (short, full)
    )
    return is_person and not _is_value_of(short, ORGANISATION_KEYS, key, ends)
