"""Teams, agents and members: creating each with the scope that comes with it."""

from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction

from accounts import audit, scope_names
from accounts.models import Agent, Member, Principal, Role, Scope, Team
from core.errors import Invalid


@transaction.atomic
def ensure_team(name: str, *, by: str = audit.SERVER, **fields: Any) -> Team:
    team, created = Team.objects.get_or_create(name=_checked(Team, name.strip(), "team"), defaults=fields)
    if created:
        Scope.objects.create(team=team, name=scope_names.SHARED, kind=Scope.Kind.SHARED)
        audit.record_for(team, by, "team.create")
    return team


@transaction.atomic
def ensure_agent(team: Team, name: str, *, by: str = audit.SERVER, **fields: Any) -> Agent:
    agent, created = Agent.objects.get_or_create(
        team=team, kind=Principal.Kind.AGENT, name=_checked(Principal, name, "agent"), defaults=fields
    )
    if created:
        _welcome(agent, by)
    return agent


@transaction.atomic
def add_member(team: Team, user: User, role: str, *, by: str = audit.SERVER, **fields: Any) -> Member:
    name = _checked(Principal, user.username, "username")
    member = Member.objects.create(team=team, kind=Principal.Kind.MEMBER, name=name, user=user, role=role, **fields)
    _welcome(member, by, role=role)
    return member


def has_another_admin(member: Member) -> bool:
    admins = Member.objects.filter(team=member.team_id, role=Role.ADMIN, is_active=True, user__is_active=True)
    return admins.exclude(pk=member.pk).exists()


def _welcome(principal: Principal, by: str, **details: Any) -> None:
    Scope.objects.create(team=principal.team, name=principal.handle, kind=Scope.Kind.OWN, owner=principal)
    audit.record_for(principal.team, by, f"{principal.kind}.create", name=principal.name, **details)


def _checked(model: type[Team | Principal], name: str, field: str) -> str:
    try:
        return model._meta.get_field("name").clean(name, None)
    except ValidationError as error:
        raise Invalid.field(field, error.messages[0]) from None
