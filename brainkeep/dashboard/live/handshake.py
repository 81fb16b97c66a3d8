"""Who may open a socket, as far as the request alone can tell, and what it asks for."""

import re
from dataclasses import dataclass
from io import BytesIO
from urllib.parse import urlsplit

from django.conf import settings
from django.core.exceptions import SuspiciousOperation
from django.core.handlers.asgi import ASGIRequest

from core.api.bodies import Message
from core.text import clean

DEFAULT_PORTS = {"http": 80, "https": 443}


@dataclass(frozen=True)
class Wish:
    session_key: str
    # 0, which is nobody's, where the request names no team.
    team_id: int
    scope: str


def read_handshake(scope: Message) -> Wish | None:
    """None for another site's page, which would otherwise listen with its visitor's cookie."""
    try:
        request = ASGIRequest({**scope, "method": "GET"}, BytesIO())
        if not _is_ours(request.headers.get("Origin", ""), request.get_host()):
            return None
        team, name = request.GET.get("team", ""), request.GET.get("scope", "")
    except (SuspiciousOperation, ValueError):
        return None
    team_id = int(team) if re.fullmatch(r"[0-9]{1,10}", team) else 0
    return Wish(clean(request.COOKIES.get(settings.SESSION_COOKIE_NAME, "")), team_id, clean(name))


def _is_ours(origin: str, host: str) -> bool:
    """Ports count, unlike in Channels' own check: cookies ignore them, so any other app on localhost could connect."""
    scheme = urlsplit(origin).scheme
    # The scheme is the origin's own, since behind a proxy that ends TLS the request's is not known.
    ours = [f"{scheme}://{host}", *settings.CSRF_TRUSTED_ORIGINS]
    return scheme in DEFAULT_PORTS and _site(origin) in map(_site, ours)


def _site(url: str) -> tuple[str, str | None, int | None]:
    parts = urlsplit(url)
    return parts.scheme, parts.hostname, parts.port or DEFAULT_PORTS.get(parts.scheme)
