from enum import StrEnum


class Reason(StrEnum):
    NOT_CONFIGURED = "not_configured"
    PAUSED = "paused"
    OVER_BUDGET = "over_budget"
    UNREACHABLE = "unreachable"
    TIMED_OUT = "timed_out"
    RATE_LIMITED = "rate_limited"
    SERVER_ERROR = "server_error"
    REFUSED = "refused"
    # The prompt does not fit the server's context, or the answer was cut off. A shorter question may do.
    TOO_LONG = "too_long"
    BAD_ANSWER = "bad_answer"


class LlmFailure(Exception):
    """No usable answer. The message is safe to show: it never quotes the URL, the key, the prompt or the reply."""

    def __init__(self, reason: Reason, message: str, *, retry_after_seconds: float = 0) -> None:
        super().__init__(message)
        self.reason = reason
        self.message = message
        self.retry_after_seconds = retry_after_seconds
        # Spent on all the tries together.
        self.tokens = 0
