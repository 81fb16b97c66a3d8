import json

from django.db import OperationalError

from accounts import keys
from tests.callers import ok, refusal

NOTE = {"content": "The gate is teal", "type": "world"}


def test_routes_work_with_and_without_a_final_slash(bud):
    id = ok(bud.post("/memories/", **NOTE))["id"]
    for path in ("/memories", f"/memories/{id}", "/agents", "/scopes"):
        assert bud.get(path).status_code == bud.get(f"{path}/").status_code == 200


def test_unknown_route_and_method_answer_in_the_error_shape(bud):
    for response, status in ((bud.get("/memory"), 404), (bud.post("/nowhere/"), 404), (bud.delete("/agents"), 405)):
        assert refusal(response, status).keys() == {"code", "message", "fields"}


def test_unknown_name_suggests_the_nearest(bud):
    for response, wrong, right in (
        (bud.post("/memories", **NOTE, importnace=3), "importnace", "importance"),
        (bud.post("/memories", text="x", type="world"), "text", "content"),
        (bud.get("/memories", tags="a"), "tags", "tag"),
        (bud.post("/recall", query="x", scope="shared"), "scope", "scopes"),
    ):
        assert f"Did you mean '{right}'?" in refusal(response)["fields"][wrong][0]
    assert "scope" in refusal(bud.send("POST", "/memories?scope=shared", NOTE))["fields"]


def test_body_that_is_no_json_object_is_400(bud):
    bodies = [b"", b"{", b"[]", b"null", b'"x"', b"\xff{}", b"[" * 100_000, b"9" * 5000, b'{"": 1}', b"a=1&b=2"]
    bodies += [b'{"content": "x", "type": "world", "metadata": {"a": %s}}' % number for number in (b"NaN", b"1e999")]
    for body in bodies:
        for path in ("/memories", "/memories/batch"):
            assert refusal(bud.send("POST", path, body))["message"], body[:20]


def test_json_is_spoken_whatever_the_headers_say(bud, client):
    headers = {"Authorization": f"Bearer {bud.key}", "Accept": "text/html", "Idempotency-Key": "k"}
    for kind in ("application/x-www-form-urlencoded", "text/plain", "multipart/form-data", ""):
        assert ok(client.generic("POST", "/api/v1/memories", json.dumps(NOTE), kind, headers=headers))["id"]


def test_database_outage_is_503_with_a_time_to_retry(bud, monkeypatch):
    def down(secret):
        raise OperationalError("connection refused")

    monkeypatch.setattr(keys, "authenticate", down)
    response = bud.get("/memories")
    assert (refusal(response, 503)["code"], response["Retry-After"]) == ("unavailable", "5")
