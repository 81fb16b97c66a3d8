"""From ids to the memories and links that the caller may see."""

import re
import uuid
from collections import defaultdict
from collections.abc import Collection, Sequence

from accounts.access import Actor
from accounts.models import Level
from core.database import Loader, Params, look_up
from core.errors import Conflict, NotFound, located
from core.ids import missing, parse_id
from core.text import clean, shorten
from language import secrets
from language.masking import masking, read_as_plain
from language.quotes import holds_quotes
from memories.models import Link, Memory

SHORTEST_PREFIX = 6
MATCHES_LISTED = 10
# A `supersedes` link, seen from its target.
SUPERSEDED_BY = "superseded_by"
# As `Memory.objects.for_display`.
_FOR_DISPLAY = Loader(Memory, "scope", "author", "usage", deferred=["terms"])
_HEX_DIGITS = re.compile(rf"[0-9a-f]{{{SHORTEST_PREFIX},32}}")


def find_memory(actor: Actor, id: str, level: Level = Level.READ) -> Memory:
    """By its id or a unique prefix of it, in whatever state. Above READ, the actor must hold its scope at `level`."""
    digits = id.strip().lower().replace("-", "")
    if not _HEX_DIGITS.fullmatch(digits):
        raise NotFound(
            f"'{shorten(clean(id), 40)}' is no memory's id. Give the id, or at least its first six characters."
        )
    span = uuid.UUID(digits.ljust(32, "0")), uuid.UUID(digits.ljust(32, "f"))
    found = _FOR_DISPLAY.where(
        f"t.id = ANY(ARRAY(SELECT id FROM memories_memory m WHERE team_id = %s AND uid BETWEEN %s AND %s"
        f" AND {actor.holds_sql('m.scope_id')} LIMIT {MATCHES_LISTED}))",
        [actor.team.pk, *span],
    )
    if not found:
        raise missing(id, "memory")
    if len(found) > 1:
        matches = sorted(str(memory.uid) for memory in found)
        message = f"'{id}' is the start of several ids: {', '.join(matches)}. Give more of it."
        raise Conflict(message, code="ambiguous_id", matches=matches)
    if level > Level.READ:
        actor.require(level, found[0].scope)
    return found[0]


def find_memories(actor: Actor, uids: Sequence[str | uuid.UUID]) -> list[Memory]:
    """By their full ids, in the same order."""
    visible = f"t.team_id = %s AND t.uid = ANY(%s::uuid[]) AND t.scope_id IN ({actor.scopes_sql()})"
    found = {str(each.uid): each for each in _FOR_DISPLAY.where(visible, [actor.team.pk, list(map(str, uids))])}
    if unseen := [uid for uid in uids if str(uid) not in found]:
        raise missing(str(unseen[0]), "memory")
    return [found[str(uid)] for uid in uids]


def live_memories(ids: Sequence[int], scope_ids: Collection[int]) -> dict[int, Memory]:
    """By primary key, those that are live and lie in these scopes, which the caller is known to read."""
    found = for_reading("t.id = ANY(%s::bigint[])", [list(ids)]) if ids else []
    readable = set(scope_ids)
    return {memory.pk: memory for memory in found if memory.is_live and memory.scope_id in readable}


def for_reading(condition: str, params: Params) -> list[Memory]:
    """As `for_display`, by SQL on `t`. Those found free of secrets when stored are not searched again."""
    found = _FOR_DISPLAY.where(condition, params)
    with masking(False):
        for memory in found:
            if memory.secrets_version == secrets.VERSION and not (memory.secret_kinds or holds_quotes(memory.content)):
                read_as_plain(memory)
    return found


def visible_links(actor: Actor, memories: Sequence[Memory]) -> dict[tuple[int, str], list[str]]:
    """By a memory and a kind of link, the ids at the other end, oldest link first."""
    ids = [memory.pk for memory in memories]
    links = look_up(
        """
        SELECT kind, s.id, s.uid, s.scope_id, t.id, t.uid, t.scope_id FROM (
            SELECT * FROM memories_link WHERE source_id = ANY(%(ids)s::bigint[]) AND kind IN ('cites', 'supersedes')
            UNION SELECT * FROM memories_link WHERE target_id = ANY(%(ids)s::bigint[]) AND kind = 'supersedes'
        ) l,
            LATERAL (SELECT id, uid, scope_id FROM memories_memory WHERE id = source_id OFFSET 0) s,
            LATERAL (SELECT id, uid, scope_id FROM memories_memory WHERE id = target_id OFFSET 0) t
        ORDER BY l.id
        """,
        {"ids": ids},
    )
    ends = []
    for kind, source, source_uid, source_scope, target, target_uid, target_scope in links:
        ends.append(((source, kind), target_uid, target_scope))
        if kind == Link.Kind.SUPERSEDES:
            ends.append(((target, SUPERSEDED_BY), source_uid, source_scope))
    visible = defaultdict(list)
    if ends:
        readable = actor.held_among({scope for *_, scope in ends})
        for key, uid, scope in ends:
            if scope in readable:
                visible[key].append(str(uid))
    return visible


class References:
    """Resolves the `refs` of a request, with one query for all its full ids."""

    def __init__(self, actor: Actor, ids: Collection[str]) -> None:
        self._actor = actor
        full = [uid for id in ids if (uid := parse_id(id))]
        visible = Memory.objects.visible_to(actor).filter(uid__in=full).values_list("uid", "pk") if full else []
        self._known = {str(uid): pk for uid, pk in visible}

    def resolve(self, ids: Sequence[str]) -> list[int]:
        for index, id in enumerate(ids):
            if id not in self._known:
                with located(f"refs[{index}]"):
                    self._known[id] = find_memory(self._actor, id).pk
        return list(dict.fromkeys(self._known[id] for id in ids))
