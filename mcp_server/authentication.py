"""Authentication: who a request to /mcp is from, the one scope that it may be pinned to, and the tools it asks for."""

from copy import copy
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import unquote

from django.conf import settings
from django.core.exceptions import DisallowedHost
from django.http import HttpRequest
from django.http.request import split_domain_port, validate_host

from accounts import impersonation, keys, scope_names
from accounts.access import Actor
from core import limits
from core.errors import Forbidden, Invalid, Unauthenticated
from mcp_server.tool import Effect, Tool
from mcp_server.tools import select_tools
from oauth import resource, tokens
from web.endpoint import BearerKey, bearer_secret, scope_field
from web.fields import Input, Text
from web.validation import validate_query

SCOPE_HEADER = "Brainkeep-Scope"


class ConnectionQuery(Input):
    """Strict, since a misspelt or empty pin that was ignored would leave the connection open to every scope."""

    scope = scope_field()
    tools = Text(limits.QUERY_CHARS, required=False)


@dataclass(frozen=True)
class Connection:
    actor: Actor
    tools: dict[str, Tool]

    @property
    def usable_tools(self) -> list[Tool]:
        """Those to list. The others can still be called, so that the refusal says why."""
        return [tool for tool in self.tools.values() if tool.effect is Effect.READS or not self.actor.is_read_only]


class Challenge(Unauthenticated):
    """A 401 that tells an OAuth client where to begin."""

    def __init__(self, message: str, challenge: str) -> None:
        super().__init__(message)
        self._challenge = challenge

    @property
    def headers(self) -> dict[str, str]:
        return {"WWW-Authenticate": self._challenge}


def admit(request: Any) -> Connection:
    _check_site(request)
    try:
        actor = _authenticate(request)
    except Unauthenticated as problem:
        raise Challenge(problem.message, resource.challenge(request)) from None
    query = request.GET.copy()
    if (header := request.headers.get(SCOPE_HEADER)) is not None and unquote(header) not in query.getlist("scope"):
        query.appendlist("scope", unquote(header))
    asked = validate_query(ConnectionQuery, query, actor.team.zone)
    name = asked.get("scope")
    return Connection(_pinned(actor, name) if name else actor, select_tools(asked.get("tools")))


def _authenticate(request: Any) -> Actor:
    secret = bearer_secret(request.headers.get("Authorization", ""))
    if not secret.startswith(keys.TOKEN_PREFIX):
        return BearerKey().authenticate(request)[1]
    actor = tokens.admit(request, secret)
    if impersonation.HEADER in request.headers:
        raise Forbidden(f"An OAuth token acts as the member who consented. Leave out {impersonation.HEADER}.")
    return actor


def _check_site(request: HttpRequest) -> None:
    """The SDK's own check knows neither `*` nor `.example.com`, so Django's rules stand in for it."""
    try:
        request.get_host()
    except DisallowedHost:
        raise Invalid("This server does not answer to that host name. Add it to BRAIN_ALLOWED_HOSTS.") from None
    if (origin := request.headers.get("Origin")) is not None:
        domain, _ = split_domain_port(origin.partition("://")[2])
        if not domain or not validate_host(domain, settings.ALLOWED_HOSTS):
            raise Forbidden("Pages from this origin may not call this server. See BRAIN_ALLOWED_HOSTS.")


def _pinned(actor: Actor, name: str) -> Actor:
    """As if the key had been issued for this scope alone."""
    name = actor.one_scope_name(name)
    if actor.pins and {name, f"{scope_names.parent_of(name)}/*"}.isdisjoint(actor.pins):
        raise Forbidden(f"This key is pinned to {', '.join(actor.pins)}. A connection can only narrow that.")
    # A wrong name is best told on connecting. An agent that its first write will make has no scopes to look at yet.
    if not actor.principal._state.adding:
        actor.scopes_to_read([name], field="scope")
    assert actor.key
    key = copy(actor.key)
    key.pinned_scopes = [name]
    return replace(actor, key=key)
