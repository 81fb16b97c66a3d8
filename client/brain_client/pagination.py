"""Pagination: iterators over a list route, which fetch a page at a time."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from brain_client.plans import Plan

Item = TypeVar("Item")


@dataclass(frozen=True)
class Page:
    """`following` fetches the next page, if there is one."""

    answer: dict[str, Any]
    following: "Plan[Page] | None"


@dataclass(frozen=True)
class Listing(Generic[Item]):
    """`read` makes an item of each result of each page."""

    first: Callable[[], Plan[Page]]
    read: Callable[[Any], Item]

    def joined(self) -> Plan[dict[str, Any]]:
        page = yield from self.first()
        answer = page.answer
        while page.following:
            page = yield from page.following
            answer["results"] += page.answer["results"]
        return answer | {"next": page.answer.get("next")}


class Paginator(Iterator[Item]):
    def __init__(self, listing: Listing[Item], run: Callable[[Plan[Any]], Any]) -> None:
        self._listing, self._run, self._items = listing, run, self._fetch()

    def __next__(self) -> Item:
        return next(self._items)

    def as_json(self) -> dict[str, Any]:
        """The whole list as one page of JSON, with the fields beside `results`. `next` is set if `limit` cut it."""
        return dict(self._run(self._listing.joined()))

    def _fetch(self) -> Iterator[Item]:
        following: Plan[Page] | None = self._listing.first()
        while following:
            page = self._run(following)
            yield from map(self._listing.read, page.answer["results"])
            following = page.following


class AsyncPaginator(AsyncIterator[Item]):
    def __init__(self, listing: Listing[Item], run: Callable[[Plan[Any]], Awaitable[Any]]) -> None:
        self._listing, self._run, self._items = listing, run, self._fetch()

    async def __anext__(self) -> Item:
        return await anext(self._items)

    async def as_json(self) -> dict[str, Any]:
        """As `Paginator.as_json`."""
        return dict(await self._run(self._listing.joined()))

    async def _fetch(self) -> AsyncIterator[Item]:
        following: Plan[Page] | None = self._listing.first()
        while following:
            page = await self._run(following)
            for result in page.answer["results"]:
                yield self._listing.read(result)
            following = page.following
