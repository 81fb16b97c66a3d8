"""What every REST route shares: the key, checked input, paging, idempotency and its entry in the schema."""

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.authentication import BaseAuthentication
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from accounts import acting, idempotency, keys, rest_schema
from accounts.access import Actor
from core import limits
from core.api.fields import Input, Items, Text
from core.api.paging import paginate
from core.api.validation import validate, validate_query
from core.errors import Unauthenticated
from core.masking import masking

Outcome = TypeVar("Outcome")
Plan = TypeVar("Plan")
Handler = Callable[..., Response]


class BearerKey(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[None, Actor]:
        actor = keys.admit(bearer_secret(request.headers.get("Authorization", "")))
        return None, acting.act_as(actor, request.headers.get(acting.HEADER))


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
    ambiguous: bool = False,  # A name in its query string may stand for several records.
) -> Callable[[Handler], Handler]:
    """Declare a view's method once, for validation and the schema alike. The method receives a Call."""

    def decorate(method: Handler) -> Handler:
        is_get = method.__name__ == "get"
        has_path_parameter = len(inspect.signature(method).parameters) > 2
        errors = rest_schema.errors(has_body=not is_get, may_conflict=not is_get or has_path_parameter or ambiguous)
        headers = rest_schema.headers(writes=writes, starts_job=202 in answers)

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
            with masking(not (writes or as_stored or reveal)):
                return acting.as_existing(
                    actor,
                    lambda existing: method(view, Call(request, existing, checked_body, checked_query), **path),
                    writes=writes and not checked_body.get("dry_run"),
                )

        return handle

    return decorate
