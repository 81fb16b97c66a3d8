"""Log formatters: JSON, or text for a terminal. Both say the same.

Exceptions and libraries quote the values that they fail on, and no pattern could recognise a memory among those. So
their messages are never logged. The line of code that raised or logged stands in for them.
"""

import json
import linecache
import logging
import os
import traceback
from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from typing import Any

import psycopg

from core.logs import context

OUR_PACKAGES = frozenset(
    """config core language inference accounts web memories facts procedures health sleep context transfer erase
    webhooks sso oauth dashboard mcp_server brainkeep""".split()  # noqa: SIM905
)
GAP = "…"
# A shorter password would be found in ordinary words.
SHORTEST_SECRET = 8
MOST_FRAMES = 30
MOST_CAUSES = 5


class JsonFormatter(logging.Formatter):
    """Our own log calls are trusted to pass no user's text."""

    def __init__(self, secrets: Iterable[str], mask: Callable[[str], str]) -> None:
        super().__init__()
        self._mask = mask
        self._known = sorted((secret for secret in secrets if len(secret) >= SHORTEST_SECRET), key=len, reverse=True)

    def format(self, record: logging.LogRecord) -> str:
        # As ASCII, since some readers break lines at U+2028 and the like.
        return json.dumps(self.fields(record), separators=(",", ":"))

    def fields(self, record: logging.LogRecord) -> dict[str, Any]:
        fields: dict[str, Any] = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": GAP,
            **context.current(),
        }
        try:
            if record.name.partition(".")[0] in OUR_PACKAGES:
                fields["message"] = self._own_message(record)
            if record.exc_info and record.exc_info[1]:
                fields["error"] = describe_exception(record.exc_info[1])
        except Exception as error:  # Such as a __str__ that raises. That something was logged must not be lost.
            fields["unreadable"] = type(error).__name__
        if fields["message"] == GAP:
            fields["source"] = _code_line(record.module, record.pathname, record.lineno, record.funcName)
        return fields

    def _own_message(self, record: logging.LogRecord) -> str:
        template = str(_without_content(record.msg))
        message = template % tuple(map(_without_content, record.args)) if record.args else template
        for secret in self._known:
            message = message.replace(secret, GAP)
        return self._mask(message)


class TextFormatter(JsonFormatter):
    def format(self, record: logging.LogRecord) -> str:
        fields = self.fields(record)
        for name in ("time", "pid"):
            del fields[name]
        error = fields.pop("error", None)
        head = f"{fields.pop('level').upper()} {fields.pop('logger')}: {fields.pop('message')}"
        line = " ".join([self.formatTime(record, "%H:%M:%S"), head, *(f"{k}={v}" for k, v in fields.items())])
        line = "".join(char if char.isprintable() else repr(char)[1:-1] for char in line)
        return f"{line}\n{as_text(error)}" if error else line


def describe_exception(error: BaseException) -> list[dict[str, Any]]:
    """The exception, then those that led to it. Each stack ends with the line that raised."""
    return [{"type": _type_name(each), "message": _error_code(each), "stack": _stack(each)} for each in _chain(error)]


def as_text(described: list[dict[str, Any]]) -> str:
    lines = []
    for index, each in enumerate(described):
        lines.append(f"  {'Caused by ' if index else ''}{each['type']}: {each['message']}".removesuffix(": "))
        lines += [f"    {frame}" for frame in each["stack"]]
    return "\n".join(lines)


def _without_content(value: object) -> object:
    if isinstance(value, BaseException):
        return f"{_type_name(value)}: {_error_code(value)}".removesuffix(": ")
    return value


def _chain(error: BaseException) -> Iterator[BaseException]:
    waiting, seen = [error], set[int]()
    while waiting and len(seen) < MOST_CAUSES:
        if id(each := waiting.pop(0)) in seen:
            continue
        seen.add(id(each))
        yield each
        if isinstance(each, BaseExceptionGroup):
            waiting += each.exceptions
        if cause := each.__cause__ or (None if each.__suppress_context__ else each.__context__):
            waiting.append(cause)


def _type_name(error: BaseException) -> str:
    return f"{type(error).__module__}.{type(error).__qualname__}".removeprefix("builtins.")


def _error_code(error: BaseException) -> str:
    if isinstance(error, psycopg.Error) and error.sqlstate:
        diag = error.diag
        names = {"table": diag.table_name, "column": diag.column_name, "constraint": diag.constraint_name}
        return ", ".join([f"SQLSTATE {error.sqlstate}", *(f"{what} {name}" for what, name in names.items() if name)])
    if isinstance(error, OSError) and isinstance(error.errno, int) and error.errno > 0:
        return os.strerror(error.errno)
    return ""


def _stack(error: BaseException) -> list[str]:
    return [
        _code_line(frame.f_globals.get("__name__", ""), frame.f_code.co_filename, number, frame.f_code.co_name)
        for frame, number in list(traceback.walk_tb(error.__traceback__))[-MOST_FRAMES:]
    ]


def _code_line(module: str, path: str, number: int | None, function: str) -> str:
    return f"{module}:{number} in {function}: {linecache.getline(path, number or 0).strip()}"
