"""Duplicates that can be found without reading a whole scope, and a person's word that one is to stay.

An index finds the candidates, and curating's own rules decide.
"""

from collections.abc import Collection

from django.db import transaction
from django.db.models import F

from accounts import audit
from accounts.access import Actor
from accounts.models import Level
from core.database import fetch
from core.errors import Conflict
from memories import editing, lifecycle
from memories.models import LIVE_STATES, KeptCopy, Memory
from memories.upkeep.copies import EVENTS, find_copies

# Identical text is found at any age. The same terms in other spelling are looked for among this many of the latest.
LATEST_MEMORIES = 5000
MOST_GROUPS = 100
MOST_OF_A_GROUP = 6

_CANDIDATES = """
    WITH twice AS (
        SELECT scope_id, fingerprint FROM memories_memory WHERE scope_id = ANY(%(scopes)s::int[])
        GROUP BY scope_id, fingerprint HAVING count(*) > 1
    ), looked_at AS (
        SELECT id FROM memories_memory JOIN twice USING (scope_id, fingerprint)
        UNION (
            SELECT id FROM memories_memory WHERE team_id = %(team)s AND scope_id = ANY(%(scopes)s::int[])
            ORDER BY occurred_at DESC LIMIT %(latest)s
        )
    )
    SELECT DISTINCT (array_agg(m.id ORDER BY m.id DESC))[:%(of_a_group)s] AS ids
    FROM looked_at JOIN memories_memory m USING (id),
        LATERAL (VALUES (m.fingerprint), (md5(m.terms::text))) said (digest)
    WHERE m.state = ANY(%(live)s) AND m.session = '' AND m.role = ''
        AND NOT EXISTS (SELECT FROM memories_summary s WHERE s.memory_id = m.id)
        AND NOT EXISTS (SELECT FROM memories_keptcopy k WHERE (k.memory_id, k.revision) = (m.id, m.revision))
    GROUP BY m.scope_id, m.type, md5(m.metadata::text),
        CASE WHEN m.type = ANY(%(events)s) THEN (m.occurred_at AT TIME ZONE 'UTC')::date END, said.digest
    HAVING count(*) > 1 ORDER BY ids DESC LIMIT %(groups)s
"""


def find_repeats(team_id: int, scope_ids: Collection[int]) -> list[tuple[int, int]]:
    """The ids of a copy and of the memory that stands in for it, newest first. It trusts that these may be read."""
    bounds = {"latest": LATEST_MEMORIES, "groups": MOST_GROUPS, "of_a_group": MOST_OF_A_GROUP}
    place = {"team": team_id, "scopes": list(scope_ids), "live": list(LIVE_STATES), "events": list(map(str, EVENTS))}
    groups = [ids for (ids,) in fetch(_CANDIDATES, place | bounds)]
    found = Memory.objects.defer("terms").in_bulk([id for ids in groups for id in ids])
    alike = [[found[id] for id in ids if id in found] for ids in groups]
    pairs = {copy.pk: kept.pk for memories in alike for copy, kept in find_copies(memories)}
    # Two groups can overlap, and no copy is to give way to one that is itself a copy.
    return [(copy, kept) for copy, kept in pairs.items() if kept not in pairs]


def kept_copies(scope_id: int) -> set[int]:
    marks = KeptCopy.objects.filter(memory__scope=scope_id, memory__revision=F("revision"))
    return set(marks.values_list("pk", flat=True))


@transaction.atomic
def keep(actor: Actor, copy: Memory) -> None:
    """It is no duplicate, here or to curating, until what it says changes."""
    copy = _hold(actor, copy)
    KeptCopy.objects.update_or_create(memory=copy, defaults={"team_id": copy.team_id, "revision": copy.revision})
    audit.record(actor, "memory.keep_copy", memory=copy.uid)


@transaction.atomic
def reconsider(actor: Actor, copy: Memory) -> None:
    """Take `keep` back."""
    KeptCopy.objects.filter(memory=_hold(actor, copy)).delete()
    audit.record(actor, "memory.reconsider_copy", memory=copy.uid)


@transaction.atomic
def forget_copy(actor: Actor, copy: Memory, kept: Memory) -> None:
    """Only while the other still says it all, or two people could each forget one of the pair."""
    copy = _hold(actor, copy)
    pair = list(Memory.objects.live().filter(scope=copy.scope_id, pk__in=[copy.pk, kept.pk]))
    if (copy, kept) not in find_copies(pair):
        raise Conflict("One of the two has changed, so they are duplicates no longer.", code="not_duplicates")
    lifecycle.forget(actor, copy)


def _hold(actor: Actor, memory: Memory) -> Memory:
    actor.require(Level.WRITE, memory.scope)
    return editing.lock_memory(memory)
