"""Bulk operations, which change or share several memories at once: all of them, or none."""

from collections.abc import Callable, Sequence

from django.db import transaction

from accounts.access import Actor, open_scopes
from accounts.models import Level, Scope
from memories import store
from memories.edits import commit_edit, lock_memory, prepare_edit, require_current
from memories.models import Memory
from memories.versions import inheritance


@transaction.atomic
def change_all(actor: Actor, memories: Sequence[Memory], change: Callable[[Actor, Memory], None]) -> list[Memory]:
    """The oldest first. A refusal of one takes back what was done to the others. Returns them as they stood before."""
    scopes = {memory.scope for memory in memories}
    for scope in scopes:
        actor.require(Level.WRITE, scope)
    open_scopes(scopes)
    standing = list(Memory.objects.filter(pk__in=[memory.pk for memory in memories]).for_display().order_by("pk"))
    for memory in sorted(memories, key=lambda memory: memory.pk):
        change(actor, memory)
    return standing


def move_all(actor: Actor, memories: Sequence[Memory], destination: Scope) -> None:
    """Only while each is in force, and at the revision that was read."""
    edits = [
        prepare_edit(actor, memory, {"scope": destination.name, "revision": memory.revision}) for memory in memories
    ]
    with transaction.atomic():
        open_scopes([destination, *{memory.scope for memory in memories}])
        for edit in edits:
            commit_edit(actor, edit)


def copy_all(actor: Actor, memories: Sequence[Memory], destination: Scope) -> list[store.Stored]:
    """Each copy cites its original. One that the scope holds already is not stored again."""
    copies = [
        inheritance(memory)
        | {"content": memory.content, "occurred_at": memory.occurred_at}
        | {"scope": destination.name, "refs": [str(memory.uid)]}
        for memory in memories
    ]
    prepared = store.prepare(actor, copies)
    with transaction.atomic():
        open_scopes([destination, *{memory.scope for memory in memories}])
        for memory in memories:
            require_current(actor, lock_memory(memory), memory.revision)
        return store.commit(actor, prepared)
