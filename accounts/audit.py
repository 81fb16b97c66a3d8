"""The audit log. Write the event in the transaction of the change, with ids and counts but no content."""

import json
from typing import Any

from django.contrib.auth.models import User
from django.core.serializers.json import DjangoJSONEncoder
from django.utils import timezone

from accounts.access import Actor
from accounts.models import Team
from core import live
from core.database import execute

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


def record_for_user(user: User, action: str, **details: Any) -> None:
    """For what somebody does to their own account, which concerns each of their teams."""
    for member in user.memberships.select_related("team"):
        _add(member.team, member.handle, "", action, details)


def _add(team: Team, who: str, key_prefix: str, action: str, details: dict[str, Any]) -> None:
    execute(
        """
        INSERT INTO accounts_auditevent (team_id, at, who, key_prefix, action, details)
        SELECT %s, %s, %s, %s, %s, %s::jsonb FROM pg_notify(%s, %s)
        """,
        [
            *(team.pk, timezone.now(), who, key_prefix, action, json.dumps(details, cls=DjangoJSONEncoder)),
            *(live.CHANNEL, live.Event(live.Kind.AUDIT, team.pk).payload),
        ],
    )
