"""Soft deletion and priority: forgetting and restoring a memory, and moving its priority a step."""

from django.db import transaction

from accounts import audit
from accounts.access import Actor
from accounts.models import Level
from core.errors import Conflict
from memories import edits, uses
from memories.lineage import rivals
from memories.models import LIVE_STATES, Memory
from memories.states import change_state

LOWEST_PRIORITY, HIGHEST_PRIORITY = -1, 2


@transaction.atomic
def forget(actor: Actor, memory: Memory) -> None:
    """Take it out of recall until it is restored. The version that it superseded stays retired."""
    memory = edits.lock_to_write(actor, memory)
    if change_state([memory.pk], Memory.State.FORGOTTEN, only_from=[*LIVE_STATES, Memory.State.SUPERSEDED]):
        audit.record(actor, "memory.forget", memory=memory.uid, was=memory.state)


@transaction.atomic
def restore(actor: Actor, memory: Memory) -> None:
    """Make it active, from any state, unless another version of it is live."""
    memory = edits.lock_to_write(actor, memory)
    if memory.state == Memory.State.ACTIVE:
        return
    if rival := rivals([memory.pk]).get(memory.pk):
        raise _another_is_live(actor, rival)
    change_state([memory.pk], Memory.State.ACTIVE, only_from=[memory.state])
    uses.rehearse([memory.pk])
    audit.record(actor, "memory.restore", memory=memory.uid, was=memory.state)


@transaction.atomic
def undo_forgetting(actor: Actor, memory: Memory, *, to_archive: bool) -> None:
    """Put it back where it was. Unlike restoring, this is no sign that it matters, and so counts as no use."""
    memory = edits.lock_to_write(actor, memory)
    if memory.state != Memory.State.FORGOTTEN:
        return
    if rival := rivals([memory.pk]).get(memory.pk):
        raise _another_is_live(actor, rival)
    change_state([memory.pk], Memory.State.ARCHIVED if to_archive else Memory.State.ACTIVE, only_from=[memory.state])
    audit.record(actor, "memory.restore", memory=memory.uid, was=memory.state)


def strengthen(actor: Actor, memory: Memory) -> None:
    _step_priority(actor, memory, +1)


def weaken(actor: Actor, memory: Memory) -> None:
    _step_priority(actor, memory, -1)


@transaction.atomic
def _step_priority(actor: Actor, memory: Memory, step: int) -> None:
    memory = edits.lock_to_write(actor, memory)
    edits.edit(actor, memory, priority=min(max(memory.priority + step, LOWEST_PRIORITY), HIGHEST_PRIORITY))


def _another_is_live(actor: Actor, rival: Memory) -> Conflict:
    if not actor.may(Level.READ, rival.scope_id):
        why = "Another version of this memory is in force, in a scope that you may not see. Store this text anew."
        return Conflict(why, code="other_version_live")
    why = f"Memory {rival.uid} is the version in force. Forget that one first, or supersede it with this text."
    return Conflict(why, code="other_version_live", current=str(rival.uid))
