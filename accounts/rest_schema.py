"""What the OpenAPI schema says of every route: the headers that it takes, and the errors that it may answer."""

from typing import Any

from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import OpenApiParameter, OpenApiResponse

from accounts import acting, idempotency
from core.api.responses import Error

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
    acting.HEADER,
    location=OpenApiParameter.HEADER,
    description="An agent's name, percent-encoded. An admin's key then acts as that agent, made by its first write.",
)
_IDEMPOTENCY_KEY = OpenApiParameter(
    "Idempotency-Key",
    location=OpenApiParameter.HEADER,
    description=f"For {idempotency.RECEIPT_LIFETIME.days} days, a repeat with the same key does nothing twice, and "
    "gets the same records back. Another request with that key is a 409.",
)


class BearerKeyScheme(OpenApiAuthenticationExtension):
    target_class = "accounts.rest.BearerKey"
    name = "key"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


def headers(*, writes: bool, starts_job: bool) -> list[OpenApiParameter]:
    return [
        _AGENT,
        *([_IDEMPOTENCY_KEY] if writes else []),
        *([_answered("Location", str, [202], "Where to ask after the job.")] if starts_job else []),
        _answered("WWW-Authenticate", str, [401], "Always `Bearer`."),
        _answered("Retry-After", int, [429, 503], "Seconds to wait before trying again."),
    ]


def errors(*, has_body: bool, may_conflict: bool) -> dict[int, OpenApiResponse]:
    applies = {409: may_conflict, 413: has_body}
    return {status: OpenApiResponse(Error, why) for status, why in _ERRORS.items() if applies.get(status, True)}


def _answered(name: str, kind: type, statuses: list[int | str], about: str) -> OpenApiParameter:
    return OpenApiParameter(name, kind, OpenApiParameter.HEADER, required=True, description=about, response=statuses)
