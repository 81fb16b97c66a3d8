"""The log of a real server. Each test ends by reading all of it, and Postgres's, for what must not be there."""

import re
import socket

import httpx
import pytest
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from testkit.server import use_link, wait_until
from tests.monitoring.helpers import CANARY, METRICS_KEY

MEMORY = {"content": f"The {CANARY} valve leaks.", "type": "world", "tags": [CANARY]}


@pytest.fixture(autouse=True)
def nothing_leaks(watched):
    yield
    home = watched.server.home
    logs = watched.log + (home / "postgres.log").read_text()
    secrets = [(home / name).read_text().strip() for name in ("secret-key", "encryption-key", "database-password")]
    for secret in (CANARY, METRICS_KEY, watched.key[16:], watched.link.rpartition("/")[2], *secrets):
        assert secret not in logs
    assert all({"time", "level", "logger", "message"} <= line.keys() for line in watched.lines())


def test_request_has_one_line_with_its_route_and_caller(watched):
    response = watched.http.get(f"/api/v1/entities/{CANARY}/", params={"scope": "agent:assistant"})
    line = watched.line_of(response)
    assert (line["method"], line["route"], line["status"]) == ("GET", "/api/v1/entities/<id>", response.status_code)
    assert (line["team"], line["key"]) == (1, watched.key[:15])
    assert line["duration_ms"] > 0
    assert watched.lines(request_id=line["request_id"]) == [line]


@pytest.mark.parametrize("given", ["a1", "3f2c8a1e-5b7d-4c39-9a60-0d1e2f3a4b5c", "Root=1-67891233-abcdef"])
def test_sane_id_is_kept(watched, given):
    response = watched.http.get("/api/v1/memories", headers={"X-Request-ID": given})
    assert watched.line_of(response)["request_id"] == given


@pytest.mark.parametrize("given", ["", f"two {CANARY}", f'"{CANARY}"', CANARY * 20, "KEY"])
def test_other_id_is_replaced(watched, given):
    response = watched.http.get("/api/v1/memories", headers={"X-Request-ID": given.replace("KEY", watched.key)})
    assert re.fullmatch("[0-9a-f]{24}", watched.line_of(response)["request_id"])


def test_refusals_are_logged_without_what_was_sent(watched):
    http, forged = watched.http, f'{CANARY}%0A{{"level":"error"}}'
    for response, status, route in [
        (http.get(f"/api/v1/{forged}?q={forged}"), 404, "unmatched"),
        (http.get(f"/{forged}"), 404, "unmatched"),
        (http.get(f"/static/{forged}"), 404, "/static/<file>"),
        (http.get(f"/sign-in/{forged}"), 410, "/sign-in/<token>"),
        (http.post(f"/sign-in/{forged}", headers={"Origin": f"http://{CANARY}.test"}), 403, "/sign-in/<token>"),
        (http.get("/sign-in", headers={"Host": f"{CANARY}.test"}), 400, "/sign-in"),
        (http.get("/api/v1/memories", headers={"Authorization": f"Bearer {CANARY}"}), 401, "/api/v1/memories"),
        (http.post("/api/v1/imports", headers={"Authorization": f"Bearer {CANARY}"}), 401, "/api/v1/imports"),
        (http.post("/api/v1/memories", json={**MEMORY, "type": CANARY}), 400, "/api/v1/memories"),
    ]:
        line = watched.line_of(response)
        assert (line["status"], line["route"]) == (status, route)
    assert watched.line(logger="django.security.DisallowedHost")["error"][0]["type"].endswith("DisallowedHost")


def test_what_is_not_http_is_logged_without_its_bytes(watched):
    with socket.create_connection(("127.0.0.1", watched.server.port)) as raw:
        raw.sendall(f"{CANARY}\r\n\r\n".encode())
        assert b"400" in raw.recv(100)
    assert watched.line(logger="uvicorn.error")["level"] == "warning"


