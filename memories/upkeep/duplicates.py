"""Near duplicates: which memories only repeat another, and a person's word that one is to stay."""

import json
from collections import defaultdict
from collections.abc import Collection, Hashable, Sequence

from django.db import transaction
from django.db.models import F

from accounts import audit
from accounts.access import Actor
from accounts.scope_ids import ScopeIds
from core.database import fetch
from core.errors import Conflict
from core.turns import give_way
from language.masking import masking
from memories import edits, lifecycle
from memories.duplicates import SAME_WITHIN, changed_between, same_wording, wording
from memories.models import LIVE_STATES, KeptCopy, Memory

# The same words on another day are another event.
EVENTS = {Memory.Type.EXPERIENCE, Memory.Type.INTERACTION, Memory.Type.ANOMALY}

# Identical text is found at any age. Another spelling of it is looked for among this many of the latest.
LATEST_MEMORIES = 5000
MOST_GROUPS = 100
MOST_OF_A_GROUP = 20
# With case, all that `wording` overlooks. So texts that curating takes for the same are in one group of candidates.
_IGNORED = r"[\s\u0085\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000.!。।'’]+"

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
    SELECT (array_agg(m.id ORDER BY m.id DESC))[:%(of_a_group)s] AS ids, array_remove(array_agg(k.memory_id), NULL)
    FROM looked_at JOIN memories_memory m USING (id)
        LEFT JOIN memories_keptcopy k ON (k.memory_id, k.revision) = (m.id, m.revision)
    WHERE m.state = ANY(%(live)s) AND m.session = '' AND m.role = ''
        AND NOT EXISTS (SELECT FROM memories_summary s WHERE s.memory_id = m.id)
    GROUP BY m.scope_id, m.type, m.speaker, md5(m.metadata::text), (m.about_from AT TIME ZONE 'UTC')::date,
        CASE WHEN m.type = ANY(%(events)s) THEN (m.occurred_at AT TIME ZONE 'UTC')::date END,
        md5(lower(regexp_replace(normalize(m.content), %(ignored)s, '', 'g')))
    HAVING count(*) > 1 ORDER BY count(*) - count(k.memory_id) > 1 DESC, ids DESC LIMIT %(groups)s
"""


# As stored, since two memories may differ only in a secret.
@masking(False)
def find_copies(memories: Sequence[Memory]) -> list[tuple[Memory, Memory]]:
    """Pairs of a copy and the memory that is kept in its place. Turns of a conversation are neither."""
    staying: dict[Hashable, list[Memory]] = defaultdict(list)
    pairs = []
    for memory in sorted((each for each in memories if not (each.session or each.role)), key=_worth, reverse=True):
        give_way()
        alike = staying[_essence(memory)]
        if memory.priority < 2 and (kept := next((each for each in alike if _stands_in(each, memory)), None)):
            pairs.append((memory, kept))
        else:
            alike.append(memory)
    return pairs


def _worth(memory: Memory) -> tuple[object, ...]:
    return memory.priority, memory.importance, len(memory.tags), memory.confidence, memory.occurred_at, memory.pk


def _essence(memory: Memory) -> Hashable:
    """What two duplicates must agree in."""
    # An event is compared with those of its day alone, which keeps a line that is logged daily cheap.
    day = memory.occurred_at.date() if memory.type in EVENTS else None
    # "Tomorrow" means another day each time that it is said.
    about = memory.about_from and memory.about_from.date()
    metadata = json.dumps(memory.metadata, sort_keys=True)
    return memory.type, day, about, memory.speaker, metadata, wording(memory.content)


def _stands_in(kept: Memory, copy: Memory) -> bool:
    if kept.type in EVENTS and abs(kept.occurred_at - copy.occurred_at) > SAME_WITHIN:
        return False
    return (
        same_wording(kept.content, copy.content)
        and (not copy.title or same_wording(kept.title, copy.title))
        and set(copy.tags) <= set(kept.tags)
        and copy.importance <= kept.importance
        and ((copy.occurred_at, copy.pk) < (kept.occurred_at, kept.pk) or not changed_between(kept, copy.occurred_at))
    )


def find_repeats(team_id: int, scope_ids: Collection[int]) -> list[tuple[int, int]]:
    """The ids of a copy and of the memory that stands in for it, newest first. It trusts that these may be read."""
    bounds = {"latest": LATEST_MEMORIES, "groups": MOST_GROUPS, "of_a_group": MOST_OF_A_GROUP}
    place = {
        "team": team_id,
        "scopes": ScopeIds(scope_ids),
        "live": list(LIVE_STATES),
        "events": list(map(str, EVENTS)),
        "ignored": _IGNORED,
    }
    rows = fetch(_CANDIDATES, place | bounds)
    groups, wanted = [ids for ids, _ in rows], {id for _, kept in rows for id in kept}
    found = Memory.objects.defer("terms").in_bulk([id for ids in groups for id in ids])
    alike = [[found[id] for id in ids if id in found] for ids in groups]
    return [(copy.pk, kept.pk) for memories in alike for copy, kept in find_copies(memories) if copy.pk not in wanted]


def kept_copies(scope_id: int) -> set[int]:
    marks = KeptCopy.objects.filter(memory__scope=scope_id, memory__revision=F("revision"))
    return set(marks.values_list("pk", flat=True))


@transaction.atomic
def keep(actor: Actor, copy: Memory) -> None:
    """It is no duplicate, here or to curating, until what it says changes."""
    copy = edits.lock_to_write(actor, copy)
    KeptCopy.objects.update_or_create(memory=copy, defaults={"team_id": copy.team_id, "revision": copy.revision})
    audit.record(actor, "memory.keep_copy", memory=copy.uid)


@transaction.atomic
def reconsider(actor: Actor, copy: Memory) -> None:
    """Take `keep` back."""
    KeptCopy.objects.filter(memory=edits.lock_to_write(actor, copy)).delete()
    audit.record(actor, "memory.reconsider_copy", memory=copy.uid)


@transaction.atomic
def forget_copy(actor: Actor, copy: Memory, kept: Memory) -> None:
    """Only while the other still says it all, or two people could each forget one of the pair."""
    copy = edits.lock_to_write(actor, copy)
    pair = list(Memory.objects.live().filter(scope=copy.scope_id, pk__in=[copy.pk, kept.pk]))
    if (copy, kept) not in find_copies(pair):
        raise Conflict("One of the two has changed, so they are duplicates no longer.", code="not_duplicates")
    lifecycle.forget(actor, copy)
