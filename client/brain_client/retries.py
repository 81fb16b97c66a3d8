"""Sending a request until it is answered. Every try carries the same Idempotency-Key, so no write happens twice."""

import logging
import random
from collections.abc import Callable
from typing import Any

from brain_client import wire
from brain_client.errors import APIError, UnreachableError
from brain_client.plans import Pause, Plan, Result, Send

FIRST_PAUSE_SECONDS = 0.25
LONGEST_BACKOFF_SECONDS = 8.0
# The server counts requests by the minute. A longer wait is for the caller to decide on.
LONGEST_RETRY_AFTER_SECONDS = 60.0
# 502 and 504 are what a proxy says while the server restarts.
_PASSING = {429, 502, 503, 504}

log = logging.getLogger("brain_client")


def exchange(send: Send, read: Callable[[Any], Result], url: str, retries: int) -> Plan[Result]:
    backoff = FIRST_PAUSE_SECONDS
    while True:
        outcome = yield send
        try:
            if isinstance(outcome, UnreachableError):
                raise outcome
            return wire.read_response(send, outcome, read, url)
        except (APIError, UnreachableError) as error:
            error.idempotency_key = send.idempotency_key
            asked = getattr(error, "retry_after", None) or 0.0
            if retries <= 0 or asked > LONGEST_RETRY_AFTER_SECONDS or not _may_pass(error, send):
                raise
            if asked:
                log.info("Waiting %.0f s, as the server asks: %s", asked, error)
        # The jitter keeps clients that failed together from coming back together.
        yield Pause(asked + backoff * random.uniform(0.5, 1))
        retries, backoff = retries - 1, min(backoff * 2, LONGEST_BACKOFF_SECONDS)


def _may_pass(error: APIError | UnreachableError, send: Send) -> bool:
    if isinstance(error, APIError):
        return error.status in _PASSING
    # A download that broke off has written a part already. After a timeout the caller has waited as long as it will.
    return not error.connected or not (send.download or error.timed_out)
