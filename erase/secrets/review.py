"""Secret review: the memories that hold a secret and wait for a person, and dismissing a false alarm."""

from collections.abc import Collection

from django.db import transaction

from accounts import audit
from accounts.access import Actor
from memories.edits import lock_to_write
from memories.models import Memory
from memories.models.episodes import MemoryQuerySet


def holding_secrets(actor: Actor, scope_ids: Collection[int], *, dismissed: bool = False) -> MemoryQuerySet:
    """In any state, since a forgotten memory still has its text. It trusts that the actor may read these scopes."""
    found = Memory.objects.filter(team=actor.team, scope__in=scope_ids, secrets_dismissed=dismissed)
    return found.exclude(secret_kinds=[])


@transaction.atomic
def dismiss(actor: Actor, memory: Memory, *, dismissed: bool = True) -> None:
    """It leaves the inbox until its text changes. It stays masked."""
    Memory.objects.filter(pk=lock_to_write(actor, memory).pk).update(secrets_dismissed=dismissed)
    audit.record(actor, "memory.dismiss_secrets" if dismissed else "memory.reconsider_secrets", memory=memory.uid)
