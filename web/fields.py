"""Strict serializer fields and base classes, which refuse what DRF would quietly accept."""

import copy
import difflib
import json
import math
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import UTC, date, datetime
from typing import Any

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers
from rest_framework.validators import ProhibitSurrogateCharactersValidator as _SurrogateCheck

from core import limits
from core.text import shorten
from core.times import FIRST_YEAR, LAST_YEAR, format_moment, parse_moment

# A body of junk would otherwise earn an error as large as itself.
MOST_UNKNOWN_NAMES = 10
MOST_FAULTY_ITEMS = 50

_SURROGATE = re.compile("[\ud800-\udfff]")


def suggest(name: str, valid: Iterable[str]) -> str:
    """A sentence that points from a wrong name to the nearest right one."""
    choices = sorted(valid)
    if nearest := difflib.get_close_matches(name[:100].lower(), choices, n=1, cutoff=0.6):
        return f"Did you mean '{nearest[0]}'?"
    return (
        f"Valid are: {', '.join(choices)}."
        if choices
        else "This route takes none here. The options of a POST go in its JSON body."
    )


class Shape(serializers.Serializer):
    """Quicker to make than DRF's own, which builds each field anew for every request."""

    def get_fields(self) -> dict[str, serializers.Field]:
        # A field with others inside is bound to them, and so cannot share them with its copies.
        return {
            name: (copy.deepcopy if hasattr(field, "child") or hasattr(field, "get_fields") else copy.copy)(field)
            for name, field in self._declared_fields.items()
        }


class Input(Shape):
    """A body or query string in which an unknown name is an error. A null in an optional field means "not given"."""

    # Names that people bring from other APIs or from a sibling route, which spelling alone would not lead back from.
    misnomers: Mapping[str, str] = {}

    def shown_names(self) -> Iterable[str]:
        """The fields of the record as it is read. Those that this does not take are read-only, not unknown."""
        return ()

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(data, Mapping):
            raise serializers.ValidationError({"non_field_errors": ["Expected a JSON object."]})
        if fixed := sorted(data.keys() & set(self.shown_names()) - self.fields.keys()):
            raise serializers.ValidationError(
                {name: ["This is read-only, or set by a route of its own."] for name in fixed}, code="read_only"
            )
        if unknown := [name for name in data if name not in self.fields][:MOST_UNKNOWN_NAMES]:
            raise serializers.ValidationError(
                {
                    shorten(name, 100): [f"Unknown name. {suggest(self.misnomers.get(name, name), self.fields)}"]
                    for name in unknown
                },
                code="unknown",
            )
        given = {name: value for name, value in data.items() if value is not None or self._takes_null(name)}
        return super().to_internal_value(given)

    def _takes_null(self, name: str) -> bool:
        return self.fields[name].allow_null or self.fields[name].required


class Text(serializers.CharField):
    """Kept exactly as typed, though white space alone counts as blank."""

    default_error_messages = {"max_length": "At most {max_length} characters are allowed."}

    def __init__(self, max_length: int, **kwargs: Any) -> None:
        super().__init__(max_length=max_length, trim_whitespace=False, **kwargs)
        # DRF's own check goes through the text letter by letter, in Python.
        self.validators = [each for each in self.validators if not isinstance(each, _SurrogateCheck)]

    def to_internal_value(self, data: Any) -> str:
        text = super().to_internal_value(data)
        if not self.allow_blank and not text.strip():
            self.fail("blank")
        if not text.isascii() and _SURROGATE.search(text):
            raise serializers.ValidationError(
                "Surrogate characters are not allowed.", code="surrogate_characters_not_allowed"
            )
        return text


class Number(serializers.FloatField):
    def to_internal_value(self, data: Any) -> float:
        number = super().to_internal_value(data)
        if isinstance(data, bool) or not math.isfinite(number):
            self.fail("invalid")
        return number


class Whole(serializers.IntegerField):
    def __init__(self, least: int, most: int, **kwargs: Any) -> None:
        why = f"Use a whole number from {least} to {most}."
        messages: Any = dict.fromkeys(["invalid", "min_value", "max_value"], why)
        super().__init__(min_value=least, max_value=most, error_messages=messages, **kwargs)


class Choice(serializers.ChoiceField):
    def __init__(self, choices: Sequence[str], **kwargs: Any) -> None:
        super().__init__(choices, error_messages={"required": f"Give one of {', '.join(choices)}."}, **kwargs)

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, str) and data in self.choice_strings_to_values:
            return data
        valid = ", ".join(self.choice_strings_to_values)
        raise serializers.ValidationError(f"'{shorten(str(data), 40)}' is not one of {valid}.", code="invalid_choice")


class Items(serializers.ListField):
    """A list that is refused for its length before any item is looked at."""

    def __init__(self, child: serializers.Field, max_length: int, **kwargs: Any) -> None:
        super().__init__(child=child, max_length=max_length, **kwargs)

    def to_internal_value(self, data: Any) -> list[Any]:
        if isinstance(data, list) and self.max_length and len(data) > self.max_length:
            why = f"At most {self.max_length} items are allowed, and this has {len(data)}."
            raise serializers.ValidationError(why, code="max_length")
        return super().to_internal_value(data)

    def run_child_validation(self, data: Any) -> list[Any]:
        """Stops once it has more faults than an error lists."""
        checked, faults = [], {}
        for index, item in enumerate(data):
            try:
                checked.append(self.child.run_validation(item))
            except serializers.ValidationError as error:
                faults[index] = error.detail
                if len(faults) == MOST_FAULTY_ITEMS:
                    break
        if faults:
            raise serializers.ValidationError(faults)
        return checked


@extend_schema_field(OpenApiTypes.DATETIME)
class Moment(serializers.Field):
    """ISO 8601. Without a zone it is read in the `zone` of the serializer's context."""

    def __init__(self, *, end_of_day: bool = False, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        self.end_of_day = end_of_day

    def to_internal_value(self, data: Any) -> datetime:
        try:
            text = data if isinstance(data, str) else ""
            return parse_moment(text, self.context.get("zone", UTC), end_of_day=self.end_of_day)
        except ValueError as error:
            raise serializers.ValidationError(str(error)) from None

    def to_representation(self, value: datetime) -> str:
        return format_moment(value)


class Day(serializers.DateField):
    default_error_messages = {"invalid": "Use a date such as 2026-03-15."}

    def to_internal_value(self, value: Any) -> date:
        day = super().to_internal_value(value)
        if not FIRST_YEAR <= day.year <= LAST_YEAR:
            self.fail("invalid")
        return day


@extend_schema_field(OpenApiTypes.OBJECT)
class JsonObject(serializers.Field):
    def to_internal_value(self, data: Any) -> dict[str, Any]:
        if not isinstance(data, dict):
            raise serializers.ValidationError("Expected a JSON object.")
        if len(json.dumps(data, ensure_ascii=False).encode()) > limits.METADATA_BYTES:
            raise serializers.ValidationError(
                f"At most {limits.METADATA_BYTES} bytes of JSON are allowed.", code="max_length"
            )
        return data

    def to_representation(self, value: dict[str, Any]) -> dict[str, Any]:
        return value


class Label(serializers.CharField):
    """Output for a text column in which the empty string means "none": it goes out as null."""

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(allow_null=True, **kwargs)

    def to_representation(self, value: Any) -> str | None:  # type: ignore[override]
        return value or None
