"""Cursor pagination: a page costs the same at any depth, and writes in between neither skip nor repeat a row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Generic, TypeVar

from django.core import signing
from django.db.models import Model, Q, QuerySet
from rest_framework import serializers

from core import limits
from core.errors import Invalid
from web.fields import Input, Text, Whole

Row = TypeVar("Row", bound=Model)

DEFAULT_PAGE_ROWS = 50


class PageQuery(Input):
    limit = Whole(1, limits.PAGE_ROWS, default=DEFAULT_PAGE_ROWS)
    cursor = Text(8_000, required=False, help_text="Taken from `next` of the page before.")


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: list[Row]
    next_cursor: str | None


def paginate(rows: QuerySet[Row], order: Sequence[str], limit: int, cursor: str | None = None) -> Page[Row]:
    """One page in the given order, whose columns together must be unique and never null."""
    if cursor is not None:
        rows = rows.filter(_after(order, _read_cursor(rows, order, cursor)))
    found = list(rows.order_by(*order)[: limit + 1])
    return Page(found[:limit], _cursor_at(rows, order, found[limit - 1]) if len(found) > limit else None)


def paginate_back(rows: QuerySet[Row], order: Sequence[str], limit: int, cursor: str) -> Page[Row]:
    """The page that ends at the cursor, last row first. Its `next_cursor` is the one at which it starts."""
    backwards = [column[1:] if column.startswith("-") else f"-{column}" for column in order]
    earlier = rows.filter(_after(backwards, _read_cursor(rows, order, cursor), inclusive=True))
    found = list(earlier.order_by(*backwards)[: limit + 1])
    return Page(found[:limit], _cursor_at(rows, order, found[limit]) if len(found) > limit else None)


def _signer(rows: QuerySet[Row], order: Sequence[str]) -> signing.Signer:
    return signing.Signer(salt=f"{rows.model._meta.label}:{','.join(order)}")


def _cursor_at(rows: QuerySet[Row], order: Sequence[str], row: Row) -> str:
    return _signer(rows, order).sign_object([str(getattr(row, column.lstrip("-"))) for column in order])


def _read_cursor(rows: QuerySet[Row], order: Sequence[str], cursor: str) -> list[str]:
    try:
        return _signer(rows, order).unsign_object(cursor)
    except signing.BadSignature:
        raise damaged_cursor() from None


def damaged_cursor() -> Invalid:
    return Invalid.field("cursor", "This cursor is damaged or from another list. Start again.")


def _after(order: Sequence[str], last: Sequence[Any], *, inclusive: bool = False) -> Q:
    name, beyond = order[0].lstrip("-"), "lt" if order[0].startswith("-") else "gt"
    past_it, from_it = Q(**{f"{name}__{beyond}": last[0]}), Q(**{f"{name}__{beyond}e": last[0]})
    if len(order) == 1:
        return from_it if inclusive else past_it
    # The inclusive bound stands alone so that an index can start there.
    return from_it & (past_it | _after(order[1:], last[1:], inclusive=inclusive))


@cache
def list_of(item: type[serializers.Serializer], *, paged: bool = True) -> type[serializers.Serializer]:
    """The schema of `{"results": [...]}`, with `next` where it is paged."""
    fields: dict[str, Any] = {"results": item(many=True)}
    if paged:
        fields["next"] = serializers.URLField(allow_null=True)
    name = item.__name__.removesuffix("Serializer") + ("Page" if paged else "List")
    return type(name, (serializers.Serializer,), fields)
