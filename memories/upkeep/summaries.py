"""Summaries, kept true to their members. The caller checks access and locks the scope."""

from collections.abc import Sequence
from itertools import chain

from django.db import transaction
from django.db.models import Q

from core.database import fetch
from memories import archive, edits
from memories.lineage import rivals
from memories.models import LIVE_STATES, Memory, Summary
from memories.upkeep.extracts import summarize

FEWEST_MEMBERS = 2
RETIRED_TEXT = "A summary whose members are gone."


def merged_ids(scope_id: int) -> set[int]:
    """The memories that have been merged. Forgetting a summary does not free them; undoing its run does."""
    standing = Summary.objects.filter(Q(undone=False) | Q(memory__state__in=LIVE_STATES), scope=scope_id)
    return set(chain.from_iterable(standing.values_list("member_ids", flat=True)))


def rebuild_summaries(member_ids: Sequence[int]) -> int:
    """Call this after memories were edited, moved, deleted or changed state. Returns how many summaries changed."""
    if not member_ids:
        return 0
    touched = fetch(
        "SELECT memory_id FROM memories_summary"
        " WHERE member_ids && %(ids)s::bigint[] OR memory_id = ANY(%(ids)s::bigint[]) ORDER BY 1",
        {"ids": list(member_ids)},
    )
    return sum(_rebuild(summary_id) for (summary_id,) in touched)


@transaction.atomic
def _rebuild(summary_id: int) -> bool:
    memory = Memory.objects.select_for_update(no_key=True).get(pk=summary_id)
    summary = Summary.objects.get(pk=summary_id)
    members = Memory.objects.live().filter(scope=memory.scope_id).defer("terms").in_bulk(summary.member_ids)
    revisions = [members[pk].revision if pk in members else 0 for pk in summary.member_ids]
    if revisions == summary.revisions and summary.scope_id == memory.scope_id:
        return False
    # One that is out of recall is rewritten too: it could be restored, and erasing must leave no trace.
    if len(members) < FEWEST_MEMBERS:
        fields: dict[str, object] = {"content": RETIRED_TEXT, "tags": []}
        if memory.is_live:
            memory.state, summary.retired = Memory.State.FORGOTTEN, True
    else:
        fields = summarize(list(members.values()))
        if (
            summary.retired
            and not summary.undone
            and memory.state == Memory.State.FORGOTTEN
            and not rivals([memory.pk])
        ):
            memory.state = Memory.State.ACTIVE
        summary.retired = False
    edits.rewrite(memory, {**fields, "state": memory.state})
    archive.reconsider([memory.pk])
    summary.scope_id, summary.revisions, summary.written_revision = memory.scope_id, revisions, memory.revision
    summary.save()
    return True
