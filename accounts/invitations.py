"""Invitations by link. One names no user: whoever opens it brings their own account, or makes one."""

import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts import audit, takeover
from accounts.access import Actor
from accounts.models import Invitation, Member, Role, Team
from accounts.teams import add_member
from core.database import lock
from core.errors import Conflict, NotFound
from core.text import digest

LONGEST_DAYS = 30


@transaction.atomic
def invite(actor: Actor, role: str, days: int, label: str = "") -> str:
    """The link's token, of which only a digest is kept."""
    actor.require_admin()
    token = secrets.token_urlsafe(32)
    invitation = Invitation.objects.create(
        team=actor.team,
        inviter=actor.principal,
        role=role,
        label=label,
        digest=digest(token),
        expires_at=timezone.now() + timedelta(days=days),
    )
    audit.record(actor, "invitation.create", invitation=invitation.pk, role=role)
    return token


@transaction.atomic
def revoke(actor: Actor, invitation_id: int) -> None:
    actor.require_admin()
    invitation = waiting(actor.team).filter(pk=invitation_id).select_for_update(of=["self"]).first()
    if invitation is None:
        raise NotFound("This invitation has been used or revoked, or has expired.")
    audit.record(actor, "invitation.revoke", invitation=invitation.pk, role=invitation.role)
    invitation.delete()


def waiting(team: Team) -> QuerySet[Invitation]:
    return _usable().filter(team=team)


def find(token: str) -> Invitation | None:
    return _usable().filter(digest=digest(token)).first()


@transaction.atomic
def accept(token: str, user: User) -> Member:
    """`user` is the one who is signed in, or an unsaved one with the password that they chose."""
    # Of two requests at once, the second waits here, and then finds it used.
    invitation = _usable().filter(digest=digest(token)).select_for_update(of=["self"]).first()
    if invitation is None:
        raise NotFound("This invitation no longer works. Ask the team's admin for another.")
    team, invitation.had_account = invitation.team, user.pk is not None
    lock("usernames")
    if not invitation.had_account:
        if User.objects.filter(username__iexact=user.username).exists():
            raise Conflict("That username is taken. If it is yours, sign in first.")
        user.save()
    members = Member.objects.filter(team=team)
    if members.filter(user=user).exists() or members.filter(name__iexact=user.username).exists():
        raise Conflict(f"{team} already has a member {user.username}. An admin can change their role and access.")
    takeover.before_widening(user)
    invitation.member = member = add_member(team, user, invitation.role, by=invitation.inviter.handle)
    invitation.save(update_fields=["member", "had_account"])
    audit.record(Actor(member), "invitation.accept", invitation=invitation.pk, role=invitation.role)
    return member


def brought_own_account(user: User) -> bool:
    return Invitation.objects.filter(member__user=user, had_account=True).exists()


def _usable() -> QuerySet[Invitation]:
    """An admin who loses the role must not get it back through a link that they kept."""
    by_admin = Invitation.objects.filter(
        inviter__role=Role.ADMIN, inviter__is_active=True, inviter__user__is_active=True
    )
    return by_admin.filter(member=None, expires_at__gt=timezone.now()).select_related("team", "inviter")
