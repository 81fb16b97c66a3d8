"""Finding or making the entities and slots that statements are about, for many at once. Call these in a transaction,
with the scope locked.
"""

from collections.abc import Iterable, Iterator, Sequence

from django.db.models import Exists, OuterRef, QuerySet

from accounts.models import Scope
from core.database import Loader
from facts import first_names, merge, search_index
from facts.models import Assertion, Entity, Name, SearchEntry, Slot
from facts.names import key_digest, name_digest, names_a_party, synonym_digests, value_digest
from facts.rebuild import rebuild
from facts.statements import Statement

_NAMES = Loader(Name, "entity")
_SLOTS = Loader(Slot)
# These probe an index once for each row, whatever the planner believes of tables that an import is just filling.
_BY_DIGEST = """t.id = ANY(ARRAY(
    SELECT (SELECT id FROM facts_name WHERE team_id = %s AND digest = wanted COLLATE "C" AND scope_id + 0 = %s)
    FROM unnest(%s::text[]) AS wanted
))"""
_BY_KEY = """t.id = ANY(ARRAY(
    SELECT found.id FROM unnest(%s::bigint[], %s::text[], %s::bigint[]) AS wanted (entity, key, object), LATERAL (
        SELECT id FROM facts_slot
        WHERE entity_id = wanted.entity AND key_digest = wanted.key COLLATE "C"
            AND coalesce(object_id, 0) = wanted.object
        LIMIT 1
    ) found
))"""

# A slot's entity, the digest of its key, and its object or 0.
SlotKey = tuple[int, str, int]


def find_entities(scope: Scope, names: Iterable[str]) -> dict[str, Entity]:
    """By the digests of those names that the scope knows."""
    digests = list(set(map(name_digest, names)))
    return {name.digest: name.entity for name in _NAMES.where(_BY_DIGEST, [scope.team_id, scope.pk or 0, digests])}


def find_slots(keys: Iterable[SlotKey]) -> dict[SlotKey, Slot]:
    columns = [list(column) for column in zip(*set(keys), strict=True)]
    found = _SLOTS.where(_BY_KEY, columns) if columns else []
    return {(slot.entity_id, slot.key_digest, slot.object_id or 0): slot for slot in found}


def ensure_entity(scope: Scope, name: str) -> Entity:
    return _ensure_entities(scope, [name])[name_digest(name)]


def ensure_slot(scope: Scope, statement: Statement, *, is_extracted: bool = False) -> Slot:
    [ends] = _ensure_ends(scope, [statement])
    if first_names.resolve(scope, statement, ends, is_extracted=is_extracted):
        [ends] = _ensure_ends(scope, [statement])
    if is_extracted and not statement.is_relation and (alike := _for_extracted(ends[0], statement.key)):
        return alike
    [slot] = _ensure_slots(scope, [statement], [ends])
    if not is_extracted:
        _adopt_extracted(slot)
    return slot


def ensure_slots(scope: Scope, group: Sequence[Statement]) -> list[Slot]:
    """For one of the `independent_groups`. Only a statement that is alone in its group can undo a guess of sleep's."""
    if len(group) == 1:
        return [ensure_slot(scope, group[0])]
    return _ensure_slots(scope, group, _ensure_ends(scope, group))


def independent_groups(scope: Scope, statements: Sequence[Statement]) -> Iterator[slice]:
    """Cut statements that are to be set, in their order, into groups in which none depends on another.

    No group speaks twice of one value. A statement that may take a first name from its bearer, or take over an
    extracted slot, stands alone.
    """
    names = [name for statement in statements for name in _names(statement)]
    entities = find_entities(scope, names)
    guessed, extracted = first_names.touching_guesses(scope, names, entities), _extracted_only(entities.values())

    def identity(name: str) -> int | str:
        digest = name_digest(name)
        return entities[digest].pk if digest in entities else digest

    start, spoken_of, was_alone = 0, set[object](), False
    for place, statement in enumerate(statements):
        subject = identity(statement.entity)
        is_alone = bool(guessed and guessed.intersection(map(name_digest, _names(statement)))) or bool(
            extracted and any((subject, key) in extracted for key in synonym_digests(statement.key))
        )
        value = identity(statement.value) if statement.is_relation else value_digest(statement.value)
        topic = subject, key_digest(statement.key), value
        if place and (is_alone or was_alone or topic in spoken_of):
            yield slice(start, place)
            start, spoken_of = place, set()
        spoken_of.add(topic)
        was_alone = is_alone
    if statements:
        yield slice(start, len(statements))


