"""OpenID Connect. allauth speaks the protocol, and this adapter hands it our providers and takes over its result."""

import logging
from http import HTTPStatus
from typing import Any, NoReturn

import jwt
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from allauth.socialaccount.models import SocialApp, SocialLogin
from allauth.socialaccount.providers.base import AuthError
from allauth.socialaccount.providers.oauth2.client import OAuth2Error
from allauth.socialaccount.providers.openid_connect.views import OpenIDConnectOAuth2Adapter
from django.contrib import messages
from django.contrib.auth import update_session_auth_hash
from django.contrib.auth.models import User
from django.http import HttpRequest, HttpResponse, HttpResponseRedirect
from requests import HTTPError, PreparedRequest, RequestException, Response, Session, exceptions
from requests.adapters import HTTPAdapter

from core import encryption
from core.errors import Conflict, Forbidden, Invalid, Problem
from sso import identities, login, requirements
from sso.models import LABEL_CHARS, SUBJECT_CHARS, Provider, is_protected

logger = logging.getLogger(__name__)

START_AGAIN = "This sign-in has been used, has expired, or began in another browser. Start again."
UNREADABLE_SECRET = (
    "The client secret cannot be decrypted, since the server's encryption key has changed. "
    "A server admin must enter it again, under Providers in the admin."
)
BAD_SIGNATURE = "The ID token is not signed with a key that the provider publishes. A server admin can help."
BAD_TOKENS: dict[type, str] = {
    **dict.fromkeys((jwt.InvalidSignatureError, jwt.InvalidAlgorithmError, jwt.PyJWKSetError), BAD_SIGNATURE),
    jwt.ImmatureSignatureError: "The ID token is not valid yet. A server admin can check the server's clock.",
    jwt.InvalidIssuerError: "The ID token is from another issuer than the one set up here. A server admin can help.",
    jwt.InvalidAudienceError: "The ID token was made for another application. A server admin can check the client ID.",
    jwt.ExpiredSignatureError: "The ID token has expired. Start again, and if that fails, check the server's clock.",
}
# How a provider fails whose answers are not what the protocol says.
MALFORMED = (KeyError, TypeError, AttributeError, ValueError)
FAILURES = (
    (exceptions.InvalidSchema, "one of its addresses is not https, and plain http is for localhost only"),
    (exceptions.SSLError, "its TLS certificate or handshake was refused"),
    (exceptions.Timeout, "it did not answer in time"),
    (exceptions.ConnectionError, "no connection could be made"),
)
SHOWN_ISSUER_CHARS = 500
PUBLIC_KEY_ALGORITHMS = sorted(jwt.algorithms.requires_cryptography)
# A token is seconds old, so a provider whose clock is a little ahead would seem to have issued it in the future.
CLOCK_SKEW_SECONDS = 60


class ProviderDown(Problem):
    status = HTTPStatus.BAD_GATEWAY

    def __init__(self, name: str, cause: Exception) -> None:
        logger.warning("The sign-on provider %s failed: %s.", name, _why(cause))
        super().__init__(f"{name} does not answer, or not as an OpenID Connect provider. Try again later.")


def discovered_issuer(issuer: str) -> str:
    """What the provider at this address calls itself. Raises Invalid if it does not say."""
    url = f"{issuer.rstrip('/')}/.well-known/openid-configuration"
    try:
        with Adapter().get_requests_session() as session:
            response = session.get(url)
        response.raise_for_status()
        return str(response.json()["issuer"])[:SHOWN_ISSUER_CHARS]
    except (RequestException, *MALFORMED) as error:
        raise Invalid(
            f"The provider cannot be reached at {url}: {_why(error)}. Check the address and this server's network."
        ) from error


def _why(error: Exception) -> str:
    """In our own words, since a library's message may quote a code or a token."""
    if isinstance(error, HTTPError) and error.response is not None:
        return f"it answered with HTTP {error.response.status_code}"
    words = next((words for kind, words in FAILURES if isinstance(error, kind)), "its answer is not OpenID Connect")
    return f"{words} ({type(error).__name__})"


def _log_wrong_issuer(slug: str) -> None:
    """allauth does not hand over a token that it refuses, so the discovery document speaks for it."""
    provider = Provider.objects.get(slug=slug)
    try:
        named = discovered_issuer(provider.issuer)
    except Invalid:
        named = "unknown"
    told = (
        "The sign-on provider %s sent an ID token whose issuer is not %r. In its discovery document the issuer is %r."
    )
    logger.warning(told, provider.name, provider.issuer, named)


def require_protected(url: str) -> None:
    if not is_protected(url):
        raise exceptions.InvalidSchema


class _LoopbackOnly(HTTPAdapter):
    def send(self, request: PreparedRequest, *args: Any, **kwargs: Any) -> Response:
        require_protected(request.url or "")
        return super().send(request, *args, **kwargs)


