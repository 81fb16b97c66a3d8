"""What becomes of a record, whoever logs it."""

import io
import json
import logging
import os
import pty
import subprocess
import sys
from pathlib import Path

import httpx
import pydantic
import pytest
from asgiref.sync import async_to_sync
from django.contrib.auth.models import User

from core.errors import Invalid
from core.logs.formatters import JsonFormatter, TextFormatter
from inference.embedding import preparation
from language.secrets import mask
from testkit.server import ROOT
from tests.monitoring.helpers import CANARY
from web.request_log import log_requests

ours, theirs = logging.getLogger("core.example"), logging.getLogger("library")


@pytest.fixture
def handler():
    handler = logging.StreamHandler(io.StringIO())
    handler.setFormatter(JsonFormatter(["hunter2hunter2", ""], mask))
    logging.root.addHandler(handler)
    yield handler
    logging.root.removeHandler(handler)
    assert CANARY not in handler.stream.getvalue()


def last(handler):
    return json.loads(handler.stream.getvalue().splitlines()[-1])


def failure(handler, action):
    with pytest.raises(Exception) as caught:
        action()
    ours.error("It failed", exc_info=caught.value)
    return last(handler)["error"]


def refuse():
    raise Invalid(f"There is no scope {CANARY}. Check the name.")


def refuse_plainly():
    raise ValueError("Unsupported")


@pytest.mark.parametrize(
    ("action", "message"),
    [
        (lambda: {}[CANARY], ""),
        (lambda: getattr(1, CANARY), ""),
        (lambda: int(CANARY), ""),
        (lambda: Path(CANARY).read_text(), "No such file or directory"),
        (lambda: pydantic.TypeAdapter(int).validate_python(CANARY), ""),
        (refuse, ""),
    ],
)
def test_exception_loses_its_message(handler, action, message):
    assert failure(handler, action)[0]["message"] == message


def test_stack_names_each_line_of_code(handler):
    [error] = failure(handler, refuse_plainly)
    line = refuse_plainly.__code__.co_firstlineno + 1
    assert error["stack"][-1] == f'{__name__}:{line} in refuse_plainly: raise ValueError("Unsupported")'


def test_database_error_names_the_constraint_and_not_the_row(handler, db):
    User.objects.create(username=CANARY)
    _, cause = failure(handler, lambda: User.objects.create(username=CANARY))
    assert cause["message"] == "SQLSTATE 23505, table auth_user, constraint auth_user_username_key"


def test_groups_notes_and_circles_of_causes(handler):
    inner = KeyError(CANARY)
    inner.add_note(CANARY)
    inner.__cause__ = group = ExceptionGroup(CANARY, [inner])
    ours.error("It failed", exc_info=group)
    assert [each["type"] for each in last(handler)["error"]] == ["ExceptionGroup", "KeyError"]


def test_library_message_is_replaced_by_its_line_of_code(handler):
    theirs.warning(f"Could not parse {CANARY} at all", extra={"body": CANARY}, stack_info=True)
    assert last(handler)["message"] == "…"
    theirs.warning("Dropped %(what)r from the queue", {"what": CANARY})
    assert last(handler)["source"].startswith("test_lines:")
    assert "Dropped %(what)r from the queue" in last(handler)["source"]


def test_our_own_line_keeps_its_arguments_but_no_exception_text_or_secret(handler):
    ours.warning("Job %s in %d: %s", "a1", 7, ValueError(CANARY))
    assert last(handler)["message"] == "Job a1 in 7: ValueError"
    ours.warning(ValueError(CANARY))
    assert last(handler)["message"] == "ValueError"
    ours.warning("%s %s %s", f"bk_{'a' * 12}_{'b' * 40}", "hunter2hunter2", f"postgres://me:{CANARY}@db/x")
    assert last(handler)["message"] == "[secret: API key] … postgres://me:[secret: password]@db/x"


def test_progress_of_a_model_is_logged_in_words(handler, settings, tmp_path, monkeypatch, caplog):
    def build(name, kind, source, entry, report):
        report(f"Exporting {name}")

    settings.CACHE_FOLDER = tmp_path
    monkeypatch.setattr(preparation, "_build_once", build)
    caplog.set_level(logging.INFO, preparation.__name__)
    preparation.prepare("acme/tiny")
    assert last(handler)["message"] == "Exporting acme/tiny"


def test_record_that_cannot_be_read_still_makes_a_line(handler):
    handler.handle(logging.makeLogRecord({"name": "core", "levelname": "ERROR", "msg": "%d", "args": (CANARY,)}))
    assert last(handler)["unreadable"] == "TypeError"


@pytest.mark.parametrize("formatter", [JsonFormatter, TextFormatter])
def test_line_breaks_forge_no_line(handler, formatter):
    handler.setFormatter(formatter([], mask))
    ours.warning("Model %s", "a\nb\rc\u2028d\x85e\x1b[2J")
    [line] = handler.stream.getvalue().splitlines()
    assert line.isprintable()


def test_exception_outside_django_is_answered_and_logged_under_one_id(handler):
    async def broken(scope, receive, send):
        raise KeyError(CANARY)

    client = httpx.AsyncClient(transport=httpx.ASGITransport(log_requests(broken)))
    response = async_to_sync(client.get)("http://localhost/mcp", headers={"X-Request-ID": "r-17"})
    assert "request id r-17" in response.json()["error"]["message"]
    assert (response.status_code, last(handler)["status"], last(handler)["request_id"]) == (500, 500, "r-17")


STRAYS = """
import logging, multiprocessing, sys, threading, warnings
from core.logs.setup import configure

configure({"format": "auto", "level": "", "secrets": [], "mask": "builtins.str"})
fail = lambda *_: {}[sys.argv[1]]
logging.getLogger("core").info("A request")
warnings.warn(sys.argv[1])
type("Doomed", (), {"__del__": fail})()
for each in (threading.Thread(target=fail), multiprocessing.get_context("fork").Process(target=fail)):
    each.start()
    each.join()
"""


def test_warnings_and_uncaught_exceptions_take_the_same_road():
    log = subprocess.run([sys.executable, "-c", STRAYS, CANARY], cwd=ROOT, capture_output=True, text=True).stderr
    assert [json.loads(line)["level"] for line in log.splitlines()] == ["info", "warning", "error", "error", "error"]
    assert CANARY not in log


def test_terminal_gets_text_and_no_line_for_each_request():
    screen, terminal = pty.openpty()
    subprocess.run([sys.executable, "-c", STRAYS, CANARY], cwd=ROOT, stderr=terminal, check=True)
    os.close(terminal)
    with os.fdopen(screen) as shown:
        assert " WARNING py.warnings: " in shown.readline()