def _names(statement: Statement) -> list[str]:
    has_two_ends = statement.is_relation or names_a_party(statement.key, statement.value)
    return [statement.entity, statement.value] if has_two_ends else [statement.entity]


def _ensure_ends(scope: Scope, statements: Sequence[Statement]) -> list[list[Entity]]:
    names = list(map(_names, statements))
    entities = _ensure_entities(scope, [name for ends in names for name in ends])
    return [[entities[name_digest(name)] for name in ends] for ends in names]


def _ensure_entities(scope: Scope, names: Sequence[str]) -> dict[str, Entity]:
    place = {"team_id": scope.team_id, "scope_id": scope.pk}
    known, new = find_entities(scope, names), {}
    for name in names:
        if (digest := name_digest(name)) not in known:
            known[digest] = new[digest] = Entity(name=" ".join(name.split()), **place)
    Entity.objects.bulk_create(new.values())
    Name.objects.bulk_create(
        Name(entity_id=entity.pk, text=entity.name, digest=digest, **place) for digest, entity in new.items()
    )
    return known


def _ensure_slots(scope: Scope, statements: Sequence[Statement], ends: Sequence[list[Entity]]) -> list[Slot]:
    place = {"team_id": scope.team_id, "scope_id": scope.pk}
    keys = [
        (own[0].pk, key_digest(statement.key), own[1].pk if statement.is_relation else 0)
        for statement, own in zip(statements, ends, strict=True)
    ]
    known, new = find_slots(keys), []
    for statement, key in zip(statements, keys, strict=True):
        if key not in known:
            wording = " ".join(statement.key.split())
            known[key] = Slot(entity_id=key[0], key_digest=key[1], object_id=key[2] or None, key=wording, **place)
            new.append(known[key])
    Slot.objects.bulk_create(new)
    return [known[key] for key in keys]


def _extracted_only(entities: Iterable[Entity]) -> set[tuple[int, str]]:
    """The entities' keys that nobody has set."""
    slots = Slot.objects.filter(entity__in=[entity.pk for entity in entities], object=None)
    return set(slots.filter(~_is_set()).values_list("entity", "key_digest"))


def _is_set() -> Exists:
    return Exists(Assertion.objects.filter(slot=OuterRef("pk"), origin=Assertion.Origin.DIRECT))


def _for_extracted(entity: Entity, key: str) -> Slot | None:
    """The slot that somebody has set comes first, so that a disagreement with it shows as a conflict."""
    if not synonym_digests(key):
        return None
    slots = _alike(entity, key)
    return min(slots, key=lambda slot: (not vars(slot)["is_set"], slot.key_digest != key_digest(key)), default=None)


def _adopt_extracted(slot: Slot) -> None:
    """A key that is set directly takes over what only sleep has written under its synonyms."""
    if slot.object_id or not synonym_digests(slot.key):
        return
    if others := [each for each in _alike(slot.entity, slot.key) if each != slot and not vars(each)["is_set"]]:
        SearchEntry.objects.filter(slot__in=others).delete()
        for other in others:
            merge.join(slot, other)
            other.delete()
        search_index.names_changed(slot.entity)
        rebuild([slot.pk])


def _alike(entity: Entity, key: str) -> QuerySet[Slot]:
    slots = Slot.objects.filter(entity=entity, object=None, key_digest__in={key_digest(key), *synonym_digests(key)})
    return slots.annotate(is_set=_is_set()).order_by("pk")
