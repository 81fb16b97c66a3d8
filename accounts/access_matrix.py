"""The access matrix: `Actor.scopes` restated for many actors at once, and the other way round. Tests keep them
equal.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import Grant, Level, Principal, Role, Scope, Team


@dataclass(frozen=True)
class Row:
    name: str
    scope: Scope
    levels: list[Level | None]


def listed_scopes(team: Team) -> QuerySet[Scope]:
    """A sub-scope is listed only where a grant singles it out. The rest are summed up under their parent."""
    grants = Grant.objects.filter(scope=OuterRef("pk"))
    has_sub_scopes = Exists(Scope.objects.filter(parent=OuterRef("pk"))) | Exists(grants.filter(sub_scopes=True))
    scopes = Scope.objects.filter(Q(parent=None) | Exists(grants), team=team)
    return scopes.annotate(has_sub_scopes=has_sub_scopes).order_by("name")


def rows(scopes: Sequence[Scope], principals: Sequence[Principal]) -> list[Row]:
    """For scopes from `listed_scopes`."""
    ids = {scope.pk for scope in scopes} | {scope.parent_id for scope in scopes if scope.parent_id}
    grants = Grant.objects.filter(principal__in=principals, scope__in=ids)
    granted = {(grant.principal_id, grant.scope_id, grant.sub_scopes): grant.level for grant in grants}

    def level(principal: Principal, scope: Scope, *, below: bool) -> Level | None:
        held = max(
            Level.MANAGE if principal.role == Role.ADMIN or scope.owner_id == principal.pk else 0,
            Level.WRITE if scope.kind == Scope.Kind.SHARED else 0,
            granted.get((principal.pk, scope.pk, below), 0),
            granted.get((principal.pk, scope.parent_id or 0, True), 0),
        )
        if not held or not principal.may_act:
            return None
        return Level.READ if principal.role == Role.VIEWER else Level(held)

    found = []
    for scope in scopes:
        found.append(Row(scope.name, scope, [level(each, scope, below=False) for each in principals]))
        if scope.has_sub_scopes:  # type: ignore[attr-defined]
            found.append(Row(f"{scope.name}/*", scope, [level(each, scope, below=True) for each in principals]))
    return found


def readers_of(scope: Scope) -> QuerySet[Principal]:
    """Agents first. The scope may be a sub-scope that is not saved yet."""
    active = Principal.objects.filter(Q(user=None) | Q(user__is_active=True), team=scope.team_id, is_active=True)
    if scope.kind == Scope.Kind.SHARED:
        return active
    granted = Grant.objects.filter(
        Q(scope=scope.pk or 0, sub_scopes=False) | Q(scope=scope.parent_id or 0, sub_scopes=True)
    )
    return active.filter(Q(role=Role.ADMIN) | Q(pk=scope.owner_id) | Q(pk__in=granted.values("principal")))


def closed_to_agents(team: Team) -> QuerySet[Scope]:
    """The scopes of members, and the named ones, that no agent holds."""
    granted = Grant.objects.filter(
        Q(scope=OuterRef("pk"), sub_scopes=False) | Q(scope=OuterRef("parent"), sub_scopes=True),
        principal__kind=Principal.Kind.AGENT,
        principal__is_active=True,
    )
    scopes = Scope.objects.filter(Q(kind=Scope.Kind.NAMED) | Q(owner__kind=Principal.Kind.MEMBER), team=team)
    return scopes.filter(~Exists(granted))
