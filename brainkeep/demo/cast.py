"""The demo team: its agents, their keys, and who may use which scope."""

from django.apps import apps
from django.contrib.auth.models import User
from django.db.models import Model

from accounts import audit
from accounts.keys import issue_key
from accounts.models import AuditEvent, Grant, Level, Role, Scope, Team
from accounts.teams import add_member, ensure_agent
from core.errors import Conflict

FILLED = "demo.fill"
AGENTS = {
    "support": "Answers the customers of Larkspool, which makes dispatch software for couriers.",
    "oncall": "Ships Larkspool's releases and handles its incidents.",
    "research": "Studies Larkspool's market, users and routing.",
}
INVENTED = "Invented sample data."


def find_demo(name: str) -> Team | None:
    """None where the name is free."""
    team = Team.objects.filter(name=name.strip()).first()
    if team and not AuditEvent.objects.filter(team=team, action=FILLED).exists():
        raise Conflict(f"The team {team.name!r} is not a demo, so it is left alone. Choose another name with --team.")
    return team


def team_models() -> list[type[Model]]:
    """From Django's registry, so that a new table needs no entry here."""
    return [model for model in apps.get_models() if any(each.attname == "team_id" for each in model._meta.local_fields)]


def assemble(team: Team) -> dict[str, str]:
    """Each agent's key. None is ever shown, so nobody can act with them afterwards."""
    audit.record_for(team, audit.SERVER, FILLED)
    for user in User.objects.filter(is_superuser=True, is_active=True).order_by("pk"):
        if not team.principals.filter(name__iexact=user.username).exists():
            add_member(team, user, Role.ADMIN)
    agents = {name: ensure_agent(team, name, description=f"{INVENTED} {job}") for name, job in AGENTS.items()}
    ops = Scope.objects.create(team=team, name="ops", description=f"{INVENTED} Incidents and runbooks.")
    for name, level in {"oncall": Level.MANAGE, "support": Level.WRITE, "research": Level.READ}.items():
        Grant.objects.create(principal=agents[name], scope=ops, level=level)
    customers = Scope.objects.get(team=team, name=agents["support"].handle)
    Grant.objects.create(principal=agents["research"], scope=customers, sub_scopes=True, level=Level.READ)
    return {name: issue_key(agent, label="demo").secret for name, agent in agents.items()}
