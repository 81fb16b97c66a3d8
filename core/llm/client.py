"""Asking for JSON, with a bounded number of tries in a bounded time."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from time import monotonic, sleep
from typing import Any, Generic, Protocol, TypeVar

from core.llm import transport
from core.llm.answers import Completion, json_in, read_completion
from core.llm.endpoint import Endpoint
from core.llm.errors import LlmFailure, Reason
from core.secrets import mask_json

T = TypeVar("T")

TRIES = 3
TRY_SECONDS = 60.0
FIRST_WAIT_SECONDS = 0.5
# Room for a reasoning model, whose thinking counts as part of its answer.
ANSWER_TOKENS = 8_192
# English has about four. Erring low makes the estimate err high.
BYTES_PER_TOKEN = 3
_REMINDER = "\n\nYour last answer could not be used. Answer briefly, with only the JSON described above."


class Meter(Protocol):
    def reserve(self, prompt_tokens: int, answer_tokens: int) -> int:
        """Set tokens aside for one request, or raise LlmFailure. Returns how many the answer may have."""

    def settle(self, tokens: int) -> None:
        """Replace the reservation with what was spent."""


@dataclass(frozen=True)
class Answer(Generic[T]):
    value: T
    # Spent on all the tries together.
    tokens: int


def ask_json(
    endpoint: Endpoint, system: str, data: Any, *, validate: Callable[[Any], T], meter: Meter, seconds: float
) -> Answer[T]:
    """`data` is sent as JSON, with its secrets masked: nothing reaches an LLM any other way.

    `validate` turns the answer into the value, or raises ValueError for another try.
    """
    question = _Question(
        endpoint, system, json.dumps(mask_json(data), ensure_ascii=False), meter, monotonic() + seconds
    )
    tries = 0
    while True:
        tries += 1
        try:
            return Answer(_validated(question.ask(), validate), question.tokens)
        except LlmFailure as failure:
            failure.tokens = question.tokens
            wait_seconds = max(failure.retry_after_seconds, FIRST_WAIT_SECONDS * 2 ** (tries - 1))
            is_final = failure.reason in (Reason.REFUSED, Reason.OVER_BUDGET)
            if is_final or tries == TRIES or monotonic() + wait_seconds >= question.deadline:
                raise
            if failure.reason == Reason.BAD_ANSWER:
                question.system = system + _REMINDER
            sleep(wait_seconds)


def _validated(completion: Completion, validate: Callable[[Any], T]) -> T:
    try:
        return validate(json_in(completion))
    except ValueError:
        raise LlmFailure(Reason.BAD_ANSWER, "The LLM's answer was JSON of the wrong shape.") from None


class _Question:
    def __init__(self, endpoint: Endpoint, system: str, user: str, meter: Meter, deadline: float) -> None:
        self.endpoint, self.system, self.user, self.meter, self.deadline = endpoint, system, user, meter, deadline
        self.options: dict[str, Any] = {"response_format": {"type": "json_object"}, "temperature": 0}
        self.limit_name = "max_tokens"
        self.tokens = 0

    def ask(self) -> Completion:
        while True:
            reply, completion = self._send()
            if reply.status == 200:
                return completion
            if reply.status not in (400, 422, 501) or not self._give_way(reply.body):
                raise _failure(reply)

    def _give_way(self, complaint: bytes) -> bool:
        """Leave out an option that this server may not know. False when none is left to blame."""
        if b"max_completion_tokens" in complaint and self.limit_name == "max_tokens":
            self.limit_name = "max_completion_tokens"
            return True
        blamed = "temperature" if b"temperature" in complaint and "temperature" in self.options else "response_format"
        return self.options.pop(blamed, None) is not None

    def _send(self) -> tuple[transport.Reply, Completion]:
        prompt_tokens = _estimate(self.system + self.user)
        payload = {
            **({"model": self.endpoint.model} if self.endpoint.model else {}),
            "messages": [{"role": "system", "content": self.system}, {"role": "user", "content": self.user}],
            self.limit_name: self.meter.reserve(prompt_tokens, ANSWER_TOKENS),
            **self.options,
        }
        spent, completion = 0, Completion()
        try:
            reply = transport.post(self.endpoint, payload, min(TRY_SECONDS, self.deadline - monotonic()))
            if reply.status == 200:
                completion = read_completion(reply.body)
                spent = completion.tokens or prompt_tokens + _estimate(completion.text)
            return reply, completion
        except LlmFailure as failure:
            # A request that was given up on has been read, and is billed.
            spent = 0 if failure.reason == Reason.UNREACHABLE else prompt_tokens
            raise
        finally:
            self.tokens += spent
            self.meter.settle(spent)


def _estimate(text: str) -> int:
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN


def _failure(reply: transport.Reply) -> LlmFailure:
    status = reply.status
    if status == 429:
        reason, why = Reason.RATE_LIMITED, "is limiting requests"
    elif status >= 500 or status == 408:
        reason, why = Reason.SERVER_ERROR, "failed"
    elif status in (401, 403):
        reason, why = Reason.REFUSED, "refused the key"
    elif 300 <= status < 400:
        reason, why = Reason.REFUSED, "answered with a redirect, which is never followed"
    else:
        reason, why = Reason.REFUSED, "refused the request: check its URL, key and model"
    return LlmFailure(reason, f"The LLM {why} (HTTP {status}).", retry_after_seconds=reply.retry_after_seconds)
