"""Misplaced records: moving what an earlier restore put into the wrong scope, with all that has been made of it there
since.

Unlike a move by a person, it changes no revision: the records end up as if they had been restored rightly at first.
"""

from contextlib import suppress
from typing import Any
from uuid import uuid4

from django.db import transaction
from django.db.models import Exists, ForeignObjectRel, Model, OuterRef, ProtectedError, QuerySet

from accounts.access import Actor
from accounts.models import Level, Scope
from context.models import ProfileEntry
from facts.models import Assertion, Entity, Name, Slot
from facts.names import name_digest
from facts.search_index import names_changed
from language.masking import masking
from memories import keyword_index
from memories.models import Association, Link, Memory, Reflection, Update
from memories.vectors.current import hold_current_model
from transfer.exporter import format as spec
from transfer.exporter.columns import Kind
from transfer.exporter.selection import Fields
from transfer.restore import facts, procedures
from transfer.restore.destination import SET_ASIDE, Destination
from transfer.restore.settings import holds_records

# The other kinds have no scope of their own, or follow one of these.
_MOVED = (
    spec.MEMORY,
    spec.ENTITY,
    spec.ASSERTION,
    spec.PROCEDURE,
    spec.LEXICON_LINK,
    spec.SLOT,
    spec.SETTLED_REFLECTION,
)


def row_of(to: Destination, kind: Kind, fields: Fields) -> Any:
    return to.rows(kind.model, fields["id"]).select_related("scope").first()


def is_movable(to: Destination, kind: Kind, fields: Fields, row: Any) -> bool:
    """Whether it lies elsewhere than at its destination, in a scope that the importer manages."""
    if kind not in _MOVED or row.scope.name == to.scope(fields["scope"]).name:
        return False
    # A statement goes only where its memory is.
    if kind is spec.ASSERTION and row.source_id:
        return False
    # Another member's working memory is hidden even from an admin.
    if kind is spec.SLOT and row.owner != to.actor.principal and not (to.is_admin and row.owner.kind == "agent"):
        return False
    return to.actor.may(Level.MANAGE, row.scope_id)


def by_a_restore(to: Destination, fields: Fields, row: Any) -> bool:
    """Never what a person has moved, perhaps to hide it, nor anything where the importer names a `scope`."""
    is_set_aside = not to.named and to.was_set_aside(fields["scope"], row.scope.name)
    return is_set_aside and str(row.uid) not in to.moved_on_purpose


def weight(kind: Kind) -> int:
    """In the report, an entity and a settled reflection are no records of their own."""
    return int(kind not in (spec.ENTITY, spec.SETTLED_REFLECTION))


@masking(False)
def move(to: Destination, kind: Kind, fields: Fields, row: Any) -> int:
    """With both scopes locked. Returns how many records went."""
    scope = to.scope(fields["scope"])
    match kind:
        case spec.MEMORY:
            return _move_lineage(to, row, scope)
        case spec.ENTITY:
            _counterpart(row, scope)
            _drop_if_bare(row.pk)
        case spec.ASSERTION:
            _move_assertions(Assertion.objects.filter(pk=row.pk), scope)
        case spec.PROCEDURE:
            _relocate(row, scope, slug=procedures.free_slug(to, scope, row.slug))
        case spec.LEXICON_LINK:
            same = Association.objects.filter(scope=scope, pair_key=row.pair_key)
            same.filter(kind=Association.Kind.LEARNED).delete()
            _relocate_unless(same, row, scope)
        case spec.SLOT:
            _relocate(row, scope, owner=to.owner(fields["owner"]))
        case spec.SETTLED_REFLECTION:
            _relocate_unless(Reflection.objects.filter(scope=scope, key=row.key), row, scope)
    return weight(kind)


def drop_vacated(actor: Actor, scope_ids: list[int]) -> None:
    """The sub-scopes that a restore had made to set records aside, once nothing is left in them."""
    vacated = actor.scopes(Level.MANAGE).filter(pk__in=scope_ids, name__contains=f"/{SET_ASIDE}/", grants=None)
    for pk in vacated.values_list("pk", flat=True):
        with suppress(ProtectedError), transaction.atomic():
            for scope in Scope.objects.filter(pk=pk).select_for_update():
                Association.objects.filter(scope=scope, kind=Association.Kind.LEARNED).delete()
                if not holds_records(scope):
                    scope.delete()


