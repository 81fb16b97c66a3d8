"""What a team's admins do with webhooks."""

import secrets
from base64 import b64encode
from collections.abc import Sequence
from typing import Any

import httpx
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from accounts import audit
from accounts.access import Actor
from accounts.models import Principal
from core import encryption, limits
from core.database import lock
from core.errors import Conflict, Forbidden, Invalid
from core.ids import find_by_id, missing
from webhooks import deliveries, outbound
from webhooks.models import TEST_EVENT, Delivery, Event, Webhook
from webhooks.outbox import is_for_owner

NEWEST_FIRST = ("-id",)


def listed(actor: Actor) -> QuerySet[Webhook]:
    actor.require_admin()
    if actor.pins:
        raise Forbidden("Webhooks reach beyond this key's pinned scopes. Use an admin's key that is not pinned.")
    return Webhook.objects.filter(team=actor.team).select_related("owner__user")


def find(actor: Actor, id: str) -> Webhook:
    return find_by_id(listed(actor), id, missing(id, "webhook"))


def find_delivery(actor: Actor, id: str) -> Delivery:
    return find_by_id(Delivery.objects.filter(webhook__in=listed(actor)), id, missing(id, "delivery"))


@transaction.atomic
def create(actor: Actor, *, owner: str, url: str, events: Sequence[str]) -> tuple[Webhook, str]:
    """The webhook, and its secret, which is not shown again."""
    existing = listed(actor)
    actor.require_writer()
    kind, _, name = owner.partition(":")
    if not (principal := Principal.objects.filter(team=actor.team, kind=kind, name=name).first()):
        raise Invalid.field("owner", "Name an agent or member of the team, such as agent:bud or member:ana.")
    try:
        outbound.check_url(url)
    except ValueError as error:
        raise Invalid.field("url", str(error)) from None
    lock("webhooks", str(actor.team.pk))
    if existing.count() >= limits.WEBHOOKS:
        raise Conflict(f"A team may have {limits.WEBHOOKS} webhooks. Delete one first.", code="too_many_webhooks")
    secret = _new_secret()
    webhook = Webhook.objects.create(
        team=actor.team,
        owner=principal,
        url=url,
        events=[event for event in Event.values if event in events],
        encrypted_secret=encryption.encrypt(secret),
    )
    _audit(actor, "create", webhook, events=webhook.events)
    return webhook, secret


@transaction.atomic
def delete(actor: Actor, id: str) -> None:
    # The full lock waits for writes that are queueing a delivery.
    webhook = _locked(actor, id, no_key=False)
    _audit(actor, "delete", webhook)
    webhook.delete()


@transaction.atomic
def rotate(actor: Actor, id: str) -> str:
    """The new secret."""
    webhook, secret = _locked(actor, id), _new_secret()
    webhook.encrypted_old_secret, webhook.encrypted_secret = webhook.encrypted_secret, encryption.encrypt(secret)
    webhook.rotated_at = timezone.now()
    webhook.save()
    _audit(actor, "rotate", webhook)
    return secret


@transaction.atomic
def switch(actor: Actor, id: str, *, on: bool) -> None:
    webhook = _locked(actor, id)
    if on == webhook.is_on:
        return
    if on:
        webhook.off_reason, webhook.failing_since = "", None
        webhook.save()
    else:
        deliveries.stop(webhook, Webhook.Off.BY_ADMIN)
    _audit(actor, "switch_on" if on else "switch_off", webhook)


@transaction.atomic
def send_test(actor: Actor, id: str) -> Delivery:
    """It is queued like any other, so no request waits for a receiver."""
    webhook = _locked(actor, id)
    delivery = Delivery(team=actor.team, webhook=webhook, event=TEST_EVENT, data={"id": str(webhook.uid)})
    _require_sendable(delivery)
    delivery.save()
    _audit(actor, "test", webhook)
    return delivery


@transaction.atomic
def send_again(actor: Actor, id: str) -> Delivery:
    """Under the same `webhook-id`, with a fresh round of tries."""
    delivery = find_delivery(actor, id)
    delivery.webhook = _locked(actor, str(delivery.webhook.uid))
    _require_sendable(delivery)
    Delivery.objects.filter(pk=delivery.pk).update(state=Delivery.State.PENDING, tries=0, due_at=timezone.now())
    _audit(actor, "resend", delivery.webhook, delivery=delivery.uid)
    return delivery


def _locked(actor: Actor, id: str, *, no_key: bool = True) -> Webhook:
    webhooks = listed(actor).select_for_update(of=["self"], no_key=no_key)
    actor.require_writer()
    return find_by_id(webhooks, id, missing(id, "webhook"))


def _require_sendable(delivery: Delivery) -> None:
    if not delivery.webhook.is_on:
        raise Conflict("This webhook is switched off. Switch it on first.", code="webhook_off")
    if not is_for_owner(delivery):
        raise Conflict(f"{delivery.webhook.owner} is switched off, or may no longer see this.", code="withheld")


def _new_secret() -> str:
    return "whsec_" + b64encode(secrets.token_bytes(32)).decode()


def _audit(actor: Actor, verb: str, webhook: Webhook, **details: Any) -> None:
    # The host alone, since the rest of a URL may be a credential.
    host = httpx.URL(webhook.url).host
    audit.record(actor, f"webhook.{verb}", webhook=webhook.uid, owner=webhook.owner.handle, host=host, **details)
