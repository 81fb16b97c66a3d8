"""From a provider's claims to an account and its teams."""

import re
from dataclasses import dataclass
from itertools import count
from typing import Any

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from accounts import audit, takeover
from accounts.models import Member, Role, Scope, Team
from accounts.teams import add_member, has_another_admin
from core.database import lock
from core.errors import Conflict, Forbidden, Invalid
from core.text import digest
from sso.models import Admission, Identity, JoinRule, Provider, Requirement

USERNAME_CHARS = 60
WEAKEST_FIRST = (Role.VIEWER, Role.EDITOR, Role.ADMIN)


@dataclass(frozen=True)
class Claims:
    subject: str
    # Empty unless the provider has verified it.
    email: str
    groups: list[str]
    username: str
    # For showing only, since nobody may have verified it.
    label: str


@dataclass(frozen=True)
class Arrival:
    identity: Identity
    lost_password: bool


@transaction.atomic
def arrive(provider: Provider, claims: Claims, signed_in: User | None) -> Arrival:
    """Find, link or make the account, and bring its teams in line with the rules."""
    lock("usernames")
    roles = _roles(provider, claims)
    admissions = Admission.objects.filter(provider=provider, subject_digest=digest(claims.subject))
    identities = provider.identities.filter(subject=claims.subject)
    owner = signed_in or User.objects.filter(sso_identities__in=identities).first()
    # Widening an account can end its sessions and identities, so both are read again under its lock.
    user = takeover.locked(owner) if owner else None
    identity = identities.first()
    if user and (not user.is_active or (signed_in and user.password != signed_in.password)):
        raise Forbidden("Your account has been switched off or signed out. An admin can help.")
    if identity is None:
        if not signed_in:
            if not roles.keys() - {admission.team for admission in admissions}:
                raise _not_let_in(provider, claims, was_member=bool(admissions))
            user = User.objects.create_user(_free_username(claims.username))
        assert user
        identity = _link(provider, claims.subject, user)
    elif user is None or identity.user_id != user.pk:
        raise Conflict(
            f"{claims.label} at {provider} is linked to another account here. To move it, sign out, sign in with "
            f"{provider}, and unlink it there under Settings. Then link it to this account."
        )
    identity.label = claims.label
    identity.save(update_fields=["label"])
    identity.user, had_password = user, user.has_usable_password()
    for admission in admissions.filter(member__user=user).select_related("team").order_by("team_id"):
        _follow_rules(admission, roles.get(admission.team))
    # A team's admin must not be able to draw a server admin into their team, and under its requirements.
    if not user.is_superuser:
        for team in roles.keys() - {admission.team for admission in admissions}:
            _join(identity, team, roles[team])
    return Arrival(identity, had_password and not user.has_usable_password())


@transaction.atomic
def unlink(user: User, provider: Provider, *, rescued: bool) -> None:
    members = Member.objects.filter(user=user, is_active=True)
    if not rescued:
        required = Requirement.objects.filter(provider=provider, team__in=members.values("team"))
        if required.exists() or Admission.objects.filter(provider=provider, member__in=members).exists():
            raise Conflict(f"One of your teams depends on {provider}, so it stays linked.")
        if not user.has_usable_password():
            raise Conflict("Set a password first, or you could not sign in again.")
    if provider.identities.filter(user=user).delete()[0]:
        audit.record_for_user(user, "user.unlink", provider=provider.name)


def note_new_member(instance: Member, created: bool, **kwargs: Any) -> None:
    """However somebody joins, the rules must not bring them back once they are deleted."""
    if created:
        for identity in Identity.objects.filter(user=instance.user_id):
            _admission(identity, instance.team_id)


def _not_let_in(provider: Provider, claims: Claims, *, was_member: bool) -> Forbidden:
    known = f"{provider} knows you as {claims.label}"
    if was_member:
        return Forbidden(
            f"{known}, but your membership here has ended, or {provider} was unlinked from it. A team's admin can help."
        )
    return Forbidden(
        f"{known}, but no team here has let you in. Ask a team's admin for an invitation. "
        f"If you have an account already, sign in to it and link {provider} under Settings."
    )


def _admission(identity: Identity, team_id: int) -> Admission:
    return Admission.objects.get_or_create(
        provider_id=identity.provider_id, subject_digest=digest(identity.subject), team_id=team_id
    )[0]


def _roles(provider: Provider, claims: Claims) -> dict[Team, str]:
    """Of several rules for one team, the strongest role wins."""
    domain = claims.email.rpartition("@")[2].lower() if "@" in claims.email else None
    rules = sorted(provider.rules.select_related("team"), key=lambda rule: WEAKEST_FIRST.index(Role(rule.role)))
    return {
        rule.team: rule.role
        for rule in rules
        if (rule.value.lower() == domain if rule.kind == JoinRule.Kind.DOMAIN else rule.value in claims.groups)
    }


def _free_username(wish: str) -> str:
    stem = re.sub(r"[^\w.+-]", "", wish.partition("@")[0], flags=re.ASCII)[:USERNAME_CHARS] or "user"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(
        name
        for name in names
        if not User.objects.filter(username__iexact=name).exists()
        and not Scope.objects.filter(name=f"member:{name}").exists()
    )


def _link(provider: Provider, subject: str, user: User) -> Identity:
    if provider.identities.filter(user=user).exists():
        raise Conflict(f"Your account is linked to another {provider} account. Sign in at {provider} with that one.")
    identity = provider.identities.create(subject=subject, user=user)
    for member in user.memberships.all():
        _admission(identity, member.team_id)
    audit.record_for_user(user, "user.link", provider=provider.name)
    return identity


def _join(identity: Identity, team: Team, role: str) -> None:
    try:
        with transaction.atomic():
            member = add_member(team, identity.user, role, by=f"sso:{identity.provider.slug}")
    except (IntegrityError, Invalid):
        # The name is taken in this team, which must not keep the person out of their others.
        return
    takeover.before_widening(identity.user, proven_identity=identity.pk)
    admission = _admission(identity, team.pk)
    admission.member, admission.role = member, role
    admission.save()


def _follow_rules(admission: Admission, role: str | None) -> None:
    """Nothing here switches a member on, and a role that an admin has set by hand stays."""
    if role == admission.role:
        return
    # Lock the team first, or its two last admins could both lose the role at once.
    team = Team.objects.select_for_update(no_key=True).get(pk=admission.team_id)
    member = Member.objects.get(pk=admission.member_id or 0)
    if not member.is_active or (member.role == Role.ADMIN and not has_another_admin(member)):
        return
    changes: dict[str, Any]
    if role is None:
        changes, admission.member = {"is_active": False}, None
    elif member.role == admission.role:
        changes, admission.role = {"role": role}, role
    else:
        return
    for name, value in changes.items():
        setattr(member, name, value)
    member.save(update_fields=list(changes))
    admission.save()
    audit.record_for(team, f"sso:{admission.provider.slug}", "member.change", name=member.name, **changes)
