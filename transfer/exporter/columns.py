"""Column types of an export: where each field is read from, and what a file may say in it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from django.db.models import Model
from rest_framework import serializers

from core import limits
from web.fields import Choice, Items, Moment, Number, Text, Whole

# Half of what the columns hold, so that a restored counter can still go up.
LARGEST_COUNT = 2**30
MOST_REFERENCES = 1_000_000


@dataclass(frozen=True)
class Column:
    check: serializers.Field
    # The model's column or an annotation, where its name is not the public one.
    path: str = ""
    # What the table holds where the file says null.
    empty: Any = None
    is_principal: bool = False


@dataclass(frozen=True, eq=False)
class Kind:
    """One kind of line."""

    name: str
    plural: str
    model: type[Model]
    columns: dict[str, Column]
    # Fields that are put together from other tables.
    extras: dict[str, Column] = field(default_factory=dict)


def text(most: int, path: str = "") -> Column:
    return Column(Text(most), path)


def label(most: int = limits.NAME_CHARS, path: str = "") -> Column:
    return Column(Text(most, allow_blank=True, allow_null=True), path, empty="")


def choice(values: Sequence[str], *, optional: bool = False) -> Column:
    check = Choice(values)
    check.allow_null = optional
    return Column(check, empty="")


def whole(least: int = 0, most: int = LARGEST_COUNT, path: str = "", *, optional: bool = False) -> Column:
    return Column(Whole(least, most, allow_null=optional), path)


def number(least: float = 0, most: float = 1, *, optional: bool = False) -> Column:
    return Column(Number(min_value=least, max_value=most, allow_null=optional))


def flag(path: str = "", *, optional: bool = False) -> Column:
    return Column(serializers.BooleanField(allow_null=optional), path)


def moment(path: str = "", *, optional: bool = False, empty: Any = None) -> Column:
    return Column(Moment(allow_null=optional), path, empty)


def uid(path: str = "uid", *, optional: bool = False) -> Column:
    return Column(serializers.UUIDField(allow_null=optional), path)


def principal(path: str = "author") -> Column:
    return Column(Text(limits.NAME_CHARS, allow_null=True), path, is_principal=True)


def items(of: serializers.Field, most: int = MOST_REFERENCES, path: str = "") -> Column:
    return Column(Items(of, most), path)


def digest() -> Column:
    return Column(serializers.RegexField(r"\A[0-9a-f]{32}\Z"))
