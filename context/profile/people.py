"""Identity: who speaks as a user, and when two speakers are the same person."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from django.db.models import Q

from accounts.scope_ids import ScopeIds
from core.database import fetch, look_up
from facts.names import name_digest
from memories.models import LIVE_STATES, Memory

# What an unnamed user is called, here as in facts.
UNNAMED = "user"
# These say what somebody is and not who, so they mean another person in every scope.
_GENERIC = frozenset(map(name_digest, (UNNAMED, "the user", "human", "me", "you", "customer", "client", "guest")))
_PROGRAMS = frozenset(map(name_digest, ("assistant", "agent", "ai", "bot", "model", "system", "tool")))
# Enough spellings of one name to reach a second person, if there is one.
_SPELLINGS = 12
# So many scopes with speakers nearly always show that there is more than one user.
_SAMPLED_SCOPES = 10

# The condition of the index `memory_by_user`, for the ORM and in SQL.
MAY_BE_USER = Q(state__in=LIVE_STATES) & (Q(role=Memory.Role.USER) | Q(role="", speaker__gt=""))
_MAY_BE_USER = "m.state IN ('active', 'archived') AND (m.role = 'user' OR (m.role = '' AND m.speaker > ''))"
# A loose index scan: one step for each speaker, however many memories they have.
_SPEAKERS = f"""
    WITH RECURSIVE found (scope_id, is_sub_scope, role, speaker, step) AS (
        SELECT id, parent_id IS NOT NULL, 'z'::varchar, ''::varchar, 0 FROM accounts_scope WHERE id = ANY(%s::int[])
        UNION ALL
        SELECT found.scope_id, found.is_sub_scope, next.role::varchar, next.speaker::varchar, found.step + 1
        FROM found, LATERAL (
            SELECT m.role, m.speaker FROM memories_memory m
            WHERE m.scope_id = found.scope_id AND {_MAY_BE_USER} AND (m.role, m.speaker) < (found.role, found.speaker)
            ORDER BY m.role DESC, m.speaker DESC LIMIT 1
        ) next WHERE found.step < %s
    ) SELECT scope_id, is_sub_scope, role, speaker FROM found WHERE step > 0
"""
_FIRST_MARKED = f"""
    SELECT scope_id FROM memories_memory m WHERE scope_id = ANY(%s::int[]) AND {_MAY_BE_USER} AND role = 'user'
    ORDER BY scope_id LIMIT 1
"""
_SAMPLE = f"""
    SELECT s.id FROM unnest(%s::int[]) s (id), LATERAL (
        SELECT FROM memories_memory m WHERE m.scope_id = s.id AND {_MAY_BE_USER} AND m.role = %s
        ORDER BY m.speaker LIMIT 1
    ) spoken LIMIT {_SAMPLED_SCOPES}
"""
_LATEST_SPEAKERS = f"""
    SELECT s.id, s.parent_id IS NOT NULL, latest.role, latest.speaker FROM accounts_scope s, LATERAL (
        SELECT m.role, m.speaker FROM memories_memory m
        WHERE m.scope_id = s.id AND m.session = %s AND m.session <> '' AND {_MAY_BE_USER}
        ORDER BY m.occurred_at DESC, m.id DESC LIMIT {_SPELLINGS}
    ) latest WHERE s.id = ANY(%s::int[])
"""


def person_key(speaker: str) -> str:
    """The same whatever the case, and the same as the digest of the entity with that name."""
    return name_digest(speaker.strip() or UNNAMED)


def is_user(memory: Memory) -> bool:
    """Whether a user said it: by its role, or for want of one by a speaker who is no program."""
    return _is_user(memory.role, memory.speaker)


def _is_user(role: str, speaker: str) -> bool:
    return role == Memory.Role.USER or (not role and bool(speaker.strip()) and person_key(speaker) not in _PROGRAMS)


@dataclass(frozen=True)
class Person:
    """A speaker, as one scope knows them."""

    speaker: str
    scope_id: int
    in_sub_scope: bool

    @property
    def key(self) -> str:
        return person_key(self.speaker)

    def is_same(self, other: "Person") -> bool:
        """A name holds across scopes, but two customers may well share one."""
        if self.key != other.key:
            return False
        apart = self.key in _GENERIC or (self.in_sub_scope and other.in_sub_scope)
        return self.scope_id == other.scope_id or not apart


def are_one(people: Collection[Person]) -> bool:
    narrowest = max(people, key=lambda person: person.in_sub_scope, default=None)
    return narrowest is not None and all(map(narrowest.is_same, people))


def speakers_in(scope_ids: Sequence[int], most: int) -> list[Person]:
    """All who may have a profile, up to `most` spellings in each scope."""
    rows = look_up(_SPEAKERS, [list(scope_ids), most])
    return [Person(name.strip(), scope_id, sub) for scope_id, sub, role, name in rows if _is_user(role, name)]


def users_in(scope_ids: Sequence[int]) -> list[Person]:
    """Enough of them to tell whether there is just one."""
    if len(scope_ids) > _SAMPLED_SCOPES:
        role = Memory.Role.USER.value if fetch(_FIRST_MARKED, [ScopeIds(scope_ids)]) else ""
        sample = [scope_id for (scope_id,) in look_up(_SAMPLE, [ScopeIds(scope_ids), role])]
        users = users_in(sample)
        if len(sample) < _SAMPLED_SCOPES or (users and not are_one(users)):
            return users
    return _users(look_up(_SPEAKERS, [list(scope_ids), _SPELLINGS]))


def users_of_session(scope_ids: Sequence[int], session: str) -> list[Person]:
    """Who spoke last as a user, in each scope that has a session of this name."""
    latest: dict[int, Person] = {}
    for person in _users(look_up(_LATEST_SPEAKERS, [session, list(scope_ids)])):
        latest.setdefault(person.scope_id, person)
    return list(latest.values())


def _users(rows: Sequence[tuple[int, bool, str, str]]) -> list[Person]:
    """Where some turns are marked as a user's, a speaker with no role is somebody else."""
    marked = [row for row in rows if row[2] == Memory.Role.USER]
    return [Person(name.strip(), scope_id, sub) for scope_id, sub, role, name in marked or rows if _is_user(role, name)]
