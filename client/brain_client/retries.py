"""Retries with backoff. Every try carries the same Idempotency-Key, so no write happens twice."""

import logging
import random
from collections.abc import Callable
from typing import Any

from brain_client import transport
from brain_client.errors import APIError, UnreachableError
from brain_client.plans import Pause, Plan, Request, Result

FIRST_PAUSE_SECONDS = 0.25
LONGEST_BACKOFF_SECONDS = 8.0
# The server counts requests by the minute. A longer wait is for the caller to decide on.
LONGEST_RETRY_AFTER_SECONDS = 60.0
# 502 and 504 are what a proxy says while the server restarts.
_TRANSIENT = {429, 502, 503, 504}

log = logging.getLogger("brain_client")


def exchange(request: Request, read: Callable[[Any], Result], url: str, retries: int) -> Plan[Result]:
    backoff = FIRST_PAUSE_SECONDS
    while True:
        outcome = yield request
        try:
            if isinstance(outcome, UnreachableError):
                raise outcome
            return transport.read_response(request, outcome, read, url)
        except (APIError, UnreachableError) as error:
            error.idempotency_key = request.idempotency_key
            asked = getattr(error, "retry_after", None) or 0.0
            if retries <= 0 or asked > LONGEST_RETRY_AFTER_SECONDS or not _is_retryable(error, request):
                raise
            if asked:
                log.info("Waiting %.0f s, as the server asks: %s", asked, error)
        # The jitter keeps clients that failed together from coming back together.
        yield Pause(asked + backoff * random.uniform(0.5, 1))
        retries, backoff = retries - 1, min(backoff * 2, LONGEST_BACKOFF_SECONDS)


def _is_retryable(error: APIError | UnreachableError, request: Request) -> bool:
    if isinstance(error, APIError):
        return error.status in _TRANSIENT
    # A download that broke off has written a part already. After a timeout the caller has waited as long as it will.
    return not error.connected or not (request.download or error.timed_out)
