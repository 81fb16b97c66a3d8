"""Request parsing and validation: a body or query string as JSON that Postgres can store, each fault named by its
place.
"""

import json
import math
import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import tzinfo
from functools import lru_cache
from itertools import islice
from typing import IO, Any

from django.http import QueryDict
from rest_framework import serializers
from rest_framework.exceptions import ErrorDetail
from rest_framework.negotiation import BaseContentNegotiation
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request

from core import limits
from core.errors import Invalid, TooLarge
from core.text import clean
from web.fields import Input

_TOO_DEEP = f"The body is nested deeper than {limits.JSON_DEPTH} levels."
_TOO_MANY = f"The body holds more than {limits.JSON_VALUES:,} values. Send it in several requests."
_PIECE_CHARS = 2**16


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(
        self, stream: IO[Any], media_type: str | None = None, parser_context: Mapping[str, Any] | None = None
    ) -> Any:
        try:
            return storable(json.loads(_text_of(stream.read())))
        except RecursionError:
            raise Invalid(_TOO_DEEP, code="bad_json") from None
        except UnicodeDecodeError as error:
            raise Invalid(f"The body is not UTF-8 (at byte {error.start}).", code="bad_json") from None
        except ValueError as error:
            raise Invalid(f"The body is not valid JSON: {error}.", code="bad_json") from None


def _text_of(body: bytes) -> str:
    """Refuses too many values by their punctuation, before any of them is made."""
    text = body.decode(json.detect_encoding(body), "surrogatepass")
    if _marks(text) < limits.JSON_VALUES:
        return text
    bare = text.replace("\\\\", "").replace('\\"', "")
    values, in_string = 1, 0
    for start in range(0, len(bare), _PIECE_CHARS):
        stretches = bare[start : start + _PIECE_CHARS].split('"')
        if (values := values + _marks("".join(stretches[in_string::2]))) > limits.JSON_VALUES:
            raise TooLarge(_TOO_MANY)
        in_string = (in_string + len(stretches) - 1) % 2
    return text


def _marks(text: str) -> int:
    """One of these stands before each value but the outermost."""
    return sum(map(text.count, ",[{"))


def storable(value: Any, depth: int = 0) -> Any:
    """A JSON value with its text cleaned. Refuses deep nesting, and numbers that JSON does not have."""
    if depth > limits.JSON_DEPTH:
        raise Invalid(_TOO_DEEP, code="bad_json")
    if isinstance(value, str):
        return clean(value)
    if isinstance(value, list):
        return [storable(item, depth + 1) for item in value]
    if isinstance(value, dict):
        return {clean(key): storable(item, depth + 1) for key, item in value.items()}
    if isinstance(value, float) and not math.isfinite(value):
        raise Invalid("The body holds NaN or an infinite number, which JSON does not allow.", code="bad_json")
    return value


class OneFormat(BaseContentNegotiation):
    """Each route speaks one format, so `curl -d` works without a Content-Type and no Accept header is refused."""

    def select_parser(self, request: Request, parsers: Iterable[BaseParser]) -> BaseParser:
        return next(iter(parsers))

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


MOST_FAULTS = 50
_INDEX = re.compile(r"\[\d+\]$")


def validate(form: type[Input], data: Any, zone: tzinfo, *, indexed: bool = True) -> dict[str, Any]:
    if data is None:
        raise Invalid("The body must be a JSON object.")
    try:
        return dict(_bound(form, zone).run_validation(data))
    except serializers.ValidationError as error:
        faults = islice(_faults(error.detail, ""), MOST_FAULTS)
    raise _invalid({place if indexed or place in data else _INDEX.sub("", place): whys for place, whys in faults})


@lru_cache(maxsize=512)
def _bound(form: type[Input], zone: tzinfo) -> Input:
    """Binding a form's fields takes longer than checking a body, and checking leaves nothing in them."""
    return form(context={"zone": zone})


def validate_query(form: type[Input], query: QueryDict, zone: tzinfo) -> dict[str, Any]:
    declared = form._declared_fields
    data: dict[str, Any] = {}
    for name, values in query.lists():
        values = [clean(value) for value in values]
        if isinstance(declared.get(name), serializers.ListField):
            data[name] = values
        elif len(values) > 1 and name in declared:
            raise Invalid.field(name, "Give this only once.")
        else:
            data[clean(name)] = values[0]
    # In a query string a repeated parameter has a name, but no index.
    return validate(form, data, zone, indexed=False)


def _invalid(faults: dict[str, list[ErrorDetail]]) -> Invalid:
    place, whys = next(iter(faults.items()))
    others = f" ({len(faults) - 1} more in 'fields')" if len(faults) > 1 else ""
    return Invalid(
        f"{place}: {whys[0]}{others}",
        fields={name: [str(why) for why in whys] for name, whys in faults.items()},
        field_codes={name: [why.code or Invalid.code for why in whys] for name, whys in faults.items()},
        place=place,
    )


def _faults(errors: Any, place: str) -> Iterator[tuple[str, list[ErrorDetail]]]:
    if isinstance(errors, dict):
        for name, inner in errors.items():
            if isinstance(name, int):
                yield from _faults(inner, f"{place}[{name}]")
            else:
                yield from _faults(inner, place if name == "non_field_errors" else f"{place}.{name}".lstrip("."))
    else:
        yield place or "body", list(errors)
