"""Changing or sharing several memories at once: all of them, or none."""

from collections.abc import Callable, Sequence

from django.db import transaction

from accounts.access import Actor, open_scopes
from accounts.models import Level, Scope
from memories import editing, store
from memories.models import Memory
from memories.versions import inheritance


@transaction.atomic
def change_all(actor: Actor, memories: Sequence[Memory], change: Callable[[Actor, Memory], None]) -> None:
    """The oldest first. A refusal of one takes back what was done to the others."""
    scopes = {memory.scope for memory in memories}
    for scope in scopes:
        actor.require(Level.WRITE, scope)
    open_scopes(scopes)
    for memory in sorted(memories, key=lambda memory: memory.pk):
        change(actor, memory)


def move_all(actor: Actor, memories: Sequence[Memory], destination: Scope) -> None:
    edits = [editing.prepare_edit(actor, memory, {"scope": destination.name}) for memory in memories]
    with transaction.atomic():
        open_scopes([destination, *{memory.scope for memory in memories}])
        for edit in edits:
            editing.commit_edit(actor, edit)


def copy_all(actor: Actor, memories: Sequence[Memory], destination: Scope) -> list[store.Stored]:
    """Each copy cites its original. One that the scope holds already is not stored again."""
    copies = [
        inheritance(memory)
        | {"content": memory.content, "occurred_at": memory.occurred_at}
        | {"scope": destination.name, "refs": [str(memory.uid)]}
        for memory in memories
    ]
    return store.commit(actor, store.prepare(actor, copies))
