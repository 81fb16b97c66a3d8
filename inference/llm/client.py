"""The LLM client: asking a chat-completions endpoint for JSON, bounded in tries, time and size."""

import asyncio
import json
import math
import re
import ssl
import string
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
# The limit is halved down to this for a server that counts it against a small context.
SMALLEST_LIMIT_TOKENS = 512
# English has about four. Erring low makes the estimate err high.
BYTES_PER_TOKEN = 3
_REMINDER = "\n\nYour last answer could not be used. Answer briefly, with only the JSON described above."
_FINAL = (Reason.REFUSED, Reason.OVER_BUDGET, Reason.TOO_LONG)
_DOES_NOT_FIT = "The prompt does not fit the LLM's context. Give the model a larger one."
# As OpenAI, vLLM, llama.cpp, LM Studio, Gemini and Anthropic word it.
_OVER_CONTEXT = re.compile(
    rb"context[ _](length|size|window)|maximum model length|maximum number of tokens|prompt is too long"
    rb"|max_(completion_)?tokens\W.{0,30}(too large|less than)",
    re.I,
)
# Not Gemini's "exceeded your current quota", which it also says of a limit for the minute.
_NO_CREDIT = re.compile(rb"insufficient_quota|credit balance is too low")
# A word with the sign before it, or a run of signs. Tokenizers split at least this finely.
_SIGNS = re.escape(string.punctuation)
_PIECE = re.compile(rf"[{_SIGNS}]?[^\s{_SIGNS}]+|[{_SIGNS}]+")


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
    prompt_tokens: int | None = None


def _read_completion(body: bytes) -> Completion:
    """One without text where the body is no chat completion."""
    tokens = None
    with suppress(ValueError, RecursionError, LookupError, TypeError, AttributeError):
        whole = json.loads(body)
        usage = _counts(whole.get("usage"))
        tokens = usage.get("total_tokens") or usage.get("prompt_tokens", 0) + usage.get("completion_tokens", 0) or None
        choice = whole["choices"][0]
        content = choice["message"]["content"] or ""
        if not isinstance(content, str):
            content = "".join(part.get("text", "") for part in content)
        return Completion(content, choice.get("finish_reason") == "length", tokens, usage.get("prompt_tokens"))
    return Completion(tokens=tokens)


def json_in(completion: Completion) -> Any:
    """The object or list, be it bare, fenced, amid prose or after a model's thinking."""
    if completion.cut_off:
        raise LlmFailure(Reason.TOO_LONG, "The LLM's answer was cut off.")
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


def _counts(usage: Any) -> dict[str, int]:
    if not isinstance(usage, dict):
        return {}
    return {name: count for name, count in usage.items() if type(count) is int and 0 < count < MOST_TOKENS}


