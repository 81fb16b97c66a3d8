"""The `@endpoint` decorator of every REST route: the key, checked input, paging, idempotency and its OpenAPI
entry.
"""

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial, wraps
from typing import Any, TypeVar

from django.db.models import QuerySet
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse, extend_schema
from rest_framework import serializers
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from accounts import impersonation, keys
from accounts.access import Actor
from accounts.cleanup import RECEIPT_LIFETIME
from core import limits
from core.errors import Unauthenticated
from core.postgres import replicas
from language.masking import masking
from web import idempotency
from web.errors import Error
from web.fields import Input, Items, Text
from web.pagination import paginate
from web.validation import validate, validate_query

_ERRORS = {
    400: "Bad input. `fields` names each place.",
    401: "The key is missing, unknown, revoked or expired, or its owner is switched off.",
    403: "The caller may not do this, or may not act as that agent.",
    404: "A record, scope or agent does not exist, or the caller may not see it.",
    409: "The request is ambiguous, or at odds with what is stored. `code` says how.",
    413: "The body is over the limit.",
    429: "This key has made too many requests.",
    503: "The server cannot do this just now.",
}

_AGENT = OpenApiParameter(
    impersonation.HEADER,
    location=OpenApiParameter.HEADER,
    description="An agent's name, percent-encoded. An admin's key then acts as that agent, made by its first write.",
)
_IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    location=OpenApiParameter.HEADER,
    description=f"For {RECEIPT_LIFETIME.days} days, a repeat with the same key does nothing twice, and "
    "gets the same records back. Another request with that key is a 409.",
)


class BearerKeyScheme(OpenApiAuthenticationExtension):
    target_class = "web.endpoint.BearerKey"
    name = "key"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


def _header_parameters(*, writes: bool, starts_job: bool) -> list[OpenApiParameter]:
    return [
        _AGENT,
        *([_IDEMPOTENCY_KEY] if writes else []),
        *([_answered("Location", str, [202], "Where to ask after the job.")] if starts_job else []),
        _answered("WWW-Authenticate", str, [401], "Always `Bearer`."),
        _answered("Retry-After", int, [429, 503], "Seconds to wait before trying again."),
    ]


def _error_answers(*, has_body: bool, may_conflict: bool) -> dict[int, OpenApiResponse]:
    applies = {409: may_conflict, 413: has_body}
    return {status: OpenApiResponse(Error, why) for status, why in _ERRORS.items() if applies.get(status, True)}


def _answered(name: str, kind: type, statuses: list[int | str], about: str) -> OpenApiParameter:
    return OpenApiParameter(name, kind, OpenApiParameter.HEADER, required=True, description=about, response=statuses)


Outcome = TypeVar("Outcome")
Plan = TypeVar("Plan")
Handler = Callable[..., Response]


class BearerKey(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Actor]:
        actor = keys.admit(bearer_secret(request.headers.get("Authorization", "")))
        return None, impersonation.act_as(actor, request.headers.get(impersonation.HEADER))


def bearer_secret(authorization: str) -> str:
    scheme, _, secret = authorization.strip().partition(" ")
    if scheme.lower() != "bearer" or not secret:
        raise Unauthenticated("Send your key in the header 'Authorization: Bearer KEY'.")
    return secret.strip()


def scope_field() -> Text:
    return Text(limits.NAME_CHARS, required=False, help_text="One scope. By default the caller's own.")


def scopes_field() -> Items:
    about = "The scopes to read, or `*` for all. By default all that the caller holds, except sub-scopes."
    return Items(Text(limits.NAME_CHARS), limits.NAMED_SCOPES, required=False, help_text=about)


def reveal_field() -> serializers.BooleanField:
    """`endpoint` acts on it, so the view never sees it."""
    return serializers.BooleanField(default=False, help_text="Give secrets as they are stored, not masked.")


@dataclass(frozen=True)
class Call:
    """One authenticated request, with its body and query string checked."""

    request: Request
    actor: Actor
    body: dict[str, Any]
    query: dict[str, Any]

    def once(self, write: Callable[[], Outcome]) -> Outcome:
        """Run a write under the request's Idempotency-Key, if any. It must return plain JSON: ids and counts."""
        key = self.request.headers.get("Idempotency-Key")
        return idempotency.once(self.actor, key, self._asked(), write) if key else write()

    def once_prepared(self, prepare: Callable[[], Plan], write: Callable[[Plan], Outcome]) -> Outcome:
        """As `once`, for a write whose checks and model calls come first, outside the transaction."""
        key = self.request.headers.get("Idempotency-Key")
        return idempotency.once_prepared(self.actor, key, self._asked(), prepare, write) if key else write(prepare())

    def page(self, rows: QuerySet[Any], order: Sequence[str], show: Callable[[list[Any]], Any]) -> Response:
        """`show` turns a page's rows into JSON. `each(SomeSerializer)` makes the usual one."""
        page = paginate(rows, order, self.query["limit"], self.query.get("cursor"))
        here = self.request.build_absolute_uri()
        following = replace_query_param(here, "cursor", page.next_cursor) if page.next_cursor else None
        return Response({"results": show(page.rows), "next": following})

    def _asked(self) -> str:
        request = self.request
        return json.dumps([request.method, request.path_info, request.GET.urlencode(), request.data], sort_keys=True)


def each(shape: type[serializers.Serializer]) -> Callable[[list[Any]], Any]:
    return lambda rows: shape(rows, many=True).data


def endpoint(
    name: str,
    answers: Mapping[Any, Any],  # By status, or by status and media type.
    *,
    body: type[Input] | None = None,
    query: type[Input] = Input,
    writes: bool = False,
    previews: bool = False,  # It has a dry run that a reader may ask for, so it checks for a writer itself.
    as_stored: bool = False,  # It reads with secrets unmasked, as a write or a request with `reveal` does.
    searches: bool = False,  # It is a read that takes long enough to be worth sending to a replica.
    ambiguous: bool = False,  # A name in its query string may stand for several records.
) -> Callable[[Handler], Handler]:
    """Declare a view's method once, for validation and the schema alike. The method receives a Call."""

    def decorate(method: Handler) -> Handler:
        is_get = method.__name__ == "get"
        has_path_parameter = len(inspect.signature(method).parameters) > 2
        errors = _error_answers(has_body=not is_get, may_conflict=not is_get or has_path_parameter or ambiguous)
        headers = _header_parameters(writes=writes, starts_job=202 in answers)

        @extend_schema(
            operation_id=name,
            summary=name.replace("_", " ").capitalize(),
            request=body,
            parameters=[*([query] if query is not Input else []), *headers],
            responses={**answers, **errors},
        )
        @wraps(method)
        def handle(view: object, request: Request, **path: str) -> Response:
            actor = request.auth
            assert isinstance(actor, Actor)
            if writes and not previews:
                actor.require_writer()
            zone = actor.team.zone
            checked_query = validate_query(query, request.query_params, zone)
            checked_body = {} if request.method == "GET" else validate(body or Input, request.data, zone)
            reveal = checked_query.pop("reveal", False) or checked_body.pop("reveal", False)
            answer = partial(
                impersonation.as_existing,
                actor,
                lambda existing: method(view, Call(request, existing, checked_body, checked_query), **path),
                writes=writes and not checked_body.get("dry_run"),
            )
            with masking(not (writes or as_stored or reveal)):
                return replicas.read(answer) if searches else answer()

        return handle

    return decorate
