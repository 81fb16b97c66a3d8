"""Idempotency keys: a write is done once, however often a client sends it."""

import json
from collections.abc import Callable
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db import transaction

from accounts.access import Actor
from accounts.models import Receipt
from core.errors import Conflict
from core.text import digest


def once(actor: Actor, key: str, request: str, write: Callable[[], Any]) -> Any:
    """Run `write`, or return what it returned the first time. It must return ids and counts as JSON, no content.

    The receipt commits with the write. A parallel repeat waits on the receipt's unique index, and then finds it.
    A write that fails leaves no receipt, so it can be tried again under the same key.
    """
    with transaction.atomic():
        receipt, first = Receipt.objects.get_or_create(
            principal=actor.principal,
            key_digest=_key_digest(actor, key),
            defaults={"team": actor.team, "request_digest": digest(request)},
        )
        if first:
            receipt.outcome = json.loads(json.dumps(write(), cls=DjangoJSONEncoder))
            receipt.save(update_fields=["outcome"])
    return _outcome(receipt, request)


def once_prepared(actor: Actor, key: str, request: str, prepare: Callable[[], Any], write: Callable[[Any], Any]) -> Any:
    """As `once`, with a first step outside the transaction.

    A repeat skips that step too: it is slow, and its checks could refuse what has changed since the first time.
    """
    if receipt := Receipt.objects.filter(principal=actor.principal, key_digest=_key_digest(actor, key)).first():
        return _outcome(receipt, request)
    prepared = prepare()
    return once(actor, key, request, lambda: write(prepared))


def _key_digest(actor: Actor, key: str) -> str:
    # Keys with different pins serve different customers, who choose their Idempotency-Keys apart.
    return digest(key, *sorted(actor.pins))


def _outcome(receipt: Receipt, request: str) -> Any:
    if receipt.request_digest != digest(request):
        raise Conflict(
            "This Idempotency-Key was used for a different request. Use a new key for each write.",
            code="idempotency_mismatch",
        )
    return receipt.outcome