def was_truncated(prompt: str, tokens_read: int | None) -> bool:
    """Ollama drops what does not fit its context, and only its count of the prompt's tokens tells."""
    # No context is this small: such a count is a placeholder, or leaves out what was cached.
    if tokens_read is None or tokens_read < 500:
        return False
    # A prompt that lost only a little shows by filling a usual size of context to the brim.
    is_brimful = tokens_read >= 2_047 and 1 in (tokens_read.bit_count(), (tokens_read + 1).bit_count())
    return is_brimful or tokens_read < 0.8 * len(_PIECE.findall(prompt))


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
    endpoint: Endpoint,
    system: str,
    data: Any,
    *,
    validate: Callable[[Any], T],
    schema: dict[str, Any] | None = None,
    meter: Meter,
    seconds: float,
) -> Answer[T]:
    """`data` is sent as JSON, with its secrets masked: nothing reaches an LLM any other way.

    `validate` turns the answer into the value, or raises ValueError for another try.
    """
    user = json.dumps(mask_json(data), ensure_ascii=False)
    question = _Question(endpoint, system, user, schema, meter, monotonic() + seconds)
    tries = 0
    while True:
        tries += 1
        try:
            return Answer(_validated(question.ask(), validate), question.tokens)
        except LlmFailure as failure:
            failure.tokens = question.tokens
            wait_seconds = max(failure.retry_after_seconds, FIRST_WAIT_SECONDS * 2 ** (tries - 1))
            if failure.reason in _FINAL or tries == TRIES or monotonic() + wait_seconds >= question.deadline:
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
    def __init__(
        self, endpoint: Endpoint, system: str, user: str, schema: dict[str, Any] | None, meter: Meter, deadline: float
    ) -> None:
        self.endpoint, self.system, self.user, self.meter, self.deadline = endpoint, system, user, meter, deadline
        # The first is asked for.
        self.formats: list[dict[str, Any]] = [{"type": "json_object"}]
        if schema:
            named = {"name": "answer", "schema": schema, "strict": _is_closed(schema)}
            self.formats.insert(0, {"type": "json_schema", "json_schema": named})
        self.options: dict[str, Any] = {"temperature": 0}
        self.limit_name, self.limit = "max_tokens", ANSWER_TOKENS
        self.tokens = 0

    def ask(self) -> Completion:
        while True:
            reply, completion = self._send()
            if reply.status == 200:
                if was_truncated(f"{self.system} {self.user}", completion.prompt_tokens):
                    raise LlmFailure(Reason.TOO_LONG, _DOES_NOT_FIT)
                return completion
            if not self._give_way(reply):
                raise _failure(reply)

    def _give_way(self, reply: Reply) -> bool:
        """Ask for less, or leave out an option that this server may not know. False when nothing is left to blame."""
        if _is_over_context(reply):
            self.limit //= 2
            return self.limit >= SMALLEST_LIMIT_TOKENS
        # Some servers fail outright on a schema that they cannot turn into a grammar.
        if reply.status == 500 and len(self.formats) > 1 and re.search(rb"schema|grammar|format", reply.body, re.I):
            return bool(self.formats.pop(0))
        if reply.status not in (400, 422, 501) or _NO_CREDIT.search(reply.body):
            return False
        if b"max_completion_tokens" in reply.body and self.limit_name == "max_tokens":
            self.limit_name = "max_completion_tokens"
            return True
        if b"temperature" in reply.body and "temperature" in self.options:
            del self.options["temperature"]
            return True
        return bool(self.formats and self.formats.pop(0))

    def _send(self) -> tuple[Reply, Completion]:
        prompt_tokens = _estimate(self.system + self.user)
        payload = {
            **({"model": self.endpoint.model} if self.endpoint.model else {}),
            "messages": [{"role": "system", "content": self.system}, {"role": "user", "content": self.user}],
            self.limit_name: self.meter.reserve(prompt_tokens, self.limit),
            **({"response_format": self.formats[0]} if self.formats else {}),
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


def _is_closed(schema: Any) -> bool:
    """OpenAI enforces a schema only as `strict`, and refuses that unless every object has exactly its fields."""
    if not isinstance(schema, dict):
        return not isinstance(schema, list) or all(map(_is_closed, schema))
    if "properties" in schema and (
        schema.get("additionalProperties") is not False or set(schema.get("required", ())) != set(schema["properties"])
    ):
        return False
    return all(map(_is_closed, schema.values()))


def _estimate(text: str) -> int:
    return len(text.encode(errors="replace")) // BYTES_PER_TOKEN


def _is_over_context(reply: Reply) -> bool:
    return reply.status in (400, 413, 422, 500) and bool(_OVER_CONTEXT.search(reply.body))


def _failure(reply: Reply) -> LlmFailure:
    status = reply.status
    if status == 413 or _is_over_context(reply):
        return LlmFailure(Reason.TOO_LONG, _DOES_NOT_FIT)
    if status == 402 or _NO_CREDIT.search(reply.body):
        reason, why = Reason.REFUSED, "account has no credit left: add some with its provider"
    elif status in (404, 410):
        reason, why = Reason.REFUSED, "has no such model, or the URL is wrong. If the model was retired, set another"
    elif status == 429:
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
