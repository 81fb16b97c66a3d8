"""Who can read a scope: `Actor.scopes` the other way round. A test keeps the two equal."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from accounts.models import Grant, Principal, Role, Scope, Team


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
