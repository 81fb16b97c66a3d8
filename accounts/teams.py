"""Teams, agents and members: creating each with the scope that comes with it."""

from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.db import transaction
from django.db.models import QuerySet

from accounts import audit, scope_names
from accounts.models import Agent, Member, Principal, Role, Scope, Team
from core.database import lock
from core.errors import Invalid


@transaction.atomic
def ensure_team(name: str, *, by: str = audit.SERVER, **fields: Any) -> Team:
    name = _checked(Team, name.strip(), "team")
    require_distinct(Team.objects.all(), name, "team")
    team, created = Team.objects.get_or_create(name=name, defaults=fields)
    if created:
        Scope.objects.create(team=team, name=scope_names.SHARED, kind=Scope.Kind.SHARED)
        audit.record_for(team, by, "team.create")
    return team


@transaction.atomic
def ensure_agent(team: Team, name: str, *, by: str = audit.SERVER, distinct: bool = True, **fields: Any) -> Agent:
    """A restore sees to `distinct` itself, since an export may hold both Bud and bud."""
    name = _checked(Principal, name, "agent")
    if distinct:
        require_distinct(Agent.objects.filter(team=team), name, "agent")
    agent, created = Agent.objects.get_or_create(team=team, kind=Principal.Kind.AGENT, name=name, defaults=fields)
    if created:
        _welcome(agent, by)
    return agent


@transaction.atomic
def add_member(team: Team, user: User, role: str, *, by: str = audit.SERVER, **fields: Any) -> Member:
    name = _checked(Principal, user.username, "username")
    require_distinct(Member.objects.filter(team=team), name, "username")
    member = Member.objects.create(team=team, kind=Principal.Kind.MEMBER, name=name, user=user, role=role, **fields)
    _welcome(member, by, role=role)
    return member


def spelling_among(rows: QuerySet[Any], name: str) -> str:
    """The name as one of the rows has it, in whatever case. Of two that differ only in case, each is itself."""
    names = list(rows.filter(name__iexact=name).order_by("pk").values_list("name", flat=True))
    return name if name in names or not names else names[0]


def require_distinct(rows: QuerySet[Any], name: str, field: str) -> None:
    """Refuse Bud beside bud. Call it in the transaction that makes the row. No constraint can: old data has pairs."""
    lock("names", name.upper())
    if (taken := spelling_among(rows, name)) != name:
        raise Invalid.field(field, f"There is already '{taken}', and names must differ in more than case.")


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