class SignatureChecker(OpenIDConnectOAuth2Adapter):
    """allauth skips the signature of a token that it fetched itself, and its check refuses one without a `kid`."""

    def complete_login(self, request: HttpRequest, app: SocialApp, token: Any, **kwargs: Any) -> SocialLogin:
        if id_token := kwargs["response"].get("id_token"):
            try:
                jwt.decode(
                    id_token,
                    self._key_of(id_token),
                    PUBLIC_KEY_ALGORITHMS,
                    issuer=self.openid_config["issuer"],
                    audience=app.client_id,
                    leeway=CLOCK_SKEW_SECONDS,
                    options={"require": ["exp"]},
                )
            except jwt.PyJWTError as error:
                raise OAuth2Error from error
        return super().complete_login(request, app, token, **kwargs)

    def _key_of(self, id_token: str) -> jwt.PyJWK:
        """A provider with one signing key need not name it."""
        with Adapter().get_requests_session() as session:
            response = session.get(self.openid_config["jwks_uri"])
        response.raise_for_status()
        named = jwt.get_unverified_header(id_token).get("kid")
        for key in jwt.PyJWKSet.from_dict(response.json()).keys:
            if key.public_key_use != "enc" and named in (None, key.key_id):
                return key
        raise jwt.InvalidSignatureError


class Adapter(DefaultSocialAccountAdapter):
    def get_requests_session(self) -> Session:
        """Every request to a provider goes through it, also after a redirect."""
        session = super().get_requests_session()
        session.mount("http://", _LoopbackOnly())
        return session

    def list_apps(self, request: HttpRequest, provider: str | None = None, client_id: str | None = None) -> list[Any]:
        return [_app(each) for each in Provider.objects.filter(slug=provider or "")]

    def pre_social_login(self, request: HttpRequest, sociallogin: SocialLogin) -> NoReturn:
        """It never returns, so allauth's own sign-up and matching by e-mail never run."""
        provider = Provider.objects.get(slug=sociallogin.account.provider)
        claims = _claims(provider, sociallogin.account.extra_data)
        raise ImmediateHttpResponse(_enter(request, provider, claims, sociallogin.state))

    def on_authentication_error(
        self, request: HttpRequest, provider: Any, error: Any = None, exception: Any = None, extra_context: Any = None
    ) -> NoReturn:
        if isinstance(exception, RequestException):
            raise ProviderDown(provider.name, exception)
        if exception and isinstance(cause := exception.__cause__, jwt.PyJWTError):
            if isinstance(cause, jwt.InvalidIssuerError):
                _log_wrong_issuer(provider.app.provider_id)
            raise Forbidden(BAD_TOKENS.get(type(cause), "The ID token is not valid. A server admin can help."))
        if exception:
            raise Forbidden(
                f"{provider.name} refused the code: it has been used or has expired, or the client secret is wrong."
            )
        if "state" not in extra_context:
            raise Forbidden(START_AGAIN)
        if error == AuthError.CANCELLED:
            raise Forbidden(f"The sign-in was cancelled or denied at {provider.name}.")
        raise Forbidden(f"{provider.name} reported an error. A server admin can check the client and its scopes.")


def _app(provider: Provider) -> SocialApp:
    if (secret := encryption.decrypt(provider.encrypted_secret)) is None:
        raise Conflict(UNREADABLE_SECRET)
    return SocialApp(
        provider="openid_connect",
        provider_id=provider.slug,
        name=provider.name,
        client_id=provider.client_id,
        secret=secret,
        settings={
            "server_url": provider.issuer.rstrip("/"),
            # Or tokens would be held to whichever issuer the discovery document names.
            "openid_configuration_overrides": {"issuer": provider.issuer},
            "oauth_pkce_enabled": True,
            "scope": ["openid", *provider.scopes.split()],
        },
    )


def _claims(provider: Provider, answers: dict[str, Any]) -> identities.Claims:
    token, userinfo = answers.get("id_token", {}), answers.get("userinfo", {})
    subject = token.get("sub")
    is_usable = isinstance(subject, str) and 0 < len(subject) <= SUBJECT_CHARS and subject.isprintable()
    if not is_usable or userinfo.get("sub") != subject:
        raise Forbidden(f"{provider} sent no ID token that says who you are. A server admin can help.")
    claims = userinfo | token
    # An address and the word that it is verified must come from the same answer.
    verified = [each.get("email") for each in (token, userinfo) if each.get("email_verified") is True]
    groups = claims.get(provider.groups_claim)
    names = (claims.get(name) for name in ("email", "name", "preferred_username"))
    label = next((name for name in names if name and isinstance(name, str) and name.isprintable()), subject)
    return identities.Claims(
        label=label[:LABEL_CHARS],
        subject=subject,
        email=next((email for email in verified if isinstance(email, str)), ""),
        groups=[group for group in (groups if isinstance(groups, list) else [groups]) if isinstance(group, str)],
        username=str(claims.get("preferred_username") or claims.get("email") or ""),
    )


def _enter(request: HttpRequest, provider: Provider, claims: identities.Claims, state: dict[str, Any]) -> HttpResponse:
    if state["data"]["user"] != request.user.pk:
        raise Forbidden(START_AGAIN)
    signed_in = request.user if isinstance(request.user, User) else None
    arrival = identities.arrive(provider, claims, signed_in)
    user, proofs = arrival.identity.user, requirements.proof_of_identity(arrival.identity)
    if arrival.lost_password:
        told = "You joined another team. Your password is removed, since an admin once held a link to your account."
        messages.warning(request, told)
    if not signed_in:
        return login.begin(request, user, state["next"], proofs)
    update_session_auth_hash(request, user)
    request.session.update(proofs)
    messages.success(request, f"You are signed in with {provider}.")
    return HttpResponseRedirect(state["next"])
