"""Erase permissions: a record's author with the write right may erase it, and so may anybody with manage."""

from collections.abc import Iterable

from accounts.access import Actor
from accounts.models import Level


def right_to_erase(actor: Actor, author_id: int | None) -> Level:
    return Level.WRITE if author_id == actor.principal.pk else Level.MANAGE


class ErasePermissions:
    """The actor's, in some scopes, read once for many records."""

    def __init__(self, actor: Actor, scope_ids: Iterable[int]) -> None:
        self._actor, ids = actor, set(scope_ids)
        self._held = {level: actor.held_among(ids, level) for level in Level}

    def holds(self, level: Level, scope_id: int) -> bool:
        return scope_id in self._held[level]

    def may_erase(self, scope_id: int, author_id: int | None) -> bool:
        return self.holds(right_to_erase(self._actor, author_id), scope_id)
