"""The one resource (RFC 8707) that tokens are for: this server's /mcp."""

from collections.abc import Iterable

from django.http import HttpRequest
from oauth2_provider.settings import oauth2_settings
from oauthlib.oauth2.rfc6749.errors import CustomOAuth2Error

METADATA_PATH = ".well-known/oauth-protected-resource"


def issuer(request: HttpRequest) -> str:
    """BRAIN_PUBLIC_URL, or else the origin that the request names."""
    return oauth2_settings.oauth2_authorization_server_issuer(request)


def url(request: HttpRequest) -> str:
    return f"{issuer(request)}/mcp"


def challenge(request: HttpRequest) -> str:
    """The WWW-Authenticate header from which a client discovers the rest."""
    error = ', error="invalid_token"' if "Authorization" in request.headers else ""
    return f'Bearer resource_metadata="{issuer(request)}/{METADATA_PATH}/mcp"{error}'


def require_ours(request: HttpRequest, named: Iterable[str]) -> None:
    """Some clients name the address as it was typed, with its `?scope=` or a final slash."""
    ours = url(request)
    if any(name.partition("?")[0].removesuffix("/").lower() != ours.lower() for name in named):
        raise CustomOAuth2Error("invalid_target", description=f"This server gives tokens for {ours} alone.")
