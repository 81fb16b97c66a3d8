"""An exception as it may be logged: its type, its wording and its stack, without the values that it quotes."""

import linecache
import os
import traceback
from collections.abc import Iterator
from types import CodeType
from typing import Any

import psycopg

from core.logs.phrases import is_literal, wording_of

MOST_FRAMES = 30
MOST_CAUSES = 5
# A message is often worded by the caller of the function that raises it.
AUTHOR_FRAMES = 2


def summary(error: BaseException) -> str:
    return ": ".join(filter(None, [_type_name(error), _message(error)]))


def report(error: BaseException) -> list[dict[str, Any]]:
    """The exception, then those that led to it. Each stack ends with the line that raised."""
    return [{"type": _type_name(each), "message": _message(each), "stack": _stack(each)} for each in _chain(error)]


def as_text(reported: list[dict[str, Any]]) -> str:
    lines = []
    for index, each in enumerate(reported):
        lines.append(f"  {'Caused by ' if index else ''}{each['type']}: {each['message']}")
        lines += [f"    {frame}" for frame in each["stack"]]
    return "\n".join(lines)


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


def _message(error: BaseException) -> str:
    authors = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)][-AUTHOR_FRAMES:]
    if isinstance(error, psycopg.Error) and error.sqlstate:
        names = {"table": error.diag.table_name, "column": error.diag.column_name}
        names["constraint"] = error.diag.constraint_name
        return ", ".join([f"SQLSTATE {error.sqlstate}", *(f"{what} {name}" for what, name in names.items() if name)])
    if isinstance(error, OSError) and isinstance(error.errno, int) and error.errno > 0:
        return os.strerror(error.errno)
    if name := _missing_name(error, authors):
        return repr(name)
    return wording_of(str(error), authors)


def _missing_name(error: BaseException, authors: list[CodeType]) -> str:
    """The key, attribute or module that was not found, if the code spells it out."""
    name = error.args[0] if isinstance(error, KeyError) and error.args else getattr(error, "name", None)
    is_spelled_out = isinstance(name, str) and any(is_literal(name, code) or name in code.co_names for code in authors)
    return str(name) if is_spelled_out else ""


def _stack(error: BaseException) -> list[str]:
    lines = []
    for frame, number in list(traceback.walk_tb(error.__traceback__))[-MOST_FRAMES:]:
        source = linecache.getline(frame.f_code.co_filename, number or 0).strip()
        lines.append(f"{frame.f_globals.get('__name__')}:{number} in {frame.f_code.co_name}: {source}")
    return lines
