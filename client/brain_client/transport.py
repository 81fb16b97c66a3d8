"""The HTTP transport: encodes requests, and decodes responses into results or typed errors."""

import ipaddress
import json
import os
import string
import time
from collections.abc import Callable, Mapping
from datetime import date
from email.utils import parsedate_to_datetime
from typing import Any, TypeVar
from urllib.parse import quote, urlsplit
from uuid import UUID

import httpx

from brain_client import errors
from brain_client.plans import Request, Result
from brain_client.profiles import Profile
from brain_client.results import Record

# A server that is up accepts a connection at once; only its answer may take long.
CONNECT_SECONDS = 5.0

_ERRORS: dict[int, type[errors.APIError]] = {
    400: errors.InvalidRequestError,
    401: errors.AuthenticationError,
    403: errors.PermissionDeniedError,
    404: errors.NotFoundError,
    409: errors.ConflictError,
    413: errors.InvalidRequestError,
    422: errors.InvalidRequestError,
    429: errors.RateLimitError,
}


Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)


def connect(client: type[Http], transport: Callable[[], Any], profile: Profile, timeout_seconds: float) -> Http:
    headers = {"Authorization": f"Bearer {profile.key}", "Accept": "application/json"}
    if profile.acts_as:
        headers["Brainkeep-Agent"] = quote(profile.acts_as, safe="", errors="replace")
    try:
        return client(
            base_url=f"{profile.url}/api/v1",
            headers=headers,
            # Calls beyond the pool's size wait for their turn, however long the queue is.
            timeout=httpx.Timeout(timeout_seconds, connect=min(timeout_seconds, CONNECT_SECONDS), pool=None),
            # Given a transport, httpx ignores the environment's proxies, which must not see a local server's key.
            transport=transport() if _is_local(profile.url) else None,
        )
    except (httpx.InvalidURL, ValueError, ImportError, OSError) as error:
        raise errors.ConfigError(f"Check the URL {profile.url} and the proxy and TLS settings: {error}") from error


def request_options(request: Request, http: httpx.Client | httpx.AsyncClient) -> dict[str, Any]:
    if http.is_closed:
        raise errors.ConfigError("This client is closed. Make a new one.")
    # The slash keeps a full URL from being taken for one: the key goes to this server alone.
    url = "/" + request.path.lstrip("/")
    headers: dict[str, str] = {}
    options = {"method": request.method, "url": url, "headers": headers, "params": _as_form(request.params) or None}
    if request.idempotency_key:
        headers["Idempotency-Key"] = quote(str(request.idempotency_key), safe=string.punctuation, errors="replace")
    if request.download:
        headers["Accept"] = "*/*"
    if request.upload:
        return options | {"data": _as_form(request.body), "files": {"file": request.upload}}
    if request.body is None:
        return options
    headers["Content-Type"] = "application/json"
    return options | {"content": encode(request.body)}


def encode(body: Any) -> bytes:
    try:
        text = json.dumps(body, default=_as_json, ensure_ascii=False, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise errors.InvalidRequestError(f"The request cannot be written as JSON: {error}.") from error
    # A lone surrogate becomes a JSON escape, for the server to judge.
    return text.encode(errors="backslashreplace")


def unreachable(cause: httpx.RequestError, url: str) -> errors.UnreachableError:
    reason = str(cause) or type(cause).__name__
    if isinstance(cause, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
        advice = "Start it with `brainkeep serve`, or set BRAIN_URL."
        if "CERTIFICATE_VERIFY_FAILED" in reason:
            advice = "Check the name in BRAIN_URL. If the certificate is your own, name its authority in SSL_CERT_FILE."
        error = errors.UnreachableError(f"Cannot reach Brainkeep at {url} ({reason}). {advice}")
    else:
        advice = "The request may still have been carried out."
        error = errors.UnreachableError(f"No full answer from Brainkeep at {url} ({reason}). {advice}")
        error.connected, error.timed_out = True, isinstance(cause, httpx.TimeoutException)
    error.__cause__ = cause
    return error


def is_download(response: httpx.Response) -> bool:
    """A proxy's sign-in page must not be saved as if it were an export."""
    return response.is_success and not response.headers.get("Content-Type", "").startswith("text/html")


def read_response(request: Request, response: httpx.Response, read: Callable[[Any], Result], url: str) -> Result:
    status = response.status_code
    try:
        if status == httpx.codes.NO_CONTENT or (request.download and is_download(response)):
            return read(None)
        answer = response.json()
        if response.is_success:
            return read(answer)
        details = answer["error"]
        kind = _ERRORS.get(status, errors.ServerError if response.is_server_error else errors.APIError)
        message = details["message"]
        if kind is errors.AuthenticationError:
            message = f"{url} refused the key: {message}"
            if os.environ.get("BRAIN_KEY"):
                message += " Check BRAIN_KEY."
        error = kind(message, status, details["code"], details.get("fields"))
        error.details = details
    except (ValueError, KeyError, TypeError, AttributeError):
        error = _foreign_answer(response, url)
    error.retry_after = _retry_after(response.headers.get("Retry-After", ""))
    raise error


def _retry_after(header: str) -> float | None:
    """The header holds seconds or a date."""
    if header.isdecimal():
        return float(header)
    try:
        return max(0.0, parsedate_to_datetime(header).timestamp() - time.time())
    except ValueError:
        return None


def _as_form(fields: Mapping[str, Any]) -> dict[str, list[str]]:
    return {
        name: [_as_text(one) for one in (value if isinstance(value, list | tuple | set) else [value])]
        for name, value in fields.items()
    }


def _as_text(value: object) -> str:
    if isinstance(value, bool | dict):
        return encode(value).decode()
    return value.isoformat() if isinstance(value, date) else str(value).encode(errors="replace").decode()


def _foreign_answer(response: httpx.Response, url: str) -> errors.APIError:
    """A proxy's error page, or some other program on that port."""
    status = response.status_code
    if response.has_redirect_location:
        advice = f"It redirects to {response.headers['Location']}, where the key is not sent. Check BRAIN_URL."
    elif response.is_server_error:
        advice = "See the server's log."
    else:
        advice = "That is not an answer of Brainkeep's API. Check BRAIN_URL."
    # Such a 404 must not pass for "no such memory".
    kind = errors.ServerError if status == httpx.codes.NOT_FOUND else _ERRORS.get(status, errors.ServerError)
    return kind(f"{url} answered {status} {response.reason_phrase}. {advice}", status, "unexpected_answer")


def _as_json(value: object) -> object:
    if isinstance(value, date):
        return value.isoformat()
    if isinstance(value, UUID):
        return str(value)
    if isinstance(value, set | frozenset):
        return sorted(value)
    if isinstance(value, Record):
        return value.raw
    raise TypeError(f"a {type(value).__name__} has no JSON form")


def _is_local(url: str) -> bool:
    host = (urlsplit(url).hostname or "").rstrip(".")
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified
