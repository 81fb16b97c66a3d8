"""The consent page, where a member gives a client a key to some of their scopes."""

import re
from datetime import timedelta
from typing import Any
from urllib.parse import parse_qs, urlsplit

from django import forms
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils import timezone
from django.utils.encoding import iri_to_uri
from oauth2_provider.exceptions import FatalClientError, OAuthToolkitError
from oauth2_provider.oauth2_backends import get_oauthlib_core
from oauth2_provider.settings import oauth2_settings
from oauthlib.common import add_params_to_uri
from oauthlib.oauth2 import AccessDeniedError, InvalidRequestError, OAuth2Error

from accounts import keys, scope_names
from accounts.access import Actor
from accounts.models import Member
from core import limits
from core.decorators import allowing
from core.errors import Invalid, Problem
from core.text import digest
from dashboard.membership import Visitor, signed_in
from oauth import clients, resource
from oauth.models import Consent
from oauth.tokens import READ, WRITE

S256_CHALLENGE = re.compile(r"[A-Za-z0-9_-]{43}")
UNNAMED = "Unnamed client"


class ConsentForm(forms.Form):
    pins = forms.MultipleChoiceField(required=False)
    more = forms.CharField(required=False, max_length=limits.NAME_CHARS)
    read_only = forms.BooleanField(required=False)

    def __init__(self, actor: Actor, data: Any, *, may_write: bool) -> None:
        own = actor.principal.handle
        usual = [own, f"{own}/*", scope_names.SHARED]
        super().__init__(data, initial={"pins": usual})
        self.actor, self.may_write = actor, may_write
        held = [
            *actor.scopes().filter(parent=None).values_list("name", flat=True),
            *(f"{name}/*" for name in actor.parents_to_read().values_list("name", flat=True)),
        ]
        self.offered = [name for name in usual if name in held] + sorted(set(held) - set(usual))
        self.fields["pins"].choices = [(name, name) for name in self.offered]  # type: ignore[attr-defined]

    def clean(self) -> dict[str, Any]:
        given = self.cleaned_data
        if self.errors:
            raise forms.ValidationError("Choose among the scopes that are offered.")
        try:
            pins = keys.checked_pins(self.actor.principal, "\n".join([*given["pins"], given["more"]]))
        except Invalid as problem:
            raise forms.ValidationError(problem.fields["pins"]) from None
        if not pins:
            raise forms.ValidationError("Choose at least one scope.")
        # A viewer's key must not start to write on the day that they become an editor.
        read_only = given["read_only"] or not self.may_write
        if not read_only:
            self._require_default_scope(pins)
        return {"pins": pins, "read_only": read_only}

    def _require_default_scope(self, pins: list[str]) -> None:
        """A model's first `remember` names no scope, and must have somewhere to go."""
        own = self.actor.principal.handle
        try:
            self.actor.scope_to_write(own if own in pins or len(pins) > 1 else pins[0])
            has_default = own in pins or len(pins) == 1
        except Problem:
            has_default = False
        if not has_default:
            raise forms.ValidationError(
                f"New memories need a place. Include {own}, choose a single scope that you may write to,"
                " or make it read-only."
            )


