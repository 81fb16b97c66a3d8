"""The audit log. Write the event in the transaction of the change, with ids and counts but no content."""

from typing import Any

from accounts.access import Actor
from accounts.models import AuditEvent, Team
from core import live

# Stands in for a person where the change came from the server's command line or its own schedules.
SERVER = "server"


def record(actor: Actor, action: str, **details: Any) -> None:
    prefix = actor.key.prefix if actor.key else ""
    if admin := actor.acting_admin:
        details["acting_admin"] = admin.handle
    _add(actor.team, actor.principal.handle, prefix, action, details)


def record_for(team: Team, who: str, action: str, **details: Any) -> None:
    """For a change that no agent or member of the team made."""
    _add(team, who, "", action, details)


def _add(team: Team, who: str, key_prefix: str, action: str, details: dict[str, Any]) -> None:
    published = live.publishing(live.Event(live.Kind.AUDIT, team.pk), action)
    AuditEvent.objects.create(team=team, who=who, key_prefix=key_prefix, action=published, details=details)
