"""Validation: holding a record to the rules of the API, and mending what can be mended so that little is lost."""

import math
import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from rest_framework import serializers

from core.errors import Invalid
from core.text import digest
from transfer.importer.run import Run
from web.fields import Input
from web.validation import storable

_QUOTED = re.compile(r"(?<!\w)(['\"]).*\1", re.DOTALL)


class RecordValidator:
    """One serializer for many records, since making one costs more than using it."""

    def __init__(self, run: Run, form: type[Input], *, vital: Collection[str] = ()) -> None:
        """A record is better left out than stored without a `vital` field that it came with."""
        self._report = run.report
        self._form = form(context={"zone": run.actor.team.zone})
        self._vital = {*vital, *(name for name, field in self._form.fields.items() if field.required)}

    def check(self, place: str, given: Mapping[str, Any]) -> dict[str, Any] | None:
        """The valid fields, or None. The report is told of whatever was changed or left out."""
        data, faults = {}, {}
        for name, value in given.items():
            if value is not None and name in self._form.fields:
                try:
                    data[name] = self._fit(place, name, storable(value))
                except Invalid:
                    faults[name] = "It is nested too deeply, or holds a number that is not finite."
        try:
            valid = self._form.run_validation(data)
        except serializers.ValidationError as error:
            valid = None
            details: Any = error.detail
            faults |= {name: _first_message(why) for name, why in details.items()}
        if fatal := sorted(faults.keys() & self._vital):
            self._report.problem(place, f"Not imported. {fatal[0]}: {faults[fatal[0]]}")
            return None
        for name, why in faults.items():
            self._report.problem(place, f"Its {name} was left out. {why}")
        if valid is None:
            valid = self._form.run_validation({name: value for name, value in data.items() if name not in faults})
        return dict(valid)

    def _fit(self, place: str, name: str, value: Any) -> Any:
        field = self._form.fields[name]
        fitted = value
        if isinstance(field, serializers.IntegerField | serializers.FloatField):
            with suppress(TypeError, ValueError, OverflowError):
                if field.min_value is not None and field.max_value is not None and math.isfinite(float(value)):
                    value = round(float(value)) if isinstance(field, serializers.IntegerField) else float(value)
                    fitted = min(max(value, field.min_value), field.max_value)
                    why = f"Its {name} was not between {field.min_value} and {field.max_value}, and is now {fitted}."
        elif isinstance(field, serializers.CharField) and isinstance(value, str) and field.max_length:
            if name == "title" or name not in self._vital:
                fitted = fit_name(value, field.max_length)
                why = f"Its {name} was cut to {field.max_length} characters."
        elif name == "tags" and isinstance(field, serializers.ListField) and isinstance(value, list):
            value = [tag for tag in value if tag is not None and str(tag).strip()]
            most = field.child.max_length  # type: ignore[attr-defined]
            fitted = [fit_name(tag, most) if isinstance(tag, str) else tag for tag in value[: field.max_length]]
            why = f"Its tags were cut to {field.max_length}, of at most {most} characters."
        if fitted != value:
            self._report.problem(place, why)
        return fitted


def fit_name(name: str, max_chars: int) -> str:
    """Names that differ only in what is cut off stay different."""
    return name if len(name) <= max_chars else f"{name[: max_chars - 13]}…{digest(name)[:12]}"


def split_text(text: str, max_chars: int) -> list[str]:
    """Parts that fit, cut at a paragraph, line or word where there is one."""
    parts, start = [], 0
    while len(text) - start > max_chars:
        end = start + max_chars
        gaps = (text.rfind(gap, start + max_chars // 2, end) for gap in ("\n\n", "\n", " "))
        end = next((at + 1 for at in gaps if at >= 0), end)
        parts.append(text[start:end])
        start = end
    return [part for part in (*parts, text[start:]) if part.strip()]


def _first_message(detail: Any) -> str:
    while not isinstance(detail, str):
        detail = next(iter(detail.values() if isinstance(detail, dict) else detail))
    # A serializer quotes the value that it refuses, and a report holds no content.
    return _QUOTED.sub("The value", detail)
