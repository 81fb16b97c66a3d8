"""Usage tracking, which is what keeps a memory from fading. Always on the real clock."""

from collections.abc import Sequence
from typing import Any

from django.utils import timezone

from accounts.access import Actor
from accounts.models import Level
from core.database import look_up
from core.postgres import replicas
from memories import archive
from memories.activation import KEPT_USES
from memories.models import Memory


def reinforce(actor: Actor, memories: Sequence[Memory]) -> None:
    """Count a recall, where the actor may write. It takes a memory out of the archive. The objects are updated too."""
    if not memories or actor.is_read_only:
        return
    writable = actor.held_among({memory.scope_id for memory in memories}, Level.WRITE)
    used = {memory.pk: memory for memory in memories if memory.scope_id in writable}
    for memory_id, *values in _use(list(used), is_recall=True):
        usage = used[memory_id].usage
        usage.count, usage.recent, usage.recall_count, usage.last_recalled_at = values
    for memory in used.values():
        if memory.state == Memory.State.ARCHIVED:
            memory.state = Memory.State.ACTIVE


def rehearse(memory_ids: Sequence[int]) -> None:
    """A use that is no recall, such as a restore, which the next refresh would otherwise undo. Checks no access."""
    _use(memory_ids, is_recall=False)
    archive.reconsider(memory_ids)


def _use(memory_ids: Sequence[int], *, is_recall: bool) -> list[tuple[Any, ...]]:
    replicas.leave()
    return look_up(
        """
        WITH restored AS (
            -- Just used, it has not faded. One that somebody is writing is due now, and left to the next refresh.
            UPDATE memories_memory SET state = 'active' WHERE id = ANY(ARRAY(
                SELECT id FROM memories_memory WHERE id = ANY(%(ids)s::bigint[]) AND state = 'archived'
                FOR NO KEY UPDATE SKIP LOCKED
            ))
        )
        UPDATE memories_usage SET
            count = count + 1,
            recent = (%(now)s::timestamptz || recent)[1:%(kept)s],
            recall_count = recall_count + %(is_recall)s::bool::int,
            last_recalled_at = CASE WHEN %(is_recall)s THEN %(now)s ELSE last_recalled_at END,
            -- The refresh may have archived it since it was read.
            check_at = coalesce(check_at, %(now)s)
        -- A recall lost in a crash matters less than every recall waiting for the disk.
        FROM set_config('synchronous_commit', CASE WHEN %(is_recall)s THEN 'off'
            ELSE current_setting('synchronous_commit') END, true) unhurried
        WHERE memory_id IN (
            -- In id order, or two recalls could each wait for the other.
            SELECT memory_id FROM memories_usage WHERE memory_id = ANY(%(ids)s::bigint[])
            ORDER BY memory_id FOR NO KEY UPDATE
        )
        RETURNING memory_id, count, recent, recall_count, last_recalled_at
        """,
        {"now": timezone.now(), "kept": KEPT_USES, "ids": list(memory_ids), "is_recall": is_recall},
    )
