"""Habituation: what a scope has lately seen. A writer holds the scope's lock, so parallel ingests count right."""

from collections.abc import Iterable
from datetime import datetime, timedelta

from django.utils import timezone

from accounts.models import Scope
from memories.attention.kinds import Kind
from memories.attention.scoring import FAMILIAR_FROM, Familiarity, faded
from memories.models import Habit

CROWDING = "crowding"
# By then even a hundred million sightings have faded.
KEPT_FOR = timedelta(days=30)


class Habits:
    """The rows that some kinds touch, read once, and written once by `save`."""

    def __init__(self, scope_id: int | None, kinds: Iterable[Kind], now: datetime) -> None:
        keys = {CROWDING, *(key for kind in kinds for key in kind.keys)}
        rows = list(Habit.objects.filter(scope=scope_id, key__in=keys)) if scope_id else []
        self._now = now
        self._seen = {row.key: (faded(row.strength, now - row.seen_at), row.count) for row in rows}
        self._changed: set[str] = set()

    def familiarity(self, kind: Kind) -> Familiarity:
        return Familiarity(
            kind=self._strength(kind.key),
            sightings=self._count(kind.key),
            wording=self._strength(kind.wording),
            siblings=max(map(self._strength, kind.families), default=0),
            named_siblings=self._strength(kind.named or ""),
            crowding=self._strength(CROWDING),
        )

    def notice(self, kind: Kind, *, kept: bool, routine: bool) -> None:
        # A family counts its members, not their sightings.
        keys = [kind.key] if self._count(kind.key) else [kind.key, *kind.family_keys]
        if kept:
            keys.append(CROWDING if routine else kind.wording)
        for key in keys:
            self._seen[key] = (self._strength(key) + 1, self._count(key) + 1)
        self._changed.update(keys)

    def save(self, scope: Scope) -> None:
        rows = [
            Habit(team_id=scope.team_id, scope=scope, key=key, strength=strength, count=count, seen_at=self._now)
            for key, (strength, count) in self._seen.items()
            if key in self._changed
        ]
        Habit.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["scope", "key"], update_fields=["strength", "count", "seen_at"]
        )

    def _strength(self, key: str) -> float:
        return self._seen.get(key, (0, 0))[0]

    def _count(self, key: str) -> int:
        return self._seen[key][1] if self._strength(key) >= FAMILIAR_FROM else 0


def expire() -> None:
    Habit.objects.filter(seen_at__lt=timezone.now() - KEPT_FOR).delete()
