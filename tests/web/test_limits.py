import asyncio
import io
import json
import random
import re
import tracemalloc
from unittest.mock import patch
from urllib.parse import urlencode

import httpx
import pytest
from django.conf import settings
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from core import limits
from core.errors import TooLarge
from inference import embedding
from tests.callers import ok, refusal
from transfer.importer import job
from web.bodies import limit_headers, read_all, with_whole_body
from web.validation import JsonParser

NOTE = {"content": "x", "type": "world"}


def test_docs_state_every_limit():
    rows = re.findall(r"\| ([\d,]+) \| `([A-Z_]+)` \|", (settings.BASE_DIR / "docs/api.md").read_text())
    declared = {name: value for name, value in vars(limits).items() if name.isupper()}
    assert {name: int(value.replace(",", "")) for value, name in rows} == declared


def test_memory_at_every_limit_is_stored_whole(bud):
    def wide(count):
        """Four bytes a character that do not compress, which is the most an index row can be asked to hold."""
        return "".join(chr(code) for code in choices(range(0x20000, 0x2A6DF), k=count))

    choices = random.Random(1).choices
    fields = {name: wide(limits.NAME_CHARS) for name in ("source", "speaker", "session", "external_id", "emotion")} | {
        "type": "world",
        "content": "word " * (limits.CONTENT_CHARS // 5),
        "title": wide(limits.TITLE_CHARS),
        "tags": [wide(limits.TAG_CHARS), *map(str, range(limits.TAGS - 1))],
        "metadata": {"a": "x" * (limits.METADATA_BYTES - len('{"a": ""}'))},
        "scope": f"agent:bud/{wide(200)}",
    }
    [id] = ok(bud.post("/memories/batch", memories=[fields], background=True))["job"]["result"]["ids"]
    assert ok(bud.get(f"/memories/{id}")).items() >= fields.items()


def test_more_is_refused_before_the_model_is_asked(bud, monkeypatch):
    monkeypatch.setattr(embedding, "load", lambda *args, **options: pytest.fail("The model was asked"))
    for path, body, name, most in (
        ("/memories", NOTE | {"content": "x" * (limits.CONTENT_CHARS + 1)}, "content", limits.CONTENT_CHARS),
        ("/memories", NOTE | {"title": "x" * (limits.TITLE_CHARS + 1)}, "title", limits.TITLE_CHARS),
        ("/memories", NOTE | {"session": "x" * (limits.NAME_CHARS + 1)}, "session", limits.NAME_CHARS),
        ("/memories", NOTE | {"tags": ["x" * (limits.TAG_CHARS + 1)]}, "tags[0]", limits.TAG_CHARS),
        ("/memories", NOTE | {"tags": [None] * (limits.TAGS + 1)}, "tags", limits.TAGS),
        ("/memories", NOTE | {"refs": [None] * (limits.REFS + 1)}, "refs", limits.REFS),
        ("/memories", NOTE | {"metadata": {"a": "x" * limits.METADATA_BYTES}}, "metadata", limits.METADATA_BYTES),
        ("/memories/batch", {"memories": [{}] * (limits.BATCH_MEMORIES + 1)}, "memories", limits.BATCH_MEMORIES),
        ("/recall", {"query": "x" * (limits.QUERY_CHARS + 1)}, "query", limits.QUERY_CHARS),
        ("/recall", {"scopes": ["shared"] * (limits.NAMED_SCOPES + 1)}, "scopes", limits.NAMED_SCOPES),
        ("/recall/batch", {"queries": [{}] * (limits.BATCH_QUERIES + 1)}, "queries", limits.BATCH_QUERIES),
    ):
        [(place, [why])] = refusal(bud.send("POST", path, body))["fields"].items()
        assert (place, str(most) in why) == (name, True)


def test_large_body_is_refused_without_reading_on():
    pieces_read = []

    async def echo_length(scope, receive, send):
        await send({"type": "http.response.start", "status": 200, "headers": []})
        await send({"type": "http.response.body", "body": b"%d" % len(await read_all(receive))})

    async def post(mebibytes, **headers):
        async def pieces():
            for index in range(mebibytes):
                pieces_read.append(index)
                yield bytes(2**20)

        async with httpx.AsyncClient(transport=httpx.ASGITransport(with_whole_body(echo_length))) as client:
            return await client.post("http://testserver/", content=pieces(), headers=headers)

    most = limits.BODY_BYTES // 2**20
    refusal(asyncio.run(post(99, **{"content-length": str(99 * 2**20)})), 413)
    assert pieces_read == []
    refusal(asyncio.run(post(99)), 413)
    assert len(pieces_read) == most + 1
    assert ok(asyncio.run(post(most))) == limits.BODY_BYTES


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def post_in_pieces(application, count):
    """The start of the answer to a chunked body of `count` MiB."""
    pieces = ({"type": "http.request", "body": bytes(2**20), "more_body": left > 1} for left in range(count, 0, -1))
    sent = []

    async def receive():
        return next(pieces)

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "method": "POST", "path": "/", "headers": [(b"transfer-encoding", b"chunked")]}
    asyncio.run(with_whole_body(application)(scope, receive, send))
    return sent[0]


