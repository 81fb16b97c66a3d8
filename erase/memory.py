"""Erasure of chosen memories with their earlier versions, and on request with their later ones and their copies."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db import transaction

from accounts import audit
from accounts.access import Actor
from core.errors import Forbidden, NotFound
from erase import lineages, purge
from erase.copies import copies_of
from erase.permissions import ErasePermissions, right_to_erase
from memories.models import Memory


@dataclass(frozen=True)
class Related:
    memory: Memory
    may_erase: bool


@dataclass(frozen=True)
class Preview:
    # How many would go, versions and copies included.
    memories: int
    earlier_versions: list[Related]
    later_versions: list[Related]
    copies: list[Related]


def preview(actor: Actor, chosen: Sequence[Memory], *, later_versions: bool = False, copies: bool = False) -> Preview:
    """It refuses what `erase_memories` would, and lists nothing that the actor cannot read."""
    ids = {memory.pk for memory in chosen}
    doomed = list(Memory.objects.filter(pk__in=_doomed(actor, chosen, later_versions, copies)))
    _require_rights(actor, chosen, doomed)
    earlier = set(lineages.with_earlier(ids))
    versions = set(_doomed(actor, chosen, later_versions=True, copies=False))
    return Preview(
        memories=len(doomed),
        earlier_versions=_related(actor, earlier - ids),
        later_versions=_related(actor, versions - earlier),
        copies=_related(actor, copies_of(actor, versions if later_versions else earlier) - versions),
    )


@transaction.atomic
def erase_memories(
    actor: Actor, chosen: Sequence[Memory], *, later_versions: bool = False, copies: bool = False
) -> int:
    """All of them, or none. Returns how many went."""
    _require_rights(actor, chosen, [])
    doomed = purge.hold(lambda: _doomed(actor, chosen, later_versions, copies))
    places = {(each.pk, each.scope_id) for each in doomed}
    for memory in chosen:
        if (memory.pk, memory.scope_id) not in places:
            raise NotFound(f"Memory {memory.uid} has just been moved or erased.")
    _require_rights(actor, chosen, doomed)
    purge.purge(doomed)
    audit.record(actor, "memory.erase", memory=chosen[0].uid, count=len(doomed))
    return len(doomed)


def _doomed(actor: Actor, chosen: Sequence[Memory], later_versions: bool, copies: bool) -> list[int]:
    ids = {memory.pk for memory in chosen}
    versions = set(lineages.with_earlier(ids))
    if later_versions:
        later = Memory.objects.visible_to(actor).filter(pk__in=lineages.with_later(ids))
        versions |= set(later.values_list("pk", flat=True))
    return sorted(versions | copies_of(actor, versions) if copies else versions)


def _require_rights(actor: Actor, chosen: Sequence[Memory], doomed: Sequence[Memory]) -> None:
    for level, scope in {(right_to_erase(actor, memory.author_id), memory.scope) for memory in chosen}:
        actor.require(level, scope)
    rights = ErasePermissions(actor, (memory.scope_id for memory in doomed))
    if protected := {each.pk for each in doomed if not rights.may_erase(each.scope_id, each.author_id)}:
        is_earlier = protected.intersection(lineages.with_earlier([memory.pk for memory in chosen]))
        raise Forbidden(
            f"Nothing was erased: this memory has {'an earlier version' if is_earlier else 'a copy or later version'} "
            "that you may not erase, because somebody else wrote it or it lies in another scope. A team admin can "
            "erase them all.",
            code="earlier_version_protected" if is_earlier else "related_memory_protected",
        )


def _related(actor: Actor, ids: set[int]) -> list[Related]:
    memories = list(Memory.objects.visible_to(actor).filter(pk__in=ids).for_display().order_by("pk"))
    rights = ErasePermissions(actor, (memory.scope_id for memory in memories))
    return [Related(memory, rights.may_erase(memory.scope_id, memory.author_id)) for memory in memories]
