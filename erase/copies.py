"""Shared copies: the copies that sharing has left of memories in other scopes."""

from collections.abc import Collection

from django.db.models import F, Q

from accounts.access import Actor
from accounts.models import Scope
from erase import lineages
from memories.models import Link, Memory


def copies_of(actor: Actor, memory_ids: Collection[int]) -> set[int]:
    """Those that the actor may read, with their own versions and copies."""
    visible = Memory.objects.visible_to(actor)
    found = set(memory_ids)
    fresh = set(found)
    while fresh:
        copies = set(visible.filter(pk__in=_direct_copies(actor, fresh)).values_list("pk", flat=True)) - found
        versions = lineages.with_earlier(lineages.with_later(copies)) if copies else []
        fresh = set(visible.filter(pk__in=versions).values_list("pk", flat=True)) - found
        found |= fresh
    return found - set(memory_ids)


def _direct_copies(actor: Actor, memory_ids: Collection[int]) -> set[int]:
    # A copy cites its original and has its time, by which it is still known after either was edited.
    alike = Q(source__content=F("target__content")) | Q(
        source__occurred_at=F("target__occurred_at"), source__type=F("target__type")
    )
    citing = Link.objects.filter(alike, kind=Link.Kind.CITES, target__in=memory_ids)
    # An agent shares by storing the same again. In another's own scope or a sub-scope that is somebody else's record.
    common = actor.scopes().filter(kind__in=[Scope.Kind.SHARED, Scope.Kind.NAMED])
    fingerprints = Memory.objects.filter(pk__in=memory_ids).exclude(scope__kind=Scope.Kind.SHARED).values("fingerprint")
    repeats = Memory.objects.filter(scope__in=common, fingerprint__in=fingerprints)
    own_scopes = Memory.objects.filter(pk__in=memory_ids).values("scope")
    return {
        *citing.exclude(source__scope=F("target__scope")).values_list("source", flat=True),
        *repeats.exclude(scope__in=own_scopes).values_list("pk", flat=True),
    }