@allowing("GET", "POST")
@signed_in
def authorize(request: HttpRequest, visitor: Visitor) -> HttpResponse:
    allowed = [member for member in visitor.memberships if member.team.allows_oauth]
    if not allowed:
        why = "None of your teams allows OAuth. A team's admin can switch it on, under Teams in the admin."
        return _refusal(request, why, status=403)
    member = visitor.member
    if member is None or member not in allowed:
        return redirect(_address_for(request, allowed[0]))
    try:
        asked, credentials = _validated(request)
    except FatalClientError as error:
        why = f"{error.oauthlib_error.description} Remove this server from the assistant, and add it again."
        return _refusal(request, why)
    except OAuthToolkitError as error:
        refused = error.oauthlib_error
        return _refusal(request, refused.description or refused.error, _with_error(request, refused))
    except ValueError:
        return _refusal(request, "The assistant sent you here with a malformed address.")

    actor = Actor(member)
    may_write = not actor.is_read_only and (WRITE in asked or READ not in asked)
    form = ConsentForm(actor, request.POST if request.method == "POST" else None, may_write=may_write)
    if form.is_bound and "allow" not in request.POST:
        denied = AccessDeniedError("The person said no.", state=credentials["state"])
        denied.redirect_uri = credentials["redirect_uri"]
        return _leave(request, _with_error(request, denied))
    if form.is_valid():
        return _leave(request, _grant(request, member, credentials, **form.cleaned_data))
    destination = clients.destination(credentials["redirect_uri"])
    page = {
        "form": form,
        "member": member,
        "name": credentials["request"].client.name or UNNAMED,
        "destination": destination,
        "is_local": destination in clients.LOOPBACK or destination.endswith("://"),
        "action": _address_for(request, member),
        "other_teams": [(other.team, _address_for(request, other)) for other in allowed if other != member],
    }
    return render(request, "oauth/consent.html", page, status=400 if form.errors else 200)


def _validated(request: HttpRequest) -> tuple[list[str], dict[str, Any]]:
    asked, credentials = get_oauthlib_core().validate_authorization_request(request)
    try:
        resource.require_ours(request, request.GET.getlist("resource"))
        if credentials["code_challenge_method"] != "S256" or not S256_CHALLENGE.fullmatch(
            credentials["code_challenge"]
        ):
            raise InvalidRequestError("Send a code_challenge made by the method S256.")
    except OAuth2Error as error:
        error.state = credentials["state"]
        raise OAuthToolkitError(error, credentials["redirect_uri"]) from None
    return asked, credentials


@transaction.atomic
def _grant(
    request: HttpRequest, member: Member, credentials: dict[str, Any], *, pins: list[str], read_only: bool
) -> str:
    """Returns the client's address, with the code in it."""
    client = credentials["request"].client
    # The library would store OpenID Connect's parameters unchecked.
    fixed = {"resource": [resource.url(request)], "response_mode": "query", "nonce": "", "claims": None}
    scopes = [READ] if read_only else [READ, WRITE]
    address, *_ = get_oauthlib_core().create_authorization_response(request, scopes, credentials | fixed, allow=True)
    issued = keys.issue_key(
        member,
        label=client.name or UNNAMED,
        read_only=read_only,
        pinned_scopes=pins,
        # Each token that is issued moves this on.
        expires_at=timezone.now() + timedelta(seconds=oauth2_settings.AUTHORIZATION_CODE_EXPIRE_SECONDS),
        oauth_host=clients.destination(credentials["redirect_uri"]),
        by=member.handle,
    )
    code = parse_qs(urlsplit(address).query)["code"][-1]
    Consent.objects.create(key=issued.record, application=client, code_digest=digest(code))
    return address


def _address_for(request: HttpRequest, member: Member) -> str:
    query = request.GET.copy()
    query["team"] = str(member.team_id)
    return f"{request.path}?{query.urlencode()}"


def _with_error(request: HttpRequest, error: OAuth2Error) -> str:
    return add_params_to_uri(error.redirect_uri, [*error.twotuples, ("iss", resource.issuer(request))])


def _leave(request: HttpRequest, address: str) -> HttpResponse:
    """Not by a 302: browsers hold every redirect after a form to our `form-action`, the client's own ones too."""
    response = render(request, "oauth/leaving.html", {"address": address, "destination": clients.destination(address)})
    response["Refresh"] = f"0; url={iri_to_uri(address)}"
    return response


def _refusal(request: HttpRequest, why: str, address: str = "", status: int = 400) -> HttpResponse:
    """The way back is a link. Anybody can register an address, so going there unasked would be an open redirect."""
    page = {"why": why, "address": address, "destination": address and clients.destination(address)}
    return render(request, "oauth/refused.html", page, status=status)
