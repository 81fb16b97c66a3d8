"""What the demo team's admins would have set up. None of it sends anything, or lets anybody in."""

import secrets
from base64 import b64encode
from datetime import datetime, timedelta

from accounts import storage
from accounts.keys import issue_key
from accounts.models import Member, Team
from core import encryption
from core.times import format_moment
from memories.models import Reflection
from webhooks.models import Delivery, Event, Webhook

STORAGE_CAP_MB = 50
# The top-level domain is reserved, and never resolves.
WEBHOOK_URL = "https://hooks.larkspool.example/brainkeep"
OAUTH_HOST = "assistant.example"
# For each delivery, the receiver's answers.
ANSWERS = [[200], [503, 200], [200], [410]]


def set_up(team: Team, now: datetime) -> None:
    _retired_webhook(team, now)
    for member in Member.objects.filter(team=team):
        # Its secret is dropped, no token stands for it, and the team does not allow OAuth.
        ends = now + timedelta(days=30)
        issue_key(member, label="Sample assistant", read_only=True, oauth_host=OAUTH_HOST, expires_at=ends)
    team.storage_cap_mb = STORAGE_CAP_MB
    team.save(update_fields=["storage_cap_mb"])
    storage.recount(team)


def _retired_webhook(team: Team, now: datetime) -> None:
    """It is off from the start, so nothing is ever queued for it, and its log is invented."""
    owner, began = team.principals.get(kind="agent", name="support"), now - timedelta(days=len(ANSWERS) + 1)
    webhook = Webhook.objects.create(
        team=team,
        owner=owner,
        url=WEBHOOK_URL,
        events=[Event.REFLECTION],
        encrypted_secret=encryption.encrypt("whsec_" + b64encode(secrets.token_bytes(32)).decode()),
        off_reason=Webhook.Off.GONE,
        created_at=began,
    )
    reflections = Reflection.objects.filter(team=team, scope__owner=owner).order_by("pk")
    for day, (answers, reflection) in enumerate(zip(ANSWERS, reflections, strict=False), 1):
        at = began + timedelta(days=day)
        Delivery.objects.create(
            team=team,
            webhook=webhook,
            scope_id=reflection.scope_id,
            event=Event.REFLECTION,
            data={"id": str(reflection.uid), "path": f"/api/v1/reflections/{reflection.uid}", "kind": reflection.kind},
            state=Delivery.State.DELIVERED if answers[-1] == 200 else Delivery.State.FAILED,
            tries=len(answers),
            attempts=[_attempt(at + timedelta(minutes=n), status) for n, status in enumerate(answers)],
            due_at=at,
            created_at=at,
        )


def _attempt(at: datetime, status: int) -> dict[str, object]:
    error = "" if status == 200 else "The receiver did not accept it."
    return {"at": format_moment(at), "status": status, "error": error, "duration_ms": 140}
