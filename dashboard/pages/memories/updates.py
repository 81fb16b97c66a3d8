"""Updates on the dashboard: the marks on memories in a list, the links on a memory's page, and undoing one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from dashboard.page_request import PAGE_ROWS, PageRequest
from dashboard.views import ActionResult, Undo, action
from language.masking import masking
from memories.lookup import find_memory, live_memories
from memories.models import Memory
from memories.serializers import UpdateSerializer
from memories.updates import edits, links


@dataclass(frozen=True)
class Marks:
    updated_by: UUID | None
    changes_another: bool
    is_rejected: bool


@dataclass(frozen=True)
class ShownChange:
    earlier: Memory
    later: Memory
    # The end that is not the page's own memory, and its sentence.
    other: Memory
    sentence: str
    is_sure: bool


def add_marks(memories: Sequence[Memory]) -> None:
    """Gives each its `marks`, which parts/memory.html shows."""
    ids = [memory.pk for memory in memories]
    sure, rejected = [each for each in links.changes_of(ids) if each.is_sure], links.rejected(ids)
    latest = {each.earlier_id: each.later_uid for each in reversed(sure)}
    changing = {each.later_id for each in sure}
    for memory in memories:
        vars(memory)["marks"] = Marks(latest.get(memory.pk), memory.pk in changing, memory.pk in rejected)


@masking()
def updates_of(memory: Memory) -> dict[str, Any]:
    """What memories/updates.html needs."""
    changes = links.changes_of([memory.pk])[:PAGE_ROWS]
    ends = live_memories([id for each in changes for id in (each.earlier_id, each.later_id)], [memory.scope_id])
    changed_by: list[ShownChange] = []
    changing: list[ShownChange] = []
    for each in changes:
        if (earlier := ends.get(each.earlier_id)) and (later := ends.get(each.later_id)):
            other, (start, end) = (later, each.later_span) if earlier == memory else (earlier, each.earlier_span)
            shown = ShownChange(earlier, later, other, other.content[start:end], each.is_sure)
            (changed_by if earlier == memory else changing).append(shown)
    return {
        "updates": [("changed-by", "Changed by", changed_by), ("changes", "Changes", changing)],
        "is_rejected": bool(links.rejected([memory.pk])),
    }


@action
def undo_update(visit: PageRequest, id: str) -> ActionResult:
    earlier, later = find_memory(visit.actor, id), find_memory(visit.actor, visit.form(UpdateSerializer)["by"])
    was_sure = any(each.is_sure and each.id == later.pk for each in links.successors([earlier.pk]).get(earlier.pk, []))
    edits.undo_update(visit.actor, earlier, later)
    again = Undo(visit.url("memories-mark-updated", earlier.uid), {"by": str(later.uid)})
    return ActionResult("Unlinked. Both memories hold.", undo=again if was_sure else None)


@action
def mark_updated(visit: PageRequest, id: str) -> ActionResult:
    earlier, later = find_memory(visit.actor, id), find_memory(visit.actor, visit.form(UpdateSerializer)["by"])
    edits.mark_updated(visit.actor, earlier, later)
    return ActionResult("Linked. Recall puts the later memory first.")
