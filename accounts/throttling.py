"""Login throttling: limiting guesses at passwords, without letting a stranger lock the owner out.

Tries count for the username at the client's address, for that address, and for the username at all addresses. The
last bounds an attack from many addresses, and so anybody can use it up. It therefore spares an address from which the
owner has signed in. A browser in which they have signed in has a count of its own in place of all three (a "device
cookie"), which also holds where the owner shares an address with the attacker.

A try is counted before the password is checked, and given back if it was right. Counting failures afterwards would let
any number of parallel guesses through.
"""

import ipaddress
import math
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from accounts.models import PasswordTries
from core import limits
from core.database import fetch

ADDRESS_KNOWN_FOR = timedelta(days=30)
BROWSER_KNOWN_FOR = timedelta(days=365)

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
    account, network = _account(username), _network(request)
    shared = {}
    if constant_time_compare(request.COOKIES.get(_cookie_name(username), ""), _digest("cookie", account)):
        own = _digest("known browsers", account)
    else:
        own = _digest("name and address", account, network)
        shared[_digest("address", network)] = limits.PASSWORD_TRIES_PER_ADDRESS
        known = PasswordTries.objects.filter(digest=_digest("known address", account, network))
        if not known.filter(expires_at__gt=timezone.now()).exists():
            shared[_digest("name", account)] = limits.PASSWORD_TRIES_PER_NAME
    _count({**shared, own: limits.PASSWORD_TRIES_PER_NAME_AND_ADDRESS})
    yield
    PasswordTries.objects.filter(digest=own).delete()
    # Only this one try, or each sign-in would give those who are guessing a fresh start.
    for digest in shared:
        PasswordTries.objects.filter(digest=digest, count__gt=0).update(count=F("count") - 1)


def count_for_address(request: HttpRequest, what: str, allowed: int) -> None:
    """The same count by address, for something else that strangers may do. Raises TooManyTries."""
    _count({_digest(what, _network(request)): allowed})


@contextmanager
def code_try(user: User) -> Iterator[None]:
    """The same for a second factor. Only somebody who has the first gets this far, so one count is enough."""
    digest = _digest("code", str(user.pk))
    _count({digest: limits.CODE_TRIES_PER_USER})
    yield
    PasswordTries.objects.filter(digest=digest, count__gt=0).update(count=F("count") - 1)


def remember_owner(request: HttpRequest, response: HttpResponse, user: User) -> HttpResponse:
    """Call it once somebody has proved to be this user. Their browser and their address are known from now on."""
    account = _account(user.username)
    PasswordTries.objects.update_or_create(
        digest=_digest("known address", account, _network(request)),
        defaults={"expires_at": timezone.now() + ADDRESS_KNOWN_FOR},
    )
    response.set_cookie(
        _cookie_name(user.username),
        _digest("cookie", account),
        max_age=BROWSER_KNOWN_FOR,
        secure=settings.SESSION_COOKIE_SECURE,
        httponly=True,
        samesite="Lax",
    )
    return response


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


def _account(username: str) -> str:
    """With the password's hash, so that a new password has fresh counts, and whoever knew the old one is a stranger."""
    password = User.objects.filter(username=username).values_list("password", flat=True).first()
    return f"{username}\0{password or ''}"


def _cookie_name(username: str) -> str:
    """Several people may share a browser."""
    return f"brainkeep_known_{_digest('cookie name', username)[:8]}"


def _network(request: HttpRequest) -> str:
    """One IPv6 client has a whole /64 to choose from. Behind a trusted proxy, uvicorn gives the client's address."""
    address = request.META.get("REMOTE_ADDR", "")
    try:
        parsed = ipaddress.IPv6Address(address)
    except ValueError:
        return address
    return str(parsed.ipv4_mapped or ipaddress.IPv6Network((int(parsed), 64), strict=False))


def _digest(kind: str, *values: str) -> str:
    return salted_hmac(f"password tries by {kind}", "\0".join(values), algorithm="sha256").hexdigest()
