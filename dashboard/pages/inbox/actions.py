"""The one click that settles each thing in the inbox."""

from core.text import counted
from dashboard.views import Done, Undo, action
from dashboard.visit import Visit
from facts import edits, review
from memories import lifecycle, reflections
from memories.lookup import find_memory
from memories.serializers import ReflectionIds
from memories.upkeep import duplicates
from web.fields import Input, Text


class KeptInstead(Input):
    kept = Text(64)


@action
def accept(visit: Visit, id: str) -> Done:
    review.accept(visit.actor, id, visit.request.POST.get("against"))
    return Done("Accepted. The facts now say so.")


@action
def reject(visit: Visit, id: str) -> Done:
    review.reject(visit.actor, id, visit.request.POST.get("against"))
    return Done("Rejected. The facts stay as they were.")


@action
def retract(visit: Visit, id: str) -> Done:
    edits.retract(visit.actor, id)
    return Done("Retracted.")


@action
def forget_copy(visit: Visit, id: str) -> Done:
    copy, kept = find_memory(visit.actor, id), find_memory(visit.actor, visit.form(KeptInstead)["kept"])
    duplicates.forget_copy(visit.actor, copy, kept)
    return Done("The copy is forgotten.", undo=Undo(visit.url("inbox-restore-copy", copy.uid)))


@action
def restore_copy(visit: Visit, id: str) -> Done:
    lifecycle.restore(visit.actor, find_memory(visit.actor, id))
    return Done("The copy is back.")


@action
def keep_both(visit: Visit, id: str) -> Done:
    copy = find_memory(visit.actor, id)
    duplicates.keep(visit.actor, copy)
    return Done("Both stay, and curating will leave them.", undo=Undo(visit.url("inbox-reconsider", copy.uid)))


@action
def reconsider(visit: Visit, id: str) -> Done:
    duplicates.reconsider(visit.actor, find_memory(visit.actor, id))
    return Done("The pair is back in the inbox.")


@action
def acknowledge(visit: Visit) -> Done:
    count = reflections.acknowledge(visit.actor, visit.form(ReflectionIds)["ids"])
    return Done(f"Acknowledged {counted(count, 'reflection')}.")


@action
def dismiss(visit: Visit, id: str) -> Done:
    reflections.dismiss(visit.actor, [id])
    return Done("Dismissed. It will not come back.")
