"""The queue of deliveries: claiming those that are due under a lease, and recording how an attempt went.

Each step is one short transaction, and none is open while a receiver is waited for. Both lock the webhook first.
"""

from dataclasses import dataclass
from datetime import timedelta
from http import HTTPStatus

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from accounts import audit
from core import live
from core.times import format_moment
from webhooks.models import TEST_EVENT, Delivery, Webhook
from webhooks.outbox import is_for_owner

State = Delivery.State

# After each failed try. Together they make a day.
PAUSES = [timedelta(seconds=5), *(timedelta(minutes=each) for each in (1, 5, 30, 120, 300, 480, 504))]
FAILING_FOR = sum(PAUSES, timedelta())
# Well above an attempt's deadline. After it, what a dead worker was sending is sent again.
LEASE = timedelta(seconds=60)
# For each webhook, over all workers.
MOST_IN_FLIGHT = 2
LOGGED_ATTEMPTS = 20
KEPT = timedelta(days=30)


@dataclass(frozen=True)
class Attempt:
    status: int | None = None
    error: str = ""
    duration_ms: int = 0


def claim(most: int) -> list[Delivery]:
    """Those to send now. What an owner may no longer see is withheld here."""
    now = timezone.now()
    pending = Delivery.objects.filter(state=State.PENDING)
    due = pending.filter(due_at__lte=now).exclude(leased_until__gt=now)
    waiting = Webhook.objects.filter(Exists(due.filter(webhook=OuterRef("pk"))), off_reason="")
    if not waiting.exists():
        return []
    claimed: list[Delivery] = []
    with transaction.atomic():
        # In random order, so that none is always last when a worker has little room.
        ours = waiting.select_for_update(of=["self"], no_key=True, skip_locked=True).order_by("?")
        for webhook in ours.select_related("owner__user", "owner__team"):
            in_flight = pending.filter(webhook=webhook, leased_until__gt=now).count()
            room = max(0, min(MOST_IN_FLIGHT - in_flight, most - len(claimed)))
            for delivery in due.filter(webhook=webhook).select_for_update(skip_locked=True).order_by("due_at")[:room]:
                delivery.webhook = webhook
                if is_for_owner(delivery):
                    delivery.tries, delivery.leased_until = delivery.tries + 1, now + LEASE
                    claimed.append(delivery)
                else:
                    delivery.state = State.WITHHELD
                    show_in_log(webhook)
                delivery.save(update_fields=["tries", "leased_until", "state"])
    return claimed


@transaction.atomic
def record(claimed: Delivery, attempt: Attempt) -> None:
    now = timezone.now()
    webhook = Webhook.objects.filter(pk=claimed.webhook_id).select_for_update(no_key=True).first()
    delivery = Delivery.objects.filter(pk=claimed.pk, leased_until=claimed.leased_until).select_for_update().first()
    # Deleted or erased meanwhile, or another worker has taken it over.
    if webhook is None or delivery is None:
        return
    logged = {"at": format_moment(now - timedelta(milliseconds=attempt.duration_ms)), **vars(attempt)}
    delivery.attempts, delivery.leased_until = [*delivery.attempts, logged][-LOGGED_ATTEMPTS:], None
    is_spent = delivery.tries > len(PAUSES)
    if not attempt.error:
        delivery.state = State.DELIVERED
    elif is_spent or delivery.event == TEST_EVENT:
        delivery.state = State.FAILED
    # With no tries, it was asked for again during this attempt, and is due already.
    elif delivery.tries:
        delivery.due_at = now + PAUSES[delivery.tries - 1]
    delivery.save()
    webhook.failing_since = (webhook.failing_since or now) if attempt.error else None
    webhook.save(update_fields=["failing_since"])
    if attempt.status == HTTPStatus.GONE:
        _give_up(webhook, Webhook.Off.GONE)
    elif is_spent and webhook.failing_since and now - webhook.failing_since >= FAILING_FOR:
        _give_up(webhook, Webhook.Off.FAILING)
    show_in_log(webhook)


def stop(webhook: Webhook, reason: Webhook.Off) -> None:
    """For a locked webhook. What was waiting counts as failed, and can be sent again later."""
    webhook.off_reason = reason
    webhook.save(update_fields=["off_reason"])
    webhook.deliveries.filter(state=State.PENDING).update(state=State.FAILED)


def show_in_log(webhook: Webhook) -> None:
    """Refreshes the open pages of those who see the log, who are those who see the audit log."""
    live.publish(live.Event(live.Kind.AUDIT, webhook.team_id))


def expired() -> QuerySet[Delivery]:
    return Delivery.objects.filter(created_at__lt=timezone.now() - KEPT)


def _give_up(webhook: Webhook, reason: Webhook.Off) -> None:
    if webhook.is_on:
        stop(webhook, reason)
        audit.record_for(webhook.team, audit.SERVER, "webhook.give_up", webhook=webhook.uid, reason=reason)
