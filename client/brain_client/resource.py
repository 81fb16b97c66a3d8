"""The base class of the API resources: it builds requests, and applies the default scope."""

from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any, Generic, TypeVar
from urllib.parse import parse_qs, quote, urlsplit
from uuid import uuid4

from brain_client.errors import InvalidRequestError
from brain_client.pagination import Item, Listing, Page
from brain_client.plans import Plan, Request, Result
from brain_client.profiles import Profile

if TYPE_CHECKING:
    from brain_client.runners import AsyncRunner, SyncRunner

Runner = TypeVar("Runner", bound="SyncRunner | AsyncRunner")
PAGE_ROWS = 500  # The most that the server gives at once.


class Resource(Generic[Runner]):
    def __init__(self, profile: Profile, runner: Runner, retries: int) -> None:
        self.profile = profile
        self._runner: Runner = runner
        self._retries = retries

    def _exchange(self, request: Request, read: Callable[[Any], Result]) -> Plan[Result]:
        from brain_client.retries import exchange

        return exchange(request, read, self.profile.url, self._retries)

    def _get(self, path: str, read: Callable[[Any], Result], params: Mapping[str, Any] | None = None) -> Plan[Result]:
        return self._exchange(Request("GET", path, params=given(params)), read)

    def _post(
        self,
        path: str,
        read: Callable[[Any], Result],
        body: Mapping[str, Any] | None = None,
        params: Mapping[str, Any] | None = None,
        method: str = "POST",
        *,
        keep_none: bool = False,
    ) -> Plan[Result]:
        """None is sent where it clears a field: in an edit, and with `keep_none`."""
        fields = dict(body or {}) if keep_none or method == "PATCH" else given(body)
        key = fields.pop("idempotency_key", None) or str(uuid4())
        return self._exchange(Request(method, path, fields, given(params), key), read)

    def _delete(self, path: str, body: Mapping[str, Any], params: Mapping[str, Any] | None = None) -> Plan[None]:
        return self._post(path, nothing, body, params, "DELETE")

    def _list(self, path: str, read: Callable[[Any], Item], params: Mapping[str, Any]) -> Listing[Item]:
        """`limit` caps the whole listing, not a page of it."""
        return Listing(lambda: self._page(path, params, params.get("limit")), read)

    def _page(self, path: str, params: Mapping[str, Any], wanted: int | None = None) -> Plan[Page]:
        def read(answer: dict[str, Any]) -> Page:
            answer["results"] = answer["results"][:wanted]
            left = None if wanted is None else wanted - len(answer["results"])
            if left == 0 or not answer.get("next"):
                return Page(answer, None)
            # Only the query of `next` is used: behind a proxy its host may be one that must not get the key.
            query = parse_qs(urlsplit(answer["next"]).query, keep_blank_values=True)
            return Page(answer, self._page(path, query, left))

        return self._get(path, read, {**params, "limit": min(wanted, PAGE_ROWS)} if wanted else params)

    def _scoped(self, fields: Mapping[str, Any]) -> dict[str, Any]:
        """For a call on one `scope`."""
        return given({"scope": self.profile.scope}) | given(fields)

    def _read_scoped(self, options: Mapping[str, Any], name: str = "scope") -> dict[str, Any]:
        """For a read of some scopes."""
        return ({name: [self.profile.scope]} if self.profile.scope else {}) | with_scopes(options, name)


def with_scopes(options: Mapping[str, Any], name: str = "scope") -> dict[str, Any]:
    """A read takes `scope` or `scopes`, which the API calls `scope` in a query string and `scopes` in a body."""
    fields = given(options)
    named = [fields.pop(spelling) for spelling in ("scope", "scopes") if spelling in fields]
    scopes = [scope for some in named for scope in ([some] if isinstance(some, str) else some)]
    if named and not (scopes and all(scopes)):
        # Falling back to the default would read scopes that the caller did not mean.
        raise InvalidRequestError("The scope is empty. Name one, or leave it out.", code="invalid")
    return fields | ({name: scopes} if scopes else {})


def as_bodies(items: Iterable[str | Mapping[str, Any]], name: str) -> list[dict[str, Any]]:
    """A text alone stands for the field `name`."""
    if isinstance(items, str | Mapping):
        raise InvalidRequestError(f"Give a list, not a single {name}.", code="invalid")
    return [given(one) if isinstance(one, Mapping) else {name: one} for one in items]


def given(fields: Mapping[str, Any] | None) -> dict[str, Any]:
    """None means "not given", which leaves the default to the server."""
    return {name: value for name, value in (fields or {}).items() if value is not None}


def segment(name: object) -> str:
    """An id or slug, or a result that has an `id`, as one part of a path. It can never lead to another route."""
    text = str(getattr(name, "id", name))
    if not text.strip(".") or "/" in text:
        raise InvalidRequestError(f"{text!r} is not an id or a slug.", code="invalid")
    return quote(text, safe="", errors="replace")


def each(read: Callable[[Any], Item]) -> Callable[[Any], list[Item]]:
    return lambda answer: [read(result) for result in answer["results"]]


def nothing(answer: Any) -> None:
    """Reads a 204. Any other good answer comes from some other program."""
    if answer is not None:
        raise ValueError("No content was expected.")