def test_mcp_call_names_its_tool_and_caller(watched):
    line = watched.line_of(watched.tool("recall", query=CANARY))
    assert (line["route"], line["tool"], line["team"], line["key"]) == ("/mcp", "recall", 1, watched.key[:15])
    assert "tool" not in watched.line_of(watched.tool(CANARY))
    for message in (
        {"jsonrpc": CANARY},
        {"jsonrpc": "2.0", "id": CANARY, "method": CANARY},
        {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": [CANARY], "arguments": CANARY}},
        {"jsonrpc": "2.0", "method": "notifications/progress", "params": {"progress": CANARY}},
    ):
        watched.line_of(watched.mcp(message))


def test_500_quotes_the_id_under_which_its_stack_is_logged(watched):
    with watched.failing_inserts("memories_memory"):
        response = watched.http.post("/api/v1/memories", json=MEMORY)
        by_mcp = watched.tool("remember", content=MEMORY["content"])
    assert (response.status_code, watched.line_of(response)["level"]) == (500, "error")
    for each in (response, by_mcp):
        assert each.headers["X-Request-ID"] in each.text
        ours, cause = watched.line(request_id=each.headers["X-Request-ID"], message="A request failed")["error"]
        assert (cause["type"], cause["message"]) == ("psycopg.errors.InvalidTextRepresentation", "SQLSTATE 22P02")
        assert any(frame.startswith("memories.") for frame in ours["stack"])


def test_pages_and_sockets_name_the_person(watched):
    url = watched.server.url
    with httpx.Client(base_url=url, timeout=60, trust_env=False) as browser:
        assert watched.line_of(use_link(browser, watched.link).history[0])["route"] == "/sign-in/<token>"
        line = watched.line_of(browser.get("/memories", params={"q": CANARY}))
        assert (line["route"], line["status"], line["user"], line["team"]) == ("/memories", 200, 1, 1)
        cookie = f"brainkeep_session={browser.cookies['brainkeep_session']}"
    address = f"ws{url[4:]}/live?team=1&scope={CANARY}"
    with connect(address, origin=url, additional_headers={"Cookie": cookie}, proxy=None) as live:
        live.recv(timeout=60)
    line = watched.line_of(live.response)
    assert (line["method"], line["route"], line["status"], line["user"]) == ("WEBSOCKET", "/live", 101, 1)
    with pytest.raises(InvalidStatus):
        connect(address, origin=f"http://{CANARY}.test", proxy=None)
    watched.line(method="WEBSOCKET", status=403)


def test_failed_page_shows_its_id(watched):
    link = re.search(r"http://\S+", watched.server.command("signin").stdout)[0]
    with watched.failing_inserts("django_session"), httpx.Client(timeout=60, trust_env=False) as browser:
        response = use_link(browser, link)
    assert response.status_code == 500
    assert response.headers["X-Request-ID"] in response.text
    assert watched.line(request_id=response.headers["X-Request-ID"], logger="django.request")["error"]
    assert link.rpartition("/")[2] not in watched.log


def test_failing_job_is_logged_under_the_request_that_started_it(watched):
    with watched.failing_inserts("memories_chunk"):
        response = watched.http.post("/api/v1/memories/batch", json={"memories": [MEMORY], "background": True})
        line = watched.line(request_id=response.headers["X-Request-ID"], logger="accounts.jobs", level="error")
    assert (line["job"], line["team"]) == (response.json()["job"]["id"], 1)
    assert line["error"][-1]["message"] == "SQLSTATE 22P02"


def test_import_of_a_broken_file_is_logged_without_its_name_or_text(watched):
    upload = {"file": (f"{CANARY}.jsonl", f'{{"content": "{CANARY}"}}\n{{{CANARY}'.encode())}
    response = watched.http.post("/api/v1/imports", files=upload)
    assert watched.line(request_id=response.headers["X-Request-ID"], message="task")["kind"] == "import"


def test_failing_task_leaves_its_values_in_neither_log_nor_queue(watched):
    watched.queue(f"'memories.tasks.expire_attention', {CANARY}=1")
    line = watched.line(message="task failed", task="memories.tasks.expire_attention")
    assert line["error"][0]["type"] == "TypeError"
    stored = "SELECT decode(result, 'base64') FROM django_q_task WHERE NOT success AND func LIKE '%expire_attention'"
    wait_until(lambda: watched.sql(stored))
    [(result,)] = watched.sql(stored)
    assert b"TypeError" in result
    assert CANARY.encode() not in result


def test_probes_that_pass_are_not_logged(watched):
    probes = [watched.http.get(path).headers["X-Request-ID"] for path in ("/healthz", "/readyz")]
    watched.line_of(watched.http.get("/api/v1/memories"))
    assert not any(each in watched.log for each in probes)
