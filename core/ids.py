"""Lookup by id. Text that is no id gets the same answer as an id that nothing has."""

from typing import TypeVar
from uuid import UUID

from django.db.models import Model, QuerySet

from core.errors import NotFound
from core.text import clean, shorten

Row = TypeVar("Row", bound=Model)


def parse_id(id: str | UUID) -> UUID | None:
    try:
        return UUID(str(id).strip())
    except ValueError:
        return None


def find_by_id(rows: QuerySet[Row], id: str | UUID, otherwise: NotFound, *, column: str = "uid") -> Row:
    if (uid := parse_id(id)) and (row := rows.filter(**{column: uid}).first()):
        return row
    raise otherwise


def missing(id: str, noun: str) -> NotFound:
    return NotFound(f"There is no {noun} '{shorten(clean(id), 40)}' that you may see.")
