"""Parsing and validation of an export's lines. No message quotes the file."""

import io
import json
import re
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any

from rest_framework.exceptions import ValidationError

from brain_client.charsets import encoding_of
from core import limits
from core.errors import Invalid
from transfer.exporter import format as spec
from transfer.exporter.columns import Kind
from transfer.exporter.selection import Fields
from transfer.importer.records import Source
from web.validation import storable

LINE_CHARS = limits.BODY_BYTES
HEADER_CHARS = 8_192
_KINDS = {kind.name: kind for kind in spec.KINDS}
_UNDECODED = re.compile("[\udc80-\udcff]")
_QUOTED_CHOICE = re.compile(r"^.* is not one of", re.DOTALL)


@dataclass(frozen=True)
class Header:
    exported_by: str
    only_scope: str | None


def recognises(source: Source) -> bool:
    with open_text(source) as stream:
        return _first_line(stream).get("format") == spec.FORMAT


def open_text(source: Source) -> IO[str]:
    """The header alone decides the encoding, so that a damaged line costs only itself."""
    raw = source.open()
    encoding = encoding_of(raw.read(32)) or "utf_8"
    raw.seek(0)
    return io.TextIOWrapper(raw, encoding, "surrogateescape" if encoding == "utf_8" else "replace")


def read_header(stream: IO[str]) -> Header:
    header = _first_line(stream)
    version, by, only = header.get("version"), header.get("exported_by"), header.get("only_scope")
    if header.get("format") != spec.FORMAT or type(version) is not int or version < 1:
        raise Invalid("This is no Brainkeep export: its first line must name the format and its version.")
    if version > spec.FORMAT_VERSION:
        why = (
            f"This export has version {version}, and this server reads up to {spec.FORMAT_VERSION}. Upgrade Brainkeep."
        )
        raise Invalid(why, code="newer_version")
    if not isinstance(by, str) or not isinstance(only, str | None):
        raise Invalid("The export's first line must say who made it, in `exported_by`.")
    return Header(by, only)


def has_scope_of(stream: IO[str], handle: str) -> bool:
    """Whether any further line lies in this agent's or member's scope, or below it."""
    for line in iter(lambda: next_line(stream), ""):
        with suppress(ValueError, RecursionError, AttributeError):
            if json.loads(line).get("scope", "").partition("/")[0] == handle:
                return True
    return False


def next_line(stream: IO[str]) -> str:
    """Empty at the end. Of one that is too long, only the start is kept, which `parse` refuses."""
    line = rest = stream.readline(LINE_CHARS)
    while len(rest) == LINE_CHARS and not rest.endswith("\n"):
        rest = stream.readline(LINE_CHARS)
    return line


def parse(line: str) -> Fields:
    if len(line) >= LINE_CHARS:
        raise Invalid(f"The line is longer than {LINE_CHARS} characters.")
    if _UNDECODED.search(line):
        raise Invalid("The line is neither UTF-8 nor UTF-16.")
    try:
        found = storable(json.loads(line))
    except (ValueError, RecursionError, Invalid):
        raise Invalid("The line is not valid JSON, or is nested too deeply.") from None
    if not isinstance(found, dict):
        raise Invalid("The line is not a JSON object.")
    return found


def kind_of(found: Fields) -> Kind:
    name = found.get("record")
    if not isinstance(name, str) or name not in _KINDS:
        raise Invalid.field("record", f"Give one of {', '.join(_KINDS)}.")
    return _KINDS[name]


def check(kind: Kind, found: Fields) -> Fields:
    """By their public names. Fields that this release does not know are passed over."""
    fields = {}
    for name, column in (kind.columns | kind.extras).items():
        try:
            value = column.check.run_validation(found.get(name))
        except ValidationError as error:
            raise Invalid.field(name, _reason(error.detail)) from None
        except (OverflowError, ValueError):
            raise Invalid.field(name, "It is out of range.") from None
        fields[name] = column.empty if value is None else value
    if kind is spec.PROCEDURE:
        fields["first_version"] = check(spec.VERSION, fields["first_version"])
    return fields


def _reason(detail: Any) -> str:
    while isinstance(detail, list | dict):
        detail = next(filter(None, detail.values() if isinstance(detail, dict) else detail))
    return "It is missing." if detail.code == "null" else _QUOTED_CHOICE.sub("Give one of", detail)


def _first_line(stream: IO[str]) -> Fields:
    try:
        return parse(stream.readline(HEADER_CHARS).removeprefix("\ufeff"))
    except Invalid:
        return {}