def _move_lineage(to: Destination, first: Memory, scope: Scope) -> int:
    """A memory, and those that have replaced it meanwhile. A summary goes once the last of its members has."""
    left, waiting, count = first.scope_id, [first], 0
    replacing = Link.objects.exclude(kind=Link.Kind.CITES)
    while waiting:
        memory = waiting.pop()
        _move_memory(to, memory, scope)
        count += 1
        successors = Memory.objects.filter(scope=left, pk__in=replacing.filter(target=memory).values("source"))
        waiting += successors.exclude(Exists(replacing.filter(source=OuterRef("pk"), target__scope=left)))
    return count


def _move_memory(to: Destination, memory: Memory, scope: Scope) -> None:
    changes = {}
    if memory.external_id and (holder := Memory.objects.filter(scope=scope, external_id=memory.external_id).first()):
        to.remarks.append(f"It was moved without its external_id, which memory {holder.uid} has.")
        changes["external_id"] = ""
    hold_current_model()
    Reflection.objects.filter(scope=memory.scope_id, sources__memory=memory, state=Reflection.State.WAITING).delete()
    _move_assertions(Assertion.objects.filter(source=memory, scope=memory.scope_id), scope)
    ProfileEntry.objects.filter(source=memory).update(scope=scope)
    keyword_index.remove_postings([memory.pk])
    _relocate(memory, scope, **changes)
    keyword_index.add_postings([memory.pk])
    Update.objects.filter(earlier=memory).update(scope=scope)


def _relocate(row: Any, scope: Scope, **changes: Any) -> None:
    """With the rows that belong to it and repeat its scope, such as its vectors or its versions."""
    model: type[Model] = type(row)
    for relation in model._meta.get_fields(include_hidden=True):
        if isinstance(relation, ForeignObjectRel) and relation.field.name == model._meta.model_name:
            part: Any = relation.related_model
            if any(field.name == "scope" for field in part._meta.concrete_fields):
                part._base_manager.filter(scope=row.scope_id, **{relation.field.name: row}).update(scope=scope)
    model._base_manager.filter(pk=row.pk).update(scope=scope, **changes)


def _relocate_unless(twins: QuerySet[Any], row: Any, scope: Scope) -> None:
    if twins.exists():
        row.delete()
    else:
        _relocate(row, scope)


def _move_assertions(assertions: QuerySet[Assertion], scope: Scope) -> None:
    """A fact goes with the last of its assertions. Both timelines are rebuilt when the file has been read."""
    for old in Slot.objects.filter(pk__in=list(assertions.values_list("slot", flat=True))):
        slot, _ = Slot.objects.get_or_create(
            entity=_counterpart(old.entity, scope),
            key_digest=old.key_digest,
            object=_counterpart(old.object, scope) if old.object else None,
            defaults={"key": old.key, "team_id": scope.team_id, "scope": scope},
        )
        assertions.filter(slot=old).update(slot=slot, scope=scope)
        staying = list(old.assertions.values_list("pk", flat=True))
        for fact in old.facts.exclude(assertion_ids__overlap=staying).order_by("pk"):
            marks = ProfileEntry.objects.filter(fact_uid=fact.uid)
            if not marks.filter(scope=scope).exists():
                marks.filter(scope=fact.scope_id).update(scope=scope)
            fact.slot, fact.scope = slot, scope
            facts.save_fact(fact)
        if not staying:
            old.delete()
            _drop_if_bare(old.entity_id, old.object_id)


def _counterpart(entity: Entity, scope: Scope) -> Entity:
    """The same entity in another scope. A new one takes over the id, by which the file knows it."""
    names = {name.digest: name.text for name in entity.names.order_by("pk")}
    known = {name.digest: name for name in Name.objects.filter(team=scope.team_id, scope=scope, digest__in=names)}
    place = {"team_id": scope.team_id, "scope": scope}
    if namesake := known.get(name_digest(entity.name)):
        twin = namesake.entity
    else:
        Entity.objects.filter(pk=entity.pk).update(uid=uuid4())
        twin = Entity.objects.create(uid=entity.uid, name=entity.name, created_at=entity.created_at, **place)
    new = [Name(entity=twin, text=text, digest=key, **place) for key, text in names.items() if key not in known]
    if Name.objects.bulk_create(new) and namesake:
        names_changed(twin)
    return twin


def _drop_if_bare(*entity_ids: int | None) -> None:
    Entity.objects.filter(pk__in=list(filter(None, entity_ids)), slots=None, incoming_slots=None).delete()
