"""Sending a probe, and putting its answer in a form that can be compared."""

import io
import json
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from unittest.mock import patch
from urllib.parse import urlencode

from django.conf import settings
from django.contrib.messages import get_messages
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connections, transaction
from django.test import Client
from starlette.testclient import TestClient

from accounts.jobs import OPEN_STATES
from accounts.models import Job
from mcp_server.endpoint import Endpoint
from tests.callers import run_worker

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
# What differs between two answers to one request: secrets, tokens, the ids of new steps, and timings.
FRESH = re.compile(
    r"bk_\w+|whsec_[\w+/=]+|(?<=/invitation/)[\w-]+|(?<=/sign-in/)[\w-]{20,}|\b[A-Za-z0-9]{64}\b"
    r"|(?<=\?code=)\w{30}"
    r'|(?<=base64,)[^"]+|(?<=<code id="secret">)\w+'
    r'|"id":"[0-9a-f]{12}"|<dt>query</dt>.*'
    r'|"timings_ms":\{[^}]*\}|_ms":[\d.]+|[\d.,]+(?:\s|&nbsp;)ms\b|(?<=name="draft" value=")[^"]+'
)


@dataclass
class Answer:
    status: int
    succeeded: bool
    # The body, the headers that say anything, and the results of the jobs that the request started.
    text: str
    changed: list = field(default_factory=list)

    def comparable(self, known_ids):
        """Without the ids of what the request has just made."""
        text = UUID.sub(lambda found: found[0] if found[0] in known_ids else "NEW", self.text)
        return f"{self.status}\n{FRESH.sub('FRESH', text)}"


@contextmanager
def undone():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


@contextmanager
def mcp_client():
    """The real endpoint. Its one thread shares the test's connection, and so sees the test's transaction."""
    shared = connections["default"]
    shared.inc_thread_sharing()
    with (
        ThreadPoolExecutor(1, initializer=connections.__setitem__, initargs=("default", shared)) as threads,
        patch.object(connections, "close_all"),
        TestClient(Endpoint(threads)) as client,
    ):
        yield client
    shared.dec_thread_sharing()


class Sender:
    def __init__(self, mcp):
        self._mcp, self._client = mcp, Client(raise_request_exception=False)

    def answer(self, probe, walker, seal=None):
        """The request leaves no trace, so that each finds the same world."""
        # No provider is there to confirm its issuer.
        with undone(), patch("sso.admin.discovered_issuer", str):
            answer = self._call(probe, walker) if probe.surface == "mcp" else self._request(probe, walker)
            if probe.method == "POST" and (jobs := list(Job.objects.filter(state__in=OPEN_STATES))):
                run_worker()
                ended = Job.objects.filter(pk__in=[job.pk for job in jobs]).values_list("state", "result", "error")
                answer.text += repr(list(ended))
                answer.succeeded &= all(state == "done" for state, *_ in ended)
            answer.changed = seal.broken() if seal else []
        return answer

    def _call(self, probe, walker):
        tool, _, query = probe.path.partition("?")
        call = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": probe.fields}}
        headers = _key_headers(probe, walker) | {"Accept": "application/json, text/event-stream"}
        response = self._mcp.post(f"/mcp?{query}", json=call, headers=headers)
        result = response.json().get("result")
        return Answer(response.status_code, bool(result) and not result.get("isError"), response.text)

    def _request(self, probe, walker):
        """Key and cookie go everywhere, since neither may open what is the other's."""
        client, path, fields, headers = self._client, probe.path, dict(probe.fields), _key_headers(probe, walker)
        client.cookies.clear()
        client.cookies[settings.SESSION_COOKIE_NAME] = walker.session
        if "file" in fields:
            fields["file"] = SimpleUploadedFile("notes.csv", fields["file"].encode())
        if probe.method in ("GET", "DELETE"):
            query = ("&" if "?" in path else "?") + urlencode(fields, doseq=True) if fields else ""
            response = client.generic(probe.method, path + query, headers=headers)
        elif probe.surface == "rest" and "file" not in fields:
            response = client.generic(probe.method, path, json.dumps(fields), "application/json", headers=headers)
        else:
            response = client.post(
                path, fields, headers=headers | ({"HX-Request": "true"} if probe.surface == "page" else {})
            )
        said = [f"{name}: {value}" for name, value in response.items() if re.match("HX-|Location|Content-Disp", name)]
        said += [f"{message.level_tag}: {message}" for message in get_messages(response.wsgi_request)]
        text = "\n".join([*said, _body(response)])
        refused = re.search(
            r'^HX-Trigger: \{"refused|^HX-Refresh|^warning: .*(exist|No action)|"errornote"', text, re.M
        )
        # The admin answers an action that it does not offer by showing the list again.
        turned_away = "?next=" in response.get("Location", "") or ("action" in fields and response.status_code == 200)
        return Answer(response.status_code, response.status_code < 400 and not refused and not turned_away, text)


def _key_headers(probe, walker):
    return {"Authorization": f"Bearer {walker.key}"} | ({"Brainkeep-Agent": probe.agent} if probe.agent else {})


def _body(response):
    body = response.getvalue()
    if body.startswith(b"PK"):
        with zipfile.ZipFile(io.BytesIO(body)) as archive:
            body = b"\n".join(name.encode() + b"\n" + archive.read(name) for name in archive.namelist())
    return body.decode()
