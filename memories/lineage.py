"""Version chains: the versions of one memory, of which at most one is live. Checks no access: they may lie in any scope
of the team.
"""

from collections.abc import Sequence

from django.db.models import Q

from core.database import fetch, lock
from memories.models import LIVE_STATES, Link, Memory

# Each of `ids` as `origin`, with every version of it, itself included.
_VERSIONS = """
    WITH RECURSIVE version (origin, id) AS (
        SELECT id, id FROM unnest(%(ids)s::bigint[]) id
        UNION
        SELECT v.origin, CASE WHEN l.source_id = v.id THEN l.target_id ELSE l.source_id END
        FROM version v JOIN memories_link l ON (l.source_id = v.id OR l.target_id = v.id) AND l.kind = %(kind)s
    )
"""


def version_ids(memory: Memory) -> list[int]:
    """Of all its versions, itself included."""
    found = fetch(f"{_VERSIONS} SELECT id FROM version", {"ids": [memory.pk], "kind": Link.Kind.SUPERSEDES.value})
    return [id for (id,) in found]


def live_version_ids(memory_ids: Sequence[int]) -> dict[int, int]:
    """For each that has one, the id of another version, earlier or later, that is live."""
    # One statement, so that a supersede under way shows either its old version as live or its new one.
    found = fetch(
        f"""{_VERSIONS}
        SELECT origin, max(id) FROM version JOIN memories_memory USING (id)
        WHERE id <> origin AND state = ANY(%(live)s) GROUP BY origin
        """,
        {"ids": list(memory_ids), "kind": Link.Kind.SUPERSEDES.value, "live": list(LIVE_STATES)},
    )
    return dict(found)


def live_version(memory: Memory) -> Memory | None:
    id = live_version_ids([memory.pk]).get(memory.pk)
    return Memory.objects.filter(pk=id).first() if id else None


def rivals(memory_ids: Sequence[int]) -> dict[int, Memory]:
    """For those of the retired memories that may not come back, the live version in their way.

    The answer holds until the transaction ends.
    """
    kind = Link.Kind.SUPERSEDES
    versioned = Memory.objects.filter(Q(links__kind=kind) | Q(backlinks__kind=kind), pk__in=memory_ids)
    found = {}
    for memory in versioned.only("team").distinct():
        # Versions can lie in different scopes, so a scope's lock alone would let two come back at once.
        lock(f"restore in team {memory.team_id}")
        if rival := live_version(memory):
            found[memory.pk] = rival
    return found
