"""The transactional outbox: an event is queued in the transaction of the write that it tells of.

It names no scope. A sub-scope's name can be a person's, and what a receiver has been sent cannot be erased.
"""

from uuid import UUID

from accounts import jobs
from accounts.access import Actor
from accounts.models import Job
from core.database import fetch
from webhooks.models import Delivery, Event, Webhook

# Where the record of each event is fetched. A drop in health is told by its reflection.
_ROUTES = {
    Event.REFLECTION: "reflections",
    Event.CONFLICT: "facts/conflicts",
    Event.PROPOSAL: "procedures/proposals",
    Event.JOB: "jobs",
    Event.HEALTH: "reflections",
}


def announce(
    event: Event, team_id: int, scope_id: int | None, id: UUID, *, only_for: int | None = None, **words: str
) -> None:
    """`only_for` is the one principal who sees the record, where there is one. `words` are never a caller's."""
    data = {"id": str(id), "path": f"/api/v1/{_ROUTES[event]}/{id}", **words}
    deliveries = [
        Delivery(team_id=team_id, webhook=webhook, scope_id=scope_id, event=event, data=data)
        for webhook in _subscribed(team_id, event)
        if only_for in (None, webhook.owner_id)
    ]
    Delivery.objects.bulk_create(filter(is_for_owner, deliveries))


def job_ended(job: Job) -> None:
    announce(Event.JOB, job.team_id, None, job.pk, kind=job.kind, state=job.state)


def is_for_owner(delivery: Delivery) -> bool:
    """Whether the webhook's owner may, as of now, see what it is about."""
    owner = delivery.webhook.owner
    if not owner.may_act:
        return False
    if delivery.event == Event.JOB:
        return jobs.visible_jobs(Actor(owner)).filter(pk=delivery.data["id"]).exists()
    return delivery.scope_id is None or Actor(owner).scopes().filter(pk=delivery.scope_id).exists()


def _subscribed(team_id: int, event: Event) -> list[Webhook]:
    # The lock holds off a deletion, which would otherwise make the write fail at its commit.
    rows = fetch(
        "SELECT id FROM webhooks_webhook WHERE team_id = %s AND off_reason = '' AND %s = ANY(events) FOR KEY SHARE",
        [team_id, event.value],
    )
    if not rows:
        return []
    return list(Webhook.objects.filter(pk__in=[pk for (pk,) in rows]).select_related("owner__user", "owner__team"))
