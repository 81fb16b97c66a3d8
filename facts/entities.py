"""Entities: lookup, and the names that they go by."""

from collections.abc import Sequence
from datetime import datetime

from django.db import transaction
from django.db.models import Q, QuerySet

from accounts import audit, storage
from accounts.access import Actor, open_scopes
from accounts.models import Level
from core import limits
from core.errors import Conflict, Invalid, NotFound
from core.ids import find_by_id
from core.text import shorten
from facts import search_index
from facts.links import spoken_of
from facts.merge import absorb
from facts.models import Entity, Name
from facts.names import name_digest


def list_entities(
    actor: Actor,
    scopes: Sequence[str] | None = None,
    *,
    name: str | None = None,
    containing: str | None = None,
    known_at: datetime | None = None,
) -> QuerySet[Entity]:
    entities = Entity.objects.read_by(actor, scopes, field="scope")
    names = Name.objects.read_by(actor, scopes, field="scope")
    if name:
        entities = entities.filter(pk__in=names.filter(digest=name_digest(name)).values("entity"))
    if containing:
        matching = Q(text__icontains=containing.strip()) | Q(digest=name_digest(containing))
        entities = entities.filter(pk__in=names.filter(matching).values("entity"))
    return spoken_of(entities, known_at).select_related("scope")


def find_entity(actor: Actor, id: str, *, lapsed_too: bool = False) -> Entity:
    visible = Entity.objects.visible_to(actor)
    unknown = NotFound(f"There is no entity with the id '{shorten(id, 50)}'. Look it up by its name.")
    return find_by_id((visible if lapsed_too else spoken_of(visible)).select_related("scope"), id, unknown)


@transaction.atomic
def add_alias(actor: Actor, id: str, alias: str) -> Entity:
    entity = _open(actor, id)
    place = {"team_id": entity.team_id, "scope_id": entity.scope_id, "digest": name_digest(alias)}
    taken = Name.objects.filter(**place).select_related("entity").first()
    _stop_guessing(entity, alias)
    if taken and taken.entity == entity:
        return entity
    if taken and spoken_of(Entity.objects.filter(pk=taken.entity_id)).exists():
        raise Conflict(
            f"'{shorten(alias, 100)}' already names another entity. If the two are the same, merge them.",
            code="name_taken",
            entity=str(taken.entity.uid),
        )
    if entity.names.count() > limits.ENTITY_ALIASES:
        raise Invalid.field("alias", f"An entity can have {limits.ENTITY_ALIASES} aliases. Remove one first.")
    if taken:
        # Nobody can see its holder to merge it, and what comes back under this name is about this entity.
        absorb(entity, taken.entity)
    else:
        Name.objects.create(entity=entity, text=" ".join(alias.split()), **place)
        storage.enforce_cap(actor.team)
        search_index.names_changed(entity)
    audit.record(actor, "entity.alias", entity=str(entity.uid))
    return entity


@transaction.atomic
def remove_alias(actor: Actor, id: str, alias: str) -> Entity:
    entity = _open(actor, id)
    if name_digest(alias) == name_digest(entity.name):
        raise Invalid.field("alias", "This is the entity's own name, which it keeps.")
    if not entity.names.filter(digest=name_digest(alias)).delete()[0]:
        raise NotFound(f"This entity has no alias '{shorten(alias, 100)}'.")
    _stop_guessing(entity, alias)
    search_index.names_changed(entity)
    audit.record(actor, "entity.unalias", entity=str(entity.uid))
    return entity


@transaction.atomic
def merge_entities(actor: Actor, id: str, into: str) -> Entity:
    """The first entity goes, and the second takes its facts, relations and names."""
    merged = _open(actor, id)
    kept = find_entity(actor, into)
    if kept == merged:
        raise Invalid.field("into", "Name another entity than the one to merge.")
    if kept.scope_id != merged.scope_id:
        raise Invalid.field("into", "Both must be in the same scope, or a merge would change who can read the facts.")
    absorb(kept, merged)
    audit.record(actor, "entity.merge", entity=str(merged.uid), into=str(kept.uid))
    return kept


def _stop_guessing(entity: Entity, alias: str) -> None:
    """Somebody has said whether it goes by its first name, and sleep does not overrule that."""
    if name_digest(alias) == name_digest(entity.name.partition(" ")[0]):
        Entity.objects.filter(pk=entity.pk).update(first_name_guessed=False)


def _open(actor: Actor, id: str) -> Entity:
    scope = find_entity(actor, id).scope
    actor.require(Level.WRITE, scope)
    open_scopes([scope])
    # It may have been merged away while this waited for its turn.
    return find_entity(actor, id)
