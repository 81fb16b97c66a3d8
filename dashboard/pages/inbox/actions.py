"""Inbox actions: the one click that settles each thing in the inbox."""

from core.text import counted
from dashboard.page_request import PageRequest
from dashboard.views import ActionResult, Undo, action
from facts import edits, review
from memories import lifecycle, reflections
from memories.lookup import find_memory
from memories.serializers import ReflectionIdsSerializer
from memories.upkeep import duplicates
from web.fields import Input, Text


class KeepDuplicateSerializer(Input):
    kept = Text(64)


@action
def accept(visit: PageRequest, id: str) -> ActionResult:
    review.accept(visit.actor, id, visit.request.POST.get("against"))
    return ActionResult("Accepted. The facts now say so.", undo=Undo(visit.url("inbox-undo", id)))


@action
def reject(visit: PageRequest, id: str) -> ActionResult:
    review.reject(visit.actor, id, visit.request.POST.get("against"))
    return ActionResult("Rejected. The facts stay as they were.", undo=Undo(visit.url("inbox-undo", id)))


@action
def undo(visit: PageRequest, id: str) -> ActionResult:
    review.undo(visit.actor, id)
    return ActionResult("The statement is back in the inbox.")


@action
def retract(visit: PageRequest, id: str) -> ActionResult:
    edits.retract(visit.actor, id)
    return ActionResult("Retracted.")


@action
def forget_copy(visit: PageRequest, id: str) -> ActionResult:
    copy, kept = find_memory(visit.actor, id), find_memory(visit.actor, visit.form(KeepDuplicateSerializer)["kept"])
    duplicates.forget_copy(visit.actor, copy, kept)
    return ActionResult("The copy is forgotten.", undo=Undo(visit.url("inbox-restore-copy", copy.uid)))


@action
def restore_copy(visit: PageRequest, id: str) -> ActionResult:
    lifecycle.restore(visit.actor, find_memory(visit.actor, id))
    return ActionResult("The copy is back.")


@action
def keep_both(visit: PageRequest, id: str) -> ActionResult:
    copy = find_memory(visit.actor, id)
    duplicates.keep(visit.actor, copy)
    return ActionResult("Both stay, and curating will leave them.", undo=Undo(visit.url("inbox-reconsider", copy.uid)))


@action
def reconsider(visit: PageRequest, id: str) -> ActionResult:
    duplicates.reconsider(visit.actor, find_memory(visit.actor, id))
    return ActionResult("The pair is back in the inbox.")


@action
def acknowledge(visit: PageRequest) -> ActionResult:
    count = reflections.acknowledge(visit.actor, visit.form(ReflectionIdsSerializer)["ids"])
    return ActionResult(f"Acknowledged {counted(count, 'reflection')}.")


@action
def dismiss(visit: PageRequest, id: str) -> ActionResult:
    reflections.dismiss(visit.actor, [id])
    return ActionResult("Dismissed. It will not come back.")
