"""The sender: an event loop in each worker, beside its task slots, so that waiting for a receiver delays nothing."""

import asyncio
import json
import logging
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from typing import Any, TypeVar

import standardwebhooks
from django.db import connection, connections
from django.utils import timezone

from core import encryption
from core.outages import as_outage
from core.release import VERSION
from core.times import format_moment
from webhooks import deliveries, outbound
from webhooks.deliveries import Attempt
from webhooks.models import Delivery, Webhook

logger = logging.getLogger(__name__)

Outcome = TypeVar("Outcome")

POLL_SECONDS = 0.5
# In one worker, over all webhooks.
MOST_IN_FLIGHT = 200
OLD_SECRET_SIGNS_FOR = timedelta(days=1)


def run(keep_going: Callable[[], bool]) -> None:
    """Attempts that are under way at the end are cut off, and made again once their lease has run out."""
    with ThreadPoolExecutor(1, "webhooks") as database:
        try:
            asyncio.run(_send_all(database, keep_going))
        finally:
            database.submit(connections.close_all)


async def attempt(delivery: Delivery) -> Attempt:
    began, status = time.monotonic(), None
    payload = {"type": delivery.event, "timestamp": format_moment(delivery.created_at), "data": delivery.data}
    body = json.dumps(payload)
    try:
        status = await outbound.post(delivery.webhook.url, _headers(delivery, body), body)
        error = _fault_of(status)
    except outbound.NotSent as why:
        error = str(why)
    except Exception:
        logger.exception("Delivery %s could not be sent", delivery.uid)
        error = "A fault in this server. Its log has the details."
    return Attempt(status, error, round(1000 * (time.monotonic() - began)))


async def _send_all(database: ThreadPoolExecutor, keep_going: Callable[[], bool]) -> None:
    loop = asyncio.get_running_loop()
    # For looking up names. One that hangs keeps its thread past the attempt's deadline.
    loop.set_default_executor(ThreadPoolExecutor(2 * MOST_IN_FLIGHT, "resolver"))

    async def send(delivery: Delivery) -> None:
        await loop.run_in_executor(database, _guarded, deliveries.record, delivery, await attempt(delivery))

    sending: set[asyncio.Task[None]] = set()
    while keep_going():
        claimed = await loop.run_in_executor(database, _guarded, deliveries.claim, MOST_IN_FLIGHT - len(sending))
        sending |= {asyncio.create_task(send(delivery)) for delivery in claimed or ()}
        if sending:
            _, sending = await asyncio.wait(sending, timeout=POLL_SECONDS, return_when=asyncio.FIRST_COMPLETED)
        else:
            await asyncio.sleep(POLL_SECONDS)


def _guarded(step: Callable[..., Outcome], *arguments: Any) -> Outcome | None:
    """Nothing is lost with a step that fails: a claim is made again, and a lease runs out."""
    try:
        return step(*arguments)
    except Exception as error:
        if not as_outage(error):
            logger.exception("The sender of webhooks failed a step")
        connection.close()
        return None


def _headers(delivery: Delivery, body: str) -> dict[str, str]:
    id, now = str(delivery.uid), timezone.now()
    signatures = [standardwebhooks.Webhook(secret).sign(id, now, body) for secret in _secrets(delivery.webhook)]
    return {
        "Content-Type": "application/json",
        "User-Agent": f"Brainkeep/{VERSION}",
        "webhook-id": id,
        "webhook-timestamp": str(int(now.timestamp())),
        "webhook-signature": " ".join(signatures),
    }


def _secrets(webhook: Webhook) -> list[str]:
    if not (secret := encryption.decrypt(webhook.encrypted_secret)):
        raise outbound.NotSent("Its secret was stored under another encryption key. Rotate the secret.")
    is_changing_over = webhook.rotated_at and timezone.now() < webhook.rotated_at + OLD_SECRET_SIGNS_FOR
    old = encryption.decrypt(webhook.encrypted_old_secret) if is_changing_over else None
    return [secret, old] if old else [secret]


def _fault_of(status: int) -> str:
    if 300 <= status < 400:
        return "A redirect, which is not followed. Give the final URL."
    return "" if 200 <= status < 300 else "The receiver did not accept it."
