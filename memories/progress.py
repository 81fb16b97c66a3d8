"""How far a stage of sleep has read in each scope. A scope in which a stage is behind is due for sleep, so what was
stored before the stage existed, or read by an older version of its rules, is read with no step by hand.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import Scope
from core.database import execute
from memories.models import Memory, StageProgress

# With more changed memories than this, a stage starts again from the first of them, which keeps its row small.
MOST_CHANGED = 2_000


@dataclass(frozen=True)
class Cursor:
    """A stage's place in every scope. Raise `version` when its rules change, and it reads everything again."""

    stage: str
    version: int

    def peek(self, scope: Scope, most: int) -> list[int]:
        """The ids of the next memories to read, in any state: changed ones, then new ones in order of arrival.

        Writers of a scope take turns, so ids are committed in order and none is missed. An empty list means that the
        stage has caught up.
        """
        place = self._place(scope)
        return sorted(place.changed)[:most] or list(self._new(scope, place).values_list("pk", flat=True)[:most])

    def advance_past(self, scope: Scope, ids: Sequence[int], read: Sequence[Memory]) -> set[int]:
        """`read` are those of `ids` that were live. Call it with the scope locked, as what was found is stored.

        Returns the ones that are still as they were read. What has changed meanwhile is read again.
        """
        before = {(memory.pk, memory.revision) for memory in read}
        now = set(Memory.objects.filter(pk__in=ids, scope=scope).live().values_list("pk", "revision"))
        self._advance(scope, ids)
        if edited := now - before:
            read_again([id for id, _ in edited])
        return {id for id, _ in now & before}

    def _advance(self, scope: Scope, ids: Sequence[int]) -> None:
        place = self._place(scope)
        place.changed = sorted(set(place.changed) - set(ids))
        place.read_up_to = max([place.read_up_to, *ids])
        is_done = not place.changed and not self._new(scope, place).exists()
        place.settled_for = _last_write(scope).get() if is_done else None
        place.save()

    def count_unread(self, scope: Scope) -> int:
        place = self._place(scope)
        return len(place.changed) + self._new(scope, place).count()

    def postpone(self, scope: Scope) -> None:
        """After a failure: the stage goes on at the scope's next sleep, and does not call for one every minute."""
        if written_at := _last_write(scope).first():
            place = self._place(scope)
            place.settled_for = written_at
            place.save(update_fields=["settled_for"] if place.pk and place.read_up_to else None)

    def is_behind(self) -> Q:
        """A condition on scopes."""
        places = StageProgress.objects.filter(scope=OuterRef("pk"), stage=self.stage, version=self.version)
        return Q(~Exists(places.filter(settled_for=OuterRef("last_write_at"))), last_write_at__isnull=False)

    def _place(self, scope: Scope) -> StageProgress:
        stored = StageProgress.objects.filter(scope=scope, stage=self.stage).first()
        if stored and stored.version == self.version:
            return stored
        pk = stored.pk if stored else None
        return StageProgress(pk=pk, team_id=scope.team_id, scope=scope, stage=self.stage, version=self.version)

    def _new(self, scope: Scope, place: StageProgress) -> QuerySet[Memory]:
        return Memory.objects.filter(team=scope.team_id, scope=scope, pk__gt=place.read_up_to).order_by("pk")


def _last_write(scope: Scope) -> QuerySet:
    return Scope.objects.filter(pk=scope.pk).values_list("last_write_at", flat=True)


def read_again(memory_ids: Sequence[int]) -> None:
    """After a change to these memories, for every stage that has passed them."""
    execute(
        """
        UPDATE memories_stageprogress AS place
        SET settled_for = NULL,
            (changed, read_up_to) = (
                SELECT CASE WHEN count(*) <= %(most)s THEN coalesce(array_agg(id), '{}') ELSE '{}' END,
                       CASE WHEN count(*) <= %(most)s THEN place.read_up_to ELSE min(id) - 1 END
                FROM (SELECT DISTINCT unnest(place.changed || touched.ids) AS id) AS every
                WHERE id <= place.read_up_to
            )
        FROM (
            SELECT scope_id, array_agg(id) AS ids FROM memories_memory WHERE id = ANY(%(ids)s::bigint[]) GROUP BY 1
        ) AS touched
        WHERE place.scope_id = touched.scope_id
        """,
        {"ids": list(memory_ids), "most": MOST_CHANGED},
    )
