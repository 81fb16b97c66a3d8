"""Erasure of one entity with its aliases, facts, relations and history. The memories that they were drawn from stay."""

from django.db import transaction
from django.db.models import QuerySet

from accounts import audit
from accounts.access import Actor, open_scopes
from accounts.models import Level
from core.errors import NotFound
from erase.permissions import right_to_erase
from facts import erase
from facts.models import Assertion, Entity


def preview(actor: Actor, entity: Entity) -> dict[str, int]:
    """Facts and relations count with their history."""
    said = _erasable(actor, entity)
    values = said.values("slot", "value_digest").distinct()
    return {
        "aliases": entity.names.count() - 1,
        "facts": values.filter(slot__object=None).count(),
        "relations": values.exclude(slot__object=None).count(),
        "memories_kept": said.filter(source__scope__in=actor.scopes()).values("source").distinct().count(),
    }


@transaction.atomic
def erase_entity(actor: Actor, entity: Entity) -> None:
    actor.require(Level.WRITE, entity.scope)
    open_scopes([entity.scope])
    if not Entity.objects.filter(pk=entity.pk).exists():
        raise NotFound("The entity has just been merged or erased.")
    erase.forget_assertions(_erasable(actor, entity))
    Entity.objects.filter(pk=entity.pk).delete()
    audit.record(actor, "entity.erase", scope_id=entity.scope_id)


def _erasable(actor: Actor, entity: Entity) -> QuerySet[Assertion]:
    said = erase.said_of(entity)
    needed = {right_to_erase(actor, author) for author in said.values_list("author", flat=True).distinct()}
    actor.require(max(needed, default=Level.WRITE), entity.scope)
    return said
