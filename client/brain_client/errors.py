"""The client's exceptions. Each reads as one line: what is wrong, and what to do."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple


class BrainError(Exception):
    """The base of all the client's errors. `idempotency_key` is the one that the failed request carried, if any."""

    idempotency_key: str | None = None


class ConfigError(BrainError):
    """A setting or the file of saved keys cannot be used."""


class UnreachableError(BrainError):
    """No answer came. A write may have happened all the same: repeat it with the same `idempotency_key`."""

    connected = False
    timed_out = False


class APIError(BrainError):
    """The server refused or failed. `fields` maps the name of each bad field to the reasons."""

    retry_after: float | None = None  # In seconds, where the server said.

    def __init__(
        self, message: str, status: int = 0, code: str = "", fields: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        super().__init__(message)
        self.message = message
        self.status = status
        self.code = code
        self.fields = dict(fields or {})
        self.details: dict[str, Any] = {}  # The whole of the answer's `error`, such as an ambiguous id's `matches`.

    def __str__(self) -> str:
        # The message states the first fault.
        faults = [f"{name}: {reason}" for name, reasons in self.fields.items() for reason in reasons]
        return " ".join([self.message, *faults[1:]])

    @property
    def field_codes(self) -> dict[str, list[str]]:
        """A code for each reason in `fields`, such as `required` or `max_length`."""
        return dict(self.details.get("field_codes", {}))


class InvalidRequestError(APIError):
    """400, 413 or 422."""


class AuthenticationError(APIError):
    """401, or no key to send."""


class PermissionDeniedError(APIError):
    """403."""


class NotFoundError(APIError):
    """404: it does not exist, or this key may not see it."""


class ConflictError(APIError):
    """409."""


class RateLimitError(APIError):
    """429."""


class ServerError(APIError):
    """5xx, or an answer that is not Brainkeep's."""


class JobFailedError(ServerError):
    """Long work ended in failure. `details` is the job."""


class FailedWrite(NamedTuple):
    """`memory` holds the fields as they were sent, ready for `remember_batch`."""

    memory: dict[str, Any]
    error: BrainError


class FlushError(BrainError):
    """Background writes failed. `failures` has each of them in order, and `stored` counts the others."""

    def __init__(self, failures: list[FailedWrite], stored: int) -> None:
        super().__init__(failures, stored)
        self.failures = failures
        self.stored = stored

    def __str__(self) -> str:
        count = len(self.failures)
        return f"{count} of {count + self.stored} background writes failed. The first: {self.failures[0].error}"
