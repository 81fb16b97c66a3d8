"""Clients, which register themselves (RFC 7591) or name a metadata document. All that they say is untrusted."""

from datetime import timedelta
from typing import Any
from urllib.parse import urlsplit

from django.db.models import QuerySet
from django.urls import reverse
from oauth2_provider.cimd import CIMDError, SafeMetadataFetcher
from oauth2_provider.models import Application
from oauth2_provider.settings import oauth2_settings
from oauthlib.common import Request
from oauthlib.oauth2.rfc6749.errors import CustomOAuth2Error

from core import limits
from core.text import shorten

UNUSED_KEPT = timedelta(days=7)
LOOPBACK = ("127.0.0.1", "::1", "localhost")
NAME_CHARS = 100


def unused() -> QuerySet[Any]:
    """Those that nobody has consented to."""
    return Application.objects.filter(consents=None)


def make_room() -> None:
    """The oldest give way. If the newest were refused instead, one flood would shut out everybody for days."""
    surplus = unused().order_by("-pk").values_list("pk", flat=True)[limits.OAUTH_UNUSED_CLIENTS - 1 :]
    unused().filter(pk__in=list(surplus)).delete()


def checked(metadata: Any) -> dict[str, Any]:
    """The metadata as we take it, for the library to check further. Other grants that it asks for are left out."""
    if not isinstance(metadata, dict):
        raise _bad("Send the client's metadata as a JSON object.")
    name, uris = metadata.get("client_name") or "", metadata.get("redirect_uris")
    grants = metadata.get("grant_types") or ["authorization_code"]
    if not isinstance(name, str):
        raise _bad("client_name must be text.")
    if not isinstance(grants, list) or "authorization_code" not in grants:
        raise _bad("grant_types must include authorization_code.")
    if not isinstance(uris, list) or not 0 < len(uris) <= limits.OAUTH_REDIRECT_URIS:
        raise _bad(f"Give 1 to {limits.OAUTH_REDIRECT_URIS} redirect_uris.", "invalid_redirect_uri")
    if not all(map(_is_safe_redirect, uris)):
        schemes = ", ".join(oauth2_settings.ALLOWED_REDIRECT_URI_SCHEMES)
        why = f"A redirect URI is plain ASCII with no user name. Its scheme is one of {schemes}; http only to loopback."
        raise _bad(why, "invalid_redirect_uri")
    shown = shorten("".join(filter(str.isprintable, name)), NAME_CHARS)
    return {**metadata, "client_name": shown, "grant_types": ["authorization_code"]}


def destination(redirect_uri: str) -> str:
    """Who gets the code, as a person is told: a host, or an app's scheme."""
    parts = urlsplit(redirect_uri)
    return str(parts.hostname) if parts.scheme in ("http", "https") else f"{parts.scheme}://"


def _is_safe_redirect(uri: object) -> bool:
    """A browser must read the same host from it as the consent page shows."""
    if not (isinstance(uri, str) and uri.isascii() and uri.isprintable()) or " " in uri or "\\" in uri:
        return False
    try:
        parts = urlsplit(uri)
        if parts.port == 0 or "@" in parts.netloc or len(parts.netloc) > limits.OAUTH_HOST_CHARS:
            return False
    except ValueError:
        return False
    if parts.scheme == "http":
        return parts.hostname in LOOPBACK
    return parts.scheme in oauth2_settings.ALLOWED_REDIRECT_URI_SCHEMES


def _bad(why: str, error: str = "invalid_client_metadata") -> CustomOAuth2Error:
    return CustomOAuth2Error(error, description=why)


class DocumentFetcher(SafeMetadataFetcher):
    """The library's fetch, which reaches public addresses only and follows no redirect, with registration's checks."""

    def fetch(self, client_id: str) -> tuple[dict[str, Any], int]:
        document, max_age = super().fetch(client_id)
        try:
            document = checked(document)
        except CustomOAuth2Error as error:
            raise CIMDError(error.description) from None
        make_room()
        return document, max_age


class OnConsentPageOnly:
    """So only a signed-in member of a team that allows OAuth can make the server fetch a document."""

    def has_permission(self, request: Request, client_id: str) -> bool:
        return urlsplit(request.uri).path == reverse("oauth2_provider:authorize")
