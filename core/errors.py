"""The exceptions that callers see. Each entry point presents them in its own way."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

RETRY_AFTER_SECONDS = 5


class Problem(Exception):
    """An error for the caller. `message` is for people; code goes by `code`, `field_codes` and `details`.

    `fields` has the reasons for each bad field, the first of which the message states. Where the message opens with
    that field's name, `place` is the name, so that a form can show its own label instead.
    """

    status = 400
    code = "invalid"

    def __init__(
        self,
        message: str,
        *,
        code: str | None = None,
        fields: dict[str, list[str]] | None = None,
        field_codes: dict[str, list[str]] | None = None,
        place: str = "",
        **details: Any,
    ) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code
        self.fields = fields or {}
        self.field_codes = field_codes or {name: [self.code] * len(whys) for name, whys in self.fields.items()}
        self.place = place
        self.details = details

    def within(self, item: str) -> "Problem":
        """The same problem, said of one item of a list, such as `memories[3]`."""
        if not item:
            return self
        return type(self)(
            f"{item}: {self.message}",
            code=self.code,
            fields={f"{item}.{name}": whys for name, whys in self.fields.items()} or {item: [self.message]},
            field_codes={f"{item}.{name}": codes for name, codes in self.field_codes.items()},
            place=self.place and f"{item}.{self.place}" if self.fields else item,
            **self.details,
        )

    @property
    def headers(self) -> dict[str, str]:
        return {}

    def as_json(self) -> dict[str, Any]:
        codes = {"field_codes": self.field_codes} if self.fields else {}
        return {"error": {"code": self.code, "message": self.message, "fields": self.fields, **codes, **self.details}}


class Invalid(Problem):
    @classmethod
    def field(cls, name: str, why: str, *, code: str | None = None) -> "Invalid":
        return cls(f"{name}: {why}", code=code, fields={name: [why]}, place=name)


class Unauthenticated(Problem):
    status = 401
    code = "unauthenticated"

    @property
    def headers(self) -> dict[str, str]:
        return {"WWW-Authenticate": "Bearer"}


class Forbidden(Problem):
    status = 403
    code = "forbidden"


class NotFound(Problem):
    """Also raised for what exists but the caller may not see, so that the two cannot be told apart."""

    status = 404
    code = "not_found"


class Conflict(Problem):
    status = 409
    code = "conflict"


class TooLarge(Problem):
    status = 413
    code = "too_large"


class Transient(Problem):
    """The same request may well succeed later. Pass `retry_after`, in seconds, where that time is known."""

    @property
    def headers(self) -> dict[str, str]:
        return {"Retry-After": str(self.details.get("retry_after", RETRY_AFTER_SECONDS))}


class RateLimited(Transient):
    status = 429
    code = "rate_limited"


class Unavailable(Transient):
    status = 503
    code = "unavailable"


@contextmanager
def located(place: str) -> Iterator[None]:
    """A problem raised inside is said of this item of a list, such as `memories[3]`."""
    try:
        yield
    except Problem as problem:
        raise problem.within(place) from None
