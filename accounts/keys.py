"""API keys: issuing, checking and revoking them."""

import hmac
import secrets
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db import InternalError, OperationalError, transaction
from django.utils import timezone

from accounts import audit, events, rate_limit, scope_names
from accounts.access import Actor
from accounts.models import Key, Principal
from core import limits
from core.database import Loader
from core.errors import Invalid, NotFound, Unauthenticated
from core.logs import context
from core.text import digest, shorten

# "bk_" and twelve hex digits: public, and what a key is looked up by.
PREFIX_CHARS = 15
# How an OAuth token begins. See oauth/tokens.py.
TOKEN_PREFIX = "bko_"
# Noting every use would turn each read into a write.
LAST_USED_PRECISION = timedelta(minutes=1)

_KEYS = Loader(Key, "principal", "principal__team")


@dataclass(frozen=True)
class IssuedKey:
    record: Key
    secret: str


@transaction.atomic
def issue_key(
    principal: Principal,
    *,
    label: str = "",
    read_only: bool = False,
    pinned_scopes: Sequence[str] = (),
    expires_at: datetime | None = None,
    oauth_host: str = "",
    by: str = audit.SERVER,
) -> IssuedKey:
    secret = f"bk_{secrets.token_hex(6)}_{secrets.token_hex(20)}"
    key = Key.objects.create(
        principal=principal,
        label=label,
        prefix=secret[:PREFIX_CHARS],
        # The secret is 160 random bits, so a slow hash would add nothing.
        digest=digest(secret),
        read_only=read_only,
        pinned_scopes=[scope_names.expand(name, principal.handle, field="pinned_scopes") for name in pinned_scopes],
        of_server_admin=_is_server_admin(principal),
        expires_at=expires_at,
        oauth_host=oauth_host,
    )
    events.own_changed(principal)
    audit.record_for(principal.team, by, "key.issue", key=key.prefix, owner=principal.handle, read_only=read_only)
    return IssuedKey(key, secret)


def checked_pins(principal: Principal, lines: str) -> list[str]:
    """The full names of the scopes that a person typed, one a line, because a sub-scope's name may hold a comma."""
    names = [line.strip() for line in lines.splitlines() if line.strip()]
    if len(names) > limits.NAMED_SCOPES:
        raise Invalid.field("pins", f"Pin at most {limits.NAMED_SCOPES} scopes.")
    return list(dict.fromkeys(_checked_pin(principal, name) for name in names))


def _checked_pin(principal: Principal, name: str) -> str:
    if name == scope_names.EVERYTHING:
        raise Invalid.field("pins", "For a key that reaches every scope of its owner, leave this empty.")
    shown = shorten(name, 100)
    try:
        Actor(principal).scopes_to_read([name])
    except Invalid as problem:
        raise Invalid.field("pins", f"'{shown}': {problem.fields['scopes'][0]}") from None
    except NotFound:
        raise Invalid.field("pins", f"{principal} holds no scope '{shown}'. Check the name, or grant it.") from None
    return scope_names.expand(name, principal.handle)


@transaction.atomic
def revoke_key(key: Key, *, by: str = audit.SERVER) -> None:
    if Key.objects.filter(pk=key.pk, revoked_at=None).update(revoked_at=timezone.now()):
        events.own_changed(key.principal)
        audit.record_for(key.principal.team, by, "key.revoke", key=key.prefix, owner=key.principal.handle)


def authenticate(secret: str) -> Actor:
    if secret.startswith(TOKEN_PREFIX):
        raise Unauthenticated("An OAuth token works at /mcp alone. Send a key.")
    key = next(iter(_KEYS.where("t.prefix = %s", [secret[:PREFIX_CHARS]])), None) if secret.isprintable() else None
    if key is None or not hmac.compare_digest(key.digest, digest(secret)):
        raise Unauthenticated("This key is not known here. `brainkeep createkey` or an admin can make one.")
    return accept(key)


def accept(key: Key) -> Actor:
    """For a caller who has proved to hold this key, by its secret or by an OAuth token."""
    if key.state == "active" and not key.of_server_admin and _is_server_admin(key.principal):
        revoke_key(key)
        raise Unauthenticated("This key is revoked, since its owner has become a server admin. They can make another.")
    actor = actor_for(key.principal, key)
    now = timezone.now()
    if key.last_used_at is None or now - key.last_used_at > LAST_USED_PRECISION:
        # A database that is full or read-only can still be read.
        with suppress(OperationalError, InternalError):
            Key.objects.filter(pk=key.pk).update(last_used_at=now)
    return actor


def _is_server_admin(principal: Principal) -> bool:
    return bool(principal.user and principal.user.is_superuser)


def admit(secret: str) -> Actor:
    """As `authenticate`, for a request that counts towards its key's rate limit."""
    actor = authenticate(secret)
    assert actor.key
    rate_limit.count_request(actor.key)
    return actor


def admit_early(secret: str) -> Actor:
    """Refuses whom `admit` would refuse, but counts nothing: for an upload, before its body is taken in."""
    actor = authenticate(secret)
    assert actor.key
    rate_limit.require_room(actor.key)
    return actor


def actor_for(principal: Principal, key: Key | None) -> Actor:
    """The actor, provided that it and its key are still good."""
    context.note(team=principal.team_id, key=key.prefix if key else None)
    if key and key.state != "active":
        raise Unauthenticated(f"This key is {key.state}. Ask an admin for a new one.")
    if not principal.may_act:
        raise Unauthenticated(f"{principal} has been switched off by an admin.")
    actor = Actor(principal, key)
    if (admin := actor.acting_admin) and not (admin.may_act and Actor(admin).is_admin):
        raise Unauthenticated(f"{admin} is no longer an admin, and cannot act as {principal}.")
    return actor
