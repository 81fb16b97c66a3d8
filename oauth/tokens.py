"""Tokens. The library issues and rotates them, and each stands for the key of its consent, which decides all access."""

import secrets
from copy import copy
from dataclasses import replace
from datetime import timedelta
from typing import Any

from django.http import HttpRequest
from django.utils import timezone
from django.utils.crypto import salted_hmac
from oauth2_provider.models import AccessToken, RefreshToken, refresh_token_expire_timedelta
from oauth2_provider.oauth2_validators import OAuth2Validator
from oauthlib.common import Request
from oauthlib.oauth2 import InvalidGrantError

from accounts import keys, rate_limit
from accounts.access import Actor
from accounts.models import Key
from core.errors import Unauthenticated
from core.text import digest
from oauth import resource
from oauth.models import Consent

READ, WRITE = "read", "write"
# Hosted assistants refresh in parallel. The library's own grace period needs tokens stored in plain text.
RETRY_GRACE = timedelta(seconds=30)


def generate(request: Request) -> str:
    return keys.TOKEN_PREFIX + secrets.token_hex(32)


def admit(request: HttpRequest, secret: str) -> Actor:
    """As `keys.admit`, for an access token."""
    token = AccessToken.objects.filter(token_checksum=digest(secret)).first()
    consent = token and _consent_of(access_token=token)
    if not consent:
        raise Unauthenticated("This token is not known here, or has been replaced. Refresh it, or connect again.")
    if token.is_expired():
        raise Unauthenticated("This token has expired. Refresh it.")
    if token.resource != [resource.url(request)]:
        raise Unauthenticated(f"This token is not for {resource.url(request)}. Connect again.")
    actor = _actor(consent.key)
    rate_limit.count_request(consent.key)
    if token.allow_scopes([WRITE]):
        return actor
    # A client may ask for less when it refreshes.
    key = copy(consent.key)
    key.read_only = True
    return replace(actor, key=key)


def count_refresh(secret: str) -> None:
    """Towards the rate limit of the token's key. Call it outside any transaction."""
    if consent := _consent_of(token_checksum=digest(secret)):
        rate_limit.count_request(consent.key)


def team_of(secret: str) -> int | None:
    """Whose access token this is, good or not."""
    consent = _consent_of(access_token__token_checksum=digest(secret))
    return consent.key.principal.team_id if consent else None


def _consent_of(**refresh_token: Any) -> Consent | None:
    families = RefreshToken.objects.filter(**refresh_token).values("token_family")
    return Consent.objects.filter(family__in=families).select_related("key__principal__team").first()


def _actor(key: Key) -> Actor:
    if key.state != "active":
        raise Unauthenticated(f"This connection is {key.state}. Connect again.")
    if not key.principal.team.allows_oauth:
        raise Unauthenticated("An admin has switched off OAuth for this team.")
    return keys.accept(key)


def _require_standing(consent: Consent) -> None:
    try:
        _actor(consent.key)
    except Unauthenticated as problem:
        raise InvalidGrantError(problem.message) from None


def _end_for_replay(consent: Consent, what: str) -> InvalidGrantError:
    """Two parties have held it, and there is no telling which is the thief."""
    keys.revoke_key(consent.key)
    return InvalidGrantError(f"This {what} was used before, so its connection is revoked. Connect again.")


def _next_pair(consent: Consent, refresh_token: str) -> dict[str, str]:
    """Derived under the server's key, not drawn, so that a retry can get the same tokens though none is stored."""
    seed = f"{consent.family} {refresh_token}"
    return {
        kind: keys.TOKEN_PREFIX + salted_hmac(f"oauth {kind}", seed, algorithm="sha256").hexdigest()
        for kind in ("access_token", "refresh_token")
    }


def _answer_to_retry(consent: Consent, used: RefreshToken, secret: str) -> tuple[RefreshToken, dict[str, Any]]:
    """The connection's current tokens, which may be several refreshes on. A replay ends it instead."""
    if timezone.now() - used.revoked < RETRY_GRACE:
        pair = {"refresh_token": secret}
        for _ in range(RefreshToken.objects.filter(token_family=consent.family, pk__gt=used.pk).count()):
            pair = _next_pair(consent, pair["refresh_token"])
        live = RefreshToken.objects.filter(token_checksum=digest(pair["refresh_token"]), access_token__isnull=False)
        if current := live.first():
            left = current.access_token.expires - timezone.now()
            return current, {**pair, "scope": current.access_token.scope, "expires_in": int(left.total_seconds())}
    raise _end_for_replay(consent, "refresh token")


class Validator(OAuth2Validator):
    """It runs in the token endpoint's transaction. Requests for one consent take turns."""

    def validate_scopes(self, client_id: str, scopes: list[str], *args: Any, **kwargs: Any) -> bool:
        """Clients ask for scopes of their own invention. The consent page grants none but ours."""
        return True

    def validate_code(self, client_id: str, code: str, client: Any, request: Request, *args: Any) -> bool:
        consent = Consent.objects.select_for_update().filter(code_digest=digest(code), application=client).first()
        if consent and consent.family:
            raise _end_for_replay(consent, "code")
        if not (consent and super().validate_code(client_id, code, client, request, *args)):
            raise InvalidGrantError("This code is not known here, or has expired. Connect again.")
        _require_standing(consent)
        request.consent = consent
        return True

    def validate_refresh_token(self, refresh_token: str, client: Any, request: Request, *args: Any) -> bool:
        presented = {"token_checksum": digest(refresh_token), "application": client}
        if consent := _consent_of(**presented):
            Consent.objects.select_for_update().filter(pk=consent.pk).first()
            _require_standing(consent)
            if used := RefreshToken.objects.filter(**presented, revoked__isnull=False).first():
                request.refresh_token_instance, request.repeated = _answer_to_retry(consent, used, refresh_token)
                return True
        if not (consent and super().validate_refresh_token(refresh_token, client, request, *args)):
            raise InvalidGrantError("This refresh token is not known here, or has expired. Connect again.")
        request.consent = consent
        return True

    def save_bearer_token(self, token: dict[str, Any], request: Request, *args: Any, **kwargs: Any) -> None:
        if repeated := getattr(request, "repeated", None):
            token.update(repeated)
            return
        consent = request.consent
        if request.grant_type == "refresh_token":
            token.update(_next_pair(consent, request.refresh_token))
        super().save_bearer_token(token, request, *args, **kwargs)
        consent.family = RefreshToken.objects.get(token_checksum=digest(token["refresh_token"])).token_family
        consent.save(update_fields=["family"])
        Key.objects.filter(pk=consent.key_id).update(expires_at=timezone.now() + refresh_token_expire_timedelta())

    def revoke_token(self, token: str, token_type_hint: str, request: Request, *args: Any, **kwargs: Any) -> None:
        for field in ("token_checksum", "access_token__token_checksum"):
            if consent := _consent_of(application=request.client, **{field: digest(token)}):
                keys.revoke_key(consent.key, by=consent.key.principal.handle)
        super().revoke_token(token, token_type_hint, request, *args, **kwargs)
