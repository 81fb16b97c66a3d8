"""Limiting guesses at passwords, for each username and for each client address.

A try is counted before the password is checked, and given back if it was right. Counting failures afterwards would let
any number of parallel guesses through.
"""

import ipaddress
import math
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.db import transaction
from django.db.models import F
from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.models import PasswordTries
from core import limits
from core.database import fetch

_COUNT = """
    INSERT INTO accounts_passwordtries AS old (digest, count, expires_at) VALUES (%(digest)s, 1, %(end)s)
    ON CONFLICT (digest) DO UPDATE SET
        count = CASE WHEN old.expires_at > %(now)s THEN old.count + 1 ELSE 1 END,
        expires_at = CASE WHEN old.expires_at > %(now)s THEN old.expires_at ELSE %(end)s END
    RETURNING count, expires_at
"""


class TooManyTries(Exception):
    def __init__(self, wait_seconds: int) -> None:
        super().__init__(f"Try again in {wait_seconds} seconds.")
        self.wait_seconds = wait_seconds


@contextmanager
def password_try(request: HttpRequest, username: str) -> Iterator[None]:
    """Check the password in this block, outside any transaction, and raise if it is wrong."""
    address = _digest("address", _network(request.META.get("REMOTE_ADDR", "")))
    _count({address: limits.PASSWORD_TRIES_PER_ADDRESS, _digest("name", username): limits.PASSWORD_TRIES_PER_NAME})
    yield
    forgive(username)
    # Only this one try, or whoever has an account could clear their address between guesses at others.
    PasswordTries.objects.filter(digest=address, count__gt=0).update(count=F("count") - 1)


def forgive(username: str) -> None:
    PasswordTries.objects.filter(digest=_digest("name", username)).delete()


@transaction.atomic
def _count(allowances: dict[str, int]) -> None:
    """A refused try is rolled back, so an address that is shut out can neither lock more names nor fill the table."""
    now = timezone.now()
    window = {"now": now, "end": now + timedelta(minutes=limits.PASSWORD_TRIES_MINUTES)}
    ends = []
    for digest, allowed in allowances.items():
        [(count, expires_at)] = fetch(_COUNT, {"digest": digest, **window})
        if count > allowed:
            ends.append(expires_at)
    if ends:
        raise TooManyTries(math.ceil((max(ends) - now).total_seconds()))


def _network(address: str) -> str:
    """One IPv6 client has a whole /64 to choose from."""
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))


def _digest(kind: str, value: str) -> str:
    return salted_hmac(f"password tries by {kind}", value, algorithm="sha256").hexdigest()
