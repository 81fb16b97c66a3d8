"""Link traversal around a memory: both ways, breadth first, and never through what the caller may not see."""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Q

from accounts.access import Actor
from core import limits
from memories.models import Link, Memory

DEFAULT_DEPTH = 10
OUTGOING, INCOMING = "outgoing", "incoming"


@dataclass(frozen=True)
class Step:
    memory: Memory
    depth: int = 0
    # The link by which it was reached, and the memory at that link's other end. None for the start.
    kind: str | None = None
    direction: str | None = None
    via: Memory | None = None


@dataclass(frozen=True)
class Chain:
    steps: list[Step]
    truncated: bool


def walk(actor: Actor, start: Memory, depth: int = DEFAULT_DEPTH, scopes: Sequence[str] | None = None) -> Chain:
    """Each memory once, at its least depth, beginning with `start`."""
    scope_ids = {start.scope_id, *_scopes_to_walk(actor, scopes)}
    reached = {start.pk: Step(start)}
    frontier = [start.pk]
    for level in range(1, depth + 1):
        room = limits.CHAIN_MEMORIES - len(reached)
        found = _neighbours(frontier, list(reached), scope_ids, room + 1)
        memories = Memory.objects.filter(scope__in=scope_ids).for_display().in_bulk(list(found)[:room])
        frontier = [id for id in found if id in memories]
        for id in frontier:
            kind, direction, via = found[id]
            reached[id] = Step(memories[id], level, kind, direction, reached[via].memory)
        if len(found) > room or not frontier:
            return Chain(list(reached.values()), truncated=len(found) > room)
    return Chain(list(reached.values()), truncated=bool(_neighbours(frontier, list(reached), scope_ids, 1)))


def _scopes_to_walk(actor: Actor, names: Sequence[str] | None) -> list[int]:
    if names:
        return actor.scopes_to_read(names, field="scope")
    # Two customers who cite one shared memory must not turn up in each other's chains.
    return list(actor.scopes().filter(parent=None).values_list("pk", flat=True))


def _neighbours(
    frontier: list[int], seen: list[int], scope_ids: set[int], most: int
) -> dict[int, tuple[str, str, int]]:
    """Up to `most` each way: an id, with its link's kind and direction and the id that it was reached from."""
    found: dict[int, tuple[str, str, int]] = {}
    for direction, near, far in ((OUTGOING, "source", "target"), (INCOMING, "target", "source")):
        onward = Q(**{f"{near}__in": frontier, f"{far}__scope__in": scope_ids}) & ~Q(**{f"{far}__in": seen})
        # Where two links lead to one memory, `supersedes` and `merged_from` say more than `cites`.
        links = Link.objects.filter(onward).order_by(f"{far}_id", "-kind", "pk").distinct(f"{far}_id")
        for id, kind, via in links.values_list(f"{far}_id", "kind", f"{near}_id")[:most]:
            found.setdefault(id, (kind, direction, via))
    return found
