"""The LLM client: asking a chat-completions endpoint for JSON, bounded in tries, time and size."""

import asyncio
import json
import math
import re
import ssl
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from email.utils import parsedate_to_datetime
from functools import cache
from time import monotonic, sleep
from typing import Any, Generic, Protocol, TypeVar

import httpx

from inference.llm.endpoint import Endpoint
from inference.llm.errors import LlmFailure, Reason
from language.secrets import mask_json

CONNECT_SECONDS = 10
REPLY_BYTES = 2 * 1024 * 1024

# More than any model's context: such a count is not believed.
MOST_TOKENS = 10_000_000

T = TypeVar("T")

TRIES = 3
TRY_SECONDS = 60.0
FIRST_WAIT_SECONDS = 0.5
# Room for a reasoning model, whose thinking counts as part of its answer.
ANSWER_TOKENS = 8_192
# English has about four. Erring low makes the estimate err high.
BYTES_PER_TOKEN = 3
_REMINDER = "\n\nYour last answer could not be used. Answer briefly, with only the JSON described above."


@dataclass(frozen=True)
class Reply:
    status: int
    body: bytes
    retry_after_seconds: float


def post(endpoint: Endpoint, payload: dict[str, Any], seconds: float) -> Reply:
    # httpx times each read alone, so a reply that trickles would never time out. A coroutine can be cancelled.
    try:
        return asyncio.run(asyncio.wait_for(_exchange(endpoint, payload), seconds))
    except TimeoutError:
        raise LlmFailure(Reason.TIMED_OUT, "The LLM did not answer in time.") from None
    except (httpx.HTTPError, httpx.InvalidURL, OSError, UnicodeError) as error:
        # The error's own text may quote the URL or a header.
        raise LlmFailure(Reason.UNREACHABLE, f"The LLM could not be reached ({type(error).__name__}).") from None


async def _exchange(endpoint: Endpoint, payload: dict[str, Any]) -> Reply:
    # Uncompressed, so that the size which is counted is the size which is held.
    headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
    if endpoint.key:
        headers["Authorization"] = f"Bearer {endpoint.key}"
    timeout = httpx.Timeout(None, connect=CONNECT_SECONDS)
    async with (
        httpx.AsyncClient(trust_env=False, follow_redirects=False, verify=_tls(), timeout=timeout) as client,
        client.stream("POST", endpoint.url, headers=headers, content=json.dumps(payload)) as response,
    ):
        body = bytearray()
        async for chunk in response.aiter_raw():
            body += chunk
            if len(body) > REPLY_BYTES:
                raise LlmFailure(Reason.BAD_ANSWER, "The LLM's answer was too large.")
        return Reply(response.status_code, bytes(body), retry_after(response.headers.get("Retry-After", "")))


@cache
def _tls() -> ssl.SSLContext:
    """Honours SSL_CERT_FILE, for a company's own certificate authority."""
    return httpx.create_ssl_context()


def retry_after(header: str) -> float:
    """In seconds. The header holds either those or a date."""
    with suppress(ValueError):
        return max(float(header), 0) if math.isfinite(float(header)) else 0
    with suppress(ValueError, OverflowError):
        return max(parsedate_to_datetime(header).timestamp() - time.time(), 0)
    return 0


@dataclass(frozen=True)
class Completion:
    text: str = ""
    cut_off: bool = False
    # As the server reports them, if it does.
    tokens: int | None = None


def _read_completion(body: bytes) -> Completion:
    """One without text where the body is no chat completion."""
    tokens = None
    with suppress(ValueError, RecursionError, LookupError, TypeError, AttributeError):
        whole = json.loads(body)
        tokens = _tokens(whole.get("usage"))
        choice = whole["choices"][0]
        content = choice["message"]["content"] or ""
        if not isinstance(content, str):
            content = "".join(part.get("text", "") for part in content)
        return Completion(content, choice.get("finish_reason") == "length", tokens)
    return Completion(tokens=tokens)


def json_in(completion: Completion) -> Any:
    """The object or list, be it bare, fenced, amid prose or after a model's thinking."""
    if completion.cut_off:
        raise LlmFailure(Reason.BAD_ANSWER, "The LLM's answer was cut off.")
    text = completion.text.strip()
    if not text.startswith(("{", "[")):
        text = text.split("</think>", 1)[-1].strip()
    if not text.startswith(("{", "[")):
        before, _, fenced = text.partition("```")
        text = fenced or before
    # Only from the first bracket: a later one may open a mere part of a broken answer.
    if start := re.search(r"[{\[]", text):
        with suppress(ValueError, RecursionError):
            return json.JSONDecoder(strict=False).raw_decode(text, start.start())[0]
    raise LlmFailure(Reason.BAD_ANSWER, "The LLM's answer was not JSON.")


def _tokens(usage: Any) -> int | None:
    if not isinstance(usage, dict):
        return None
    counts = {name: count for name, count in usage.items() if type(count) is int and 0 < count < MOST_TOKENS}
    return counts.get("total_tokens") or counts.get("prompt_tokens", 0) + counts.get("completion_tokens", 0) or None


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

    def _send(self) -> tuple[Reply, Completion]:
        prompt_tokens = _estimate(self.system + self.user)
        payload = {
            **({"model": self.endpoint.model} if self.endpoint.model else {}),
            "messages": [{"role": "system", "content": self.system}, {"role": "user", "content": self.user}],
            self.limit_name: self.meter.reserve(prompt_tokens, ANSWER_TOKENS),
            **self.options,
        }
        spent, completion = 0, Completion()
        try:
            reply = post(self.endpoint, payload, min(TRY_SECONDS, self.deadline - monotonic()))
            if reply.status == 200:
                completion = _read_completion(reply.body)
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


def _failure(reply: Reply) -> LlmFailure:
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
