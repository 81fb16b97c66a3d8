"""A record as a line of JSON, or of text for a terminal. Both say the same."""

import json
import logging
import sys
from collections.abc import Callable, Iterable
from datetime import UTC, datetime
from types import CodeType, FrameType
from typing import Any

from core.logs import context, failures
from core.logs.phrases import GAP, is_literal, wording_of

OUR_PACKAGES = frozenset(
    """config core language inference accounts web memories facts procedures health sleep context transfer erase
    dashboard mcp_server brainkeep""".split()  # noqa: SIM905
)
# A library often words a message a call or two before it logs it.
AUTHOR_FRAMES = 3
# A shorter password would be found in ordinary words.
SHORTEST_SECRET = 8


class JsonLines(logging.Formatter):
    """Our own log calls are trusted to pass no user's text. Exceptions and libraries are not."""

    def __init__(self, secrets: Iterable[str], mask: Callable[[str], str]) -> None:
        self._mask = mask
        super().__init__()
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
            message = _message(record)
            for secret in self._known:
                message = message.replace(secret, GAP)
            fields["message"] = self._mask(message)
            if record.exc_info and record.exc_info[1]:
                fields["error"] = failures.report(record.exc_info[1])
        except Exception as error:  # Such as a __str__ that raises. That something was logged must not be lost.
            fields["unreadable"] = type(error).__name__
        if GAP in fields["message"]:
            fields["source"] = f"{record.module}:{record.lineno}"
        return fields


class TextLines(JsonLines):
    def format(self, record: logging.LogRecord) -> str:
        fields = self.fields(record)
        for name in ("time", "pid"):
            del fields[name]
        error = fields.pop("error", None)
        head = f"{fields.pop('level').upper()} {fields.pop('logger')}: {fields.pop('message')}"
        line = " ".join([self.formatTime(record, "%H:%M:%S"), head, *(f"{k}={v}" for k, v in fields.items())])
        line = "".join(char if char.isprintable() else repr(char)[1:-1] for char in line)
        return f"{line}\n{failures.as_text(error)}" if error else line


def _message(record: logging.LogRecord) -> str:
    authors = _authors(record)
    is_ours = record.name.partition(".")[0] in OUR_PACKAGES
    if not (is_ours and authors and is_literal(record.msg, authors[0]) and isinstance(record.args, tuple)):
        return wording_of(record.getMessage().strip(), authors)
    values = tuple(failures.summary(each) if isinstance(each, BaseException) else each for each in record.args)
    return record.msg % values if values else record.msg


def _authors(record: logging.LogRecord) -> list[CodeType]:
    """The function that logged, and its callers. They are still on the stack."""
    found: list[CodeType] = []
    frame: FrameType | None = sys._getframe()
    while frame and len(found) < AUTHOR_FRAMES:
        code = frame.f_code
        if found or (code.co_name == record.funcName and code.co_filename == record.pathname):
            found.append(code)
        frame = frame.f_back
    return found
