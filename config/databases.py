"""Django's settings for a connection, from a database's URL. Imports no Django."""

from typing import Any
from urllib.parse import unquote, urlsplit

CONNECT_SECONDS = 10
# The time is for each host, and one that has vanished keeps the next from being tried.
CONNECT_SECONDS_OF_SEVERAL = 3


def hosts_in(url: str) -> list[tuple[str, int | None]]:
    """libpq takes several, with commas between them. Raises ValueError for a port that is none."""
    places = [urlsplit(f"//{each}") for each in _split(url)[1].split(",")]
    return [(unquote(place.hostname or ""), place.port) for place in places]


def from_url(url: str) -> dict[str, Any]:
    import dj_database_url

    before, hosts, after = _split(url)
    database: Any = dj_database_url.parse(before + hosts.partition(",")[0] + after)
    database["ENGINE"] = "core.postgres"
    options = database.setdefault("OPTIONS", {})
    if len(places := hosts_in(url)) > 1:
        database["HOST"] = ",".join(host for host, _ in places)
        database["PORT"] = ",".join(str(port or 5432) for _, port in places)
    options.setdefault("connect_timeout", CONNECT_SECONDS_OF_SEVERAL if len(places) > 1 else CONNECT_SECONDS)
    options["application_name"] = "brainkeep"
    return database


def _split(url: str) -> tuple[str, str, str]:
    """What comes before the hosts, the hosts, and the rest. `urlsplit` refuses a list with IPv6 addresses."""
    scheme, slashes, rest = url.partition("://")
    end = min((rest.index(mark) for mark in "/?#" if mark in rest), default=len(rest))
    user, at, hosts = rest[:end].rpartition("@")
    return scheme + slashes + user + at, hosts, rest[end:]
