"""Answers that are lost, refused for now, or cut off."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import pytest

from brain_client import InvalidRequestError, JobFailedError, RateLimitError, ServerError, UnreachableError

JOB = json.dumps({"job": {"id": "1", "state": "queued"}}).encode()
REFUSAL = json.dumps({"error": {"code": "busy", "message": "Not now."}}).encode()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(
            (self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"] or 0)))
        )
        status, headers, body = self.server.answers.pop(0)
        self.send_response(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server(connect, pauses):
    """Gives its `answers` in turn."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.client = [], connect(f"http://127.0.0.1:{server.server_port}", "key", scope="./a")
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.django_db(transaction=True)
def test_write_whose_answer_is_lost_happens_once(memory, pauses, monkeypatch):
    handle, tries = httpx.HTTPTransport.handle_request, []

    def lose_every_first_answer(transport, request):
        response = handle(transport, request)
        tries.append(request)
        if len(tries) % 2:
            response.close()
            raise httpx.ReadError("reset")
        return response

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lose_every_first_answer)
    turn = memory.remember("Yes", session="s")
    memory.remember_later("No", session="s")
    assert memory.flush() == 1 and memory.strengthen(turn).priority == 1
    assert len(list(memory.list())) == 2 and len(pauses) == 4


def test_busy_server_is_asked_again_when_it_says(server, pauses):
    server.answers = [(429, {"Retry-After": "7"}, REFUSAL), (503, {}, b"<html>"), (202, {}, JOB)]
    assert server.client.sleep().id == "1"
    assert 7 < pauses[0] < 8 and 0.25 <= pauses[1] <= 0.5
    assert len({headers["Idempotency-Key"] for _, headers, _ in server.requests} - {None}) == 1


@pytest.mark.parametrize(
    ("status", "wait", "kind", "tries"),
    [(503, "1", ServerError, 4), (429, "3600", RateLimitError, 1), (500, "1", ServerError, 1)],
)
def test_retries_end(server, status, wait, kind, tries):
    server.answers = [(status, {"Retry-After": wait}, REFUSAL)] * 4
    with pytest.raises(kind) as failed:
        server.client.sleep()
    assert (len(server.requests), failed.value.retry_after) == (tries, int(wait))
    assert failed.value.idempotency_key == server.requests[0][1]["Idempotency-Key"]


def test_upload_is_sent_whole_at_each_try(server, tmp_path):
    (tmp_path / "notes.md").write_text("# My notes")
    server.answers = [(503, {}, REFUSAL), (202, {}, JOB)]
    server.client.import_file(tmp_path / "notes.md", dry_run=True)
    for _, _, body in server.requests:
        assert b"# My notes" in body and b'"scope"\r\n\r\n./a' in body and b'"dry_run"\r\n\r\ntrue' in body
    with pytest.raises(InvalidRequestError, match="No such file"):
        server.client.import_file(tmp_path / "missing.md")


def test_export_is_whole_or_leaves_the_old_file(server, tmp_path):
    (folder := tmp_path / "backups").mkdir()
    chunked, part = {"Transfer-Encoding": "chunked"}, b"4\r\nnew\n\r\n"
    server.answers = [(200, {}, b"old\n"), (200, chunked, part), (200, {"Content-Type": "text/html"}, b"Sign in")]
    assert server.client.export(folder / "all.jsonl") == 4
    for kind in (UnreachableError, ServerError):
        with pytest.raises(kind):
            server.client.export(folder / "all.jsonl")
    assert [file.read_text() for file in folder.iterdir()] == ["old\n"]


def test_next_page_is_asked_of_the_same_server(server, dead_url):
    pages = [{"results": [1], "next": f"{dead_url}/api/v1/agents?cursor=c"}, {"results": [2], "next": None}]
    server.answers = [(200, {}, json.dumps(page).encode()) for page in pages]
    assert list(server.client.pages("/agents")) == [1, 2] and server.requests[1][0] == "/api/v1/agents?cursor=c"


def test_failed_job_is_an_error(server):
    server.answers = [(200, {}, b'{"id": "1", "state": "failed", "error": "The disk is full."}')]
    with pytest.raises(JobFailedError, match="disk is full"):
        server.client.wait(json.loads(JOB))


def test_certificate_that_is_not_trusted_gets_advice_of_its_own(server, monkeypatch):
    def distrust(transport, request):
        raise httpx.ConnectError("[SSL: CERTIFICATE_VERIFY_FAILED] certificate verify failed: self-signed certificate")

    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", distrust)
    monkeypatch.setattr(httpx.AsyncHTTPTransport, "handle_async_request", distrust)
    with pytest.raises(UnreachableError, match="name its authority in SSL_CERT_FILE"):
        server.client.recall("the gate")
