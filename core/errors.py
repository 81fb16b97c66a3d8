"""What can go wrong for a caller. Each entry point shows these in its own way."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

RETRY_AFTER_SECONDS = 5


class Problem(Exception):
    """A refusal whose message says what is wrong and what to do next."""

    status = 400
    code = "invalid"

    def __init__(
        self, message: str, *, code: str | None = None, fields: dict[str, list[str]] | None = None, **details: Any
    ) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code
        self.fields = fields or {}
        self.details = details

    def within(self, place: str) -> "Problem":
        """The same problem, said of one item of a list, such as `memories[3]`."""
        if not place:
            return self
        fields = {f"{place}.{name}": why for name, why in self.fields.items()} or {place: [self.message]}
        return type(self)(f"{place}: {self.message}", code=self.code, fields=fields, **self.details)

    @property
    def headers(self) -> dict[str, str]:
        return {}

    def as_json(self) -> dict[str, Any]:
        return {"error": {"code": self.code, "message": self.message, "fields": self.fields, **self.details}}


class Invalid(Problem):
    @classmethod
    def field(cls, name: str, why: str, *, code: str | None = None) -> "Invalid":
        return cls(f"{name}: {why}", code=code, fields={name: [why]})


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


class Passing(Problem):
    """The same request may well succeed later. Pass `retry_after`, in seconds, where that time is known."""

    @property
    def headers(self) -> dict[str, str]:
        return {"Retry-After": str(self.details.get("retry_after", RETRY_AFTER_SECONDS))}


class RateLimited(Passing):
    status = 429
    code = "rate_limited"


class Unavailable(Passing):
    status = 503
    code = "unavailable"


@contextmanager
def located(place: str) -> Iterator[None]:
    """A problem raised inside is said of this item of a list, such as `memories[3]`."""
    try:
        yield
    except Problem as problem:
        raise problem.within(place) from None
