"""Socket permissions: what a socket's member may hear of. It is read anew when rights change, so judging an event costs
no query.
"""

from contextlib import suppress
from dataclasses import dataclass

from django.contrib.auth import HASH_SESSION_KEY, SESSION_KEY
from django.contrib.sessions.backends.db import SessionStore
from django.utils.crypto import constant_time_compare

from accounts import events, scope_names
from accounts.access import Actor
from accounts.models import Member, Role
from core.errors import Invalid
from core.live import Event, Kind
from sso import requirements


@dataclass(frozen=True)
class SocketPermissions:
    user_id: int
    member_id: int
    role: str
    # Only compared: a new level changes a page's controls, though not what it may hear of.
    grants: frozenset[tuple[int, bool, int]]
    is_narrowed: bool
    scope_ids: frozenset[int]
    # The scopes whose sub-scopes count: all of them, or only `part`.
    parent_ids: frozenset[int]
    part: str

    def hears(self, event: Event) -> bool:
        """For an event of the member's own team."""
        match event.kind:
            case Kind.SCOPE if event.part:
                return event.subject in self.parent_ids and self.part in ("", event.part)
            case Kind.SCOPE:
                return event.subject in self.scope_ids
            case Kind.OWN:
                return event.subject == self.member_id or self.role == Role.ADMIN
            case Kind.AUDIT:
                return self.role == Role.ADMIN and not self.is_narrowed
        return event.kind == Kind.TEAM


def read_permissions(session_key: str, team_id: int, scope: str) -> SocketPermissions | None:
    """None where the session or the membership has ended. A scope that is unknown is as silent as a forbidden one."""
    member = member_by_session(session_key, team_id)
    if member is None or member.user_id is None:
        return None
    actor = Actor(member)
    scopes, parents, part = actor.scopes().filter(parent=None), actor.parents_to_read(), ""
    with suppress(Invalid):
        scope = scope_names.expand(scope, member.handle)
    is_narrowed = scope not in ("", scope_names.EVERYTHING)
    if parent := scope_names.parent_of(scope):
        scopes, parents = scopes.none(), parents.filter(name=parent)
        part = "" if scope_names.is_pattern(scope) else events.part_for(scope)
    elif is_narrowed:
        scopes, parents = scopes.filter(name=scope), parents.none()
    return SocketPermissions(
        user_id=member.user_id,
        member_id=member.pk,
        role=member.role,
        grants=frozenset(member.grants.values_list("scope", "sub_scopes", "level")),
        is_narrowed=is_narrowed,
        scope_ids=frozenset(scopes.values_list("pk", flat=True)),
        parent_ids=frozenset(parents.values_list("pk", flat=True)),
        part=part,
    )


def member_by_session(session_key: str, team_id: int) -> Member | None:
    """Not Django's `get_user`, which deletes a session that a password change is just about to renew."""
    session = SessionStore(session_key)
    if (user_id := session.get(SESSION_KEY)) is None:
        return None
    members = Member.objects.filter(team__pk=team_id, user=user_id, is_active=True, user__is_active=True)
    member = members.select_related("user").first()
    if member and member.user:
        is_current = constant_time_compare(session.get(HASH_SESSION_KEY, ""), member.user.get_session_auth_hash())
        return member if is_current and not requirements.unmet(session, member.user, [team_id]) else None
    return None
