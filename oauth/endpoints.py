"""What clients call with no session: django-oauth-toolkit's views, within our bounds."""

import json
from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.db import transaction
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.cache import never_cache
from django.views.decorators.csrf import csrf_exempt
from oauth2_provider import views
from oauth2_provider.settings import oauth2_settings
from oauthlib.oauth2 import InvalidRequestError, OAuth2Error, UnsupportedGrantTypeError
from oauthlib.oauth2.rfc6749.errors import CustomOAuth2Error

from accounts import throttling
from accounts.models import Team
from core import limits
from core.errors import RateLimited
from oauth import clients, resource, tokens

View = Callable[..., HttpResponse]

# For the refusals that the library leaves bare.
_REASONS = {
    "invalid_grant": "The code_verifier does not match the code_challenge.",
    "invalid_client": "This client is not known here, or its secret is wrong. Register again.",
}


def open_to_all(method: str, view: View) -> View:
    """With CORS for any origin, which is safe since no cookie counts here."""

    @csrf_exempt
    @never_cache
    @wraps(view)
    def opened(request: HttpRequest, **path: Any) -> HttpResponse:
        request.user = AnonymousUser()
        try:
            if request.method == method:
                response = view(request, **path)
            else:
                response = HttpResponse(status=204 if request.method == "OPTIONS" else 405, headers={"Allow": method})
        except OAuth2Error as error:
            response = JsonResponse(dict(error.twotuples), status=error.status_code)
        response["Access-Control-Allow-Origin"] = "*"
        response["Access-Control-Allow-Methods"] = method
        response["Access-Control-Allow-Headers"] = "Authorization, Content-Type, MCP-Protocol-Version"
        return response

    return opened


class ResourceMetadataView(views.OAuthProtectedResourceMetadataView):
    def get_resource(self, request: HttpRequest) -> str:
        return resource.url(request)


def register(request: HttpRequest) -> HttpResponse:
    if not Team.objects.filter(allows_oauth=True).exists():
        why = "No team on this server allows OAuth. A team's admin can switch it on, under Teams in the admin."
        raise CustomOAuth2Error("access_denied", description=why, status_code=403)
    if len(request.body) > limits.OAUTH_METADATA_BYTES:
        why = f"A client's metadata has at most {limits.OAUTH_METADATA_BYTES} bytes."
        raise CustomOAuth2Error("invalid_client_metadata", description=why)
    try:
        metadata = json.loads(request.body)
    except (ValueError, RecursionError):
        metadata = None
    # The library's view takes nothing but the request.
    request._body = json.dumps(clients.checked(metadata)).encode()
    try:
        throttling.count_for_address(request, "OAuth registration", limits.OAUTH_REGISTRATIONS_PER_ADDRESS)
    except throttling.TooManyTries as refusal:
        return _too_many(f"This address has registered too many clients. {refusal}", refusal.wait_seconds)
    clients.make_room()
    return views.DynamicClientRegistrationView.as_view()(request)


def token(request: HttpRequest) -> HttpResponse:
    _require_plain_form(request)
    if request.POST.get("grant_type") not in oauth2_settings.OAUTH2_GRANT_TYPES_SUPPORTED:
        raise UnsupportedGrantTypeError("Send a form whose grant_type is authorization_code or refresh_token.")
    # Without one, the token inherits the resource of its consent, however the client spells it.
    form = request.POST.copy()
    resource.require_ours(request, form.pop("resource", []))
    request.POST = form  # type: ignore[assignment]
    try:
        if secret := form.get("refresh_token"):
            tokens.count_refresh(secret)
    except RateLimited as problem:
        return _too_many(problem.message, problem.details["retry_after"])
    with transaction.atomic():
        response = views.TokenView.as_view()(request)
    if response.status_code != 200 and (refusal := json.loads(response.content))["error"] in _REASONS:
        response.content = json.dumps({"error_description": _REASONS[refusal["error"]], **refusal})
    return response


def revoke(request: HttpRequest) -> HttpResponse:
    _require_plain_form(request)
    return views.RevokeTokenView.as_view()(request)


def _too_many(why: str, wait_seconds: int) -> HttpResponse:
    body = {"error": "temporarily_unavailable", "error_description": why}
    return JsonResponse(body, status=429, headers={"Retry-After": str(wait_seconds)})


def _require_plain_form(request: HttpRequest) -> None:
    if request.META.get("QUERY_STRING") or "%00" in request.POST.urlencode():
        raise InvalidRequestError("Send the parameters in the body alone, with no NUL character.")