def test_body_that_waits_for_its_thread_is_not_in_memory():
    async def answer(scope, receive, send):
        await send({"type": "http.response.start", "status": 200})

    assert peak_bytes(lambda: post_in_pieces(answer, 16)) < 4 * 2**20


def test_body_without_room_is_to_be_sent_again(monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone"))
    start = post_in_pieces(None, 1)
    assert (start["status"], dict(start["headers"])[b"retry-after"]) == (503, b"5")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize("text", ["", ',[{"', "\\", '\\",,', "\u2222"])
def test_values_are_counted_exactly_whatever_the_strings_hold(monkeypatch, text, encoding):
    monkeypatch.setattr(limits, "JSON_VALUES", 10)
    monkeypatch.setattr("web.validation._PIECE_CHARS", 3)

    def parse(value):
        return JsonParser().parse(io.BytesIO(json.dumps(value, ensure_ascii=False).encode(encoding)))

    assert parse({text: [text] * 8}) == {text: [text] * 8}
    with pytest.raises(TooLarge):
        parse({text: [text] * 9})


@pytest.mark.parametrize("value", [b"0", b"{}", b'""', b"[[]]"])
def test_body_of_tiny_values_is_refused_before_they_are_made(bud, value):
    body = b"[%s0]" % ((value + b",") * (limits.BODY_BYTES // (len(value) + 1) - 2))
    assert "500,000 values" in refusal(bud.send("POST", "/memories", body), 413)["message"]

    def parse():
        with pytest.raises(TooLarge):
            JsonParser().parse(io.BytesIO(body))

    assert peak_bytes(parse) < 2 * len(body)


def test_large_form_is_read_only_for_somebody_signed_in(client, ana):
    def post(size):
        return client.post("/upkeep/apply", "a=" + "x" * (size - 2), "application/x-www-form-urlencoded").status_code

    assert post(limits.STRANGER_BODY_BYTES) != 413 == post(limits.STRANGER_BODY_BYTES + 1)
    client.force_login(ana.principal.user)
    assert post(limits.STRANGER_BODY_BYTES + 1) != 413


FORM = "application/x-www-form-urlencoded"


def test_largest_memory_is_saved_from_the_dashboard(client, ana):
    wide = "\U00020000"
    fields = dict.fromkeys(("source", "speaker", "session", "external_id"), wide * limits.NAME_CHARS) | {
        "type": "world",
        "content": wide * limits.CONTENT_CHARS,
        "title": wide * limits.TITLE_CHARS,
        "tags": ",".join(chr(0x20000 + number) * limits.TAG_CHARS for number in range(limits.TAGS)),
        "metadata": json.dumps({"a": "/" * (limits.METADATA_BYTES - len('{"a": ""}'))}),
    }
    id = ana.remember("Short")["id"]
    client.force_login(ana.principal.user)
    with patch.object(limits, "INLINE_EMBEDDING_CHARS", 0):
        client.post(f"/memories/{id}/edit", urlencode(fields), FORM)
    assert ok(ana.get(f"/memories/{id}"))["content"] == fields["content"]


def test_forms_have_a_lower_limit_than_json(ana):
    browser = Client(enforce_csrf_checks=True)
    browser.force_login(ana.principal.user)
    browser.cookies[settings.CSRF_COOKIE_NAME] = "a" * 32
    filler = " " * settings.DATA_UPLOAD_MAX_MEMORY_SIZE
    refused = browser.post("/upkeep/apply", f"a={filler}", FORM)
    assert (refused.status_code, b"4 MiB" in refused.content) == (413, True)
    ok(ana.send("POST", "/memories", (json.dumps(NOTE) + filler).encode()))


def test_large_headers_that_arrive_whole_are_refused():
    client = httpx.AsyncClient(transport=httpx.ASGITransport(limit_headers(None)))
    response = asyncio.run(client.get("http://testserver/", headers={"Filler": "x" * limits.HEAD_BYTES}))
    assert refusal(response, 431)["code"] == "too_large"


def test_batch_takes_no_more_queries_for_more_new_scopes(bud):
    def queries(count):
        notes = [NOTE | {"scope": f"./{count}-{number}"} for number in range(count)]
        with CaptureQueriesContext(connection) as made:
            ok(bud.post("/memories/batch", memories=notes, background=True))
        return len(made)

    queries(2)
    assert queries(30) <= queries(3)


def test_upload_is_saved_without_piling_up_in_memory(bud):
    size = 20 * 2**20
    file = io.BytesIO(bytes(size))
    assert peak_bytes(lambda: job.start(bud.actor, "notes.md", file, size, {"dry_run": True})) < size / 2
