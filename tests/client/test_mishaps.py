"""The client on its own: odd input, and servers that are down, newer, degraded or not Brainkeep at all."""

import json

import click
import pytest

from brain_client import Brain, InvalidRequestError, ServerError
from brain_client.cli.stdin import decode

EPISODIC = ("--type", "episodic")
MEMORY = {
    "id": "5f0c1b2a-0000-4000-8000-000000000000",
    "content": "Backups run at 02:00",
    "title": None,
    "speaker": None,
    "occurred_at": "2024-06-12T15:00:00Z",
    "score": 0.5,
}


def test_start_loads_neither_django_nor_the_slow_libraries(python):
    loaded = python("-c", "import sys, brain_client.cli; print(*sys.modules)").stdout.split()
    assert "click" in loaded
    assert not {"django", "httpx", "rich"} & set(loaded)


def test_server_that_is_down_gives_one_line(brain, dead_url, monkeypatch):
    monkeypatch.setenv("BRAIN_KEY", "some-key")
    done = brain("recall", "anything", "--url", dead_url)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (6, "", 1)
    assert dead_url in done.stderr and "brainkeep serve" in done.stderr


def test_missing_key_gives_one_line(brain, dead_url):
    done = brain("--url", dead_url, "store", "anything")
    assert (done.returncode, done.stderr.count("\n")) == (3, 1)
    assert "BRAIN_KEY" in done.stderr


def test_empty_scope_is_not_taken_for_the_default(brain, scripted):
    assert brain("store", "anything", "--scope", "").returncode == 2
    assert scripted.requests == []


def test_option_after_the_command_beats_the_one_before(brain, scripted):
    done = brain("--json", "--scope", "./a", "recall", "gate", *EPISODIC, "--scope", "./b")
    assert json.loads(done.stdout)["results"] == []
    assert scripted.requests[0][1]["scopes"] == ["./b"]


def test_degraded_answer_is_announced_beside_its_results(brain, scripted):
    scripted.answer = (200, {"results": [MEMORY], "degraded": ["embeddings"]})
    done = brain("recall", "backups", *EPISODIC)
    assert done.returncode == 0 and MEMORY["content"] in done.stdout
    assert "degraded (embeddings)" in done.stderr


def test_stored_text_cannot_steer_the_terminal(brain, scripted):
    content = "[bold]x[/nothing] :smile: \x1b[2J\x9b1m\u202e\r\nend"
    scripted.answer = (200, {"results": [MEMORY | {"content": content}], "degraded": []})
    assert r"[bold]x[/nothing] :smile: \x1b[2J\x9b1m\u202e end" in brain("recall", "x", *EPISODIC).stdout
    as_json = brain("recall", "x", *EPISODIC, "--json").stdout
    assert as_json.isascii() and json.loads(as_json)["results"][0]["content"] == content


def test_loopback_is_not_sent_through_a_proxy(scripted, dead_url, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", dead_url)
    monkeypatch.setenv("ALL_PROXY", dead_url)
    with Brain() as client:
        client.recall("anything")
    assert len(scripted.requests) == 1


def test_each_write_has_its_own_idempotency_key(scripted):
    scripted.answer = (201, MEMORY | {"results": [MEMORY]})
    with Brain() as client:
        client.remember("one")
        client.remember_batch(["two"])
    assert len({headers["Idempotency-Key"] for headers, _ in scripted.requests} - {None}) == 2


def test_field_of_a_newer_server_is_an_attribute(scripted):
    scripted.answer = (200, {"results": [MEMORY | {"colour": "teal"}], "took_ms": 3})
    with Brain() as client:
        answer = client.recall("anything")
    assert (answer.took_ms, answer[0].colour, answer[0].occurred_at.year) == (3, "teal", 2024)
    assert not hasattr(answer[0], "flavour")


@pytest.mark.parametrize("answer", [(200, "<html>"), (200, {}), (200, []), (307, ""), (404, "Nope"), (502, "<html>")])
def test_answer_of_another_program_is_a_server_error(scripted, answer):
    scripted.answer = answer
    with Brain(retries=0) as client:
        with pytest.raises(ServerError, match=f"answered {answer[0]}"):
            client.recall("anything")
        with pytest.raises(ServerError, match=f"answered {answer[0]}"):
            client.remember("anything")
    assert len(scripted.requests) == 2


def test_value_with_no_json_form_is_named(scripted):
    with Brain() as client, pytest.raises(InvalidRequestError, match="a bytes has no JSON form"):
        client.remember("anything", metadata={"blob": b""})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_standard_input_is_read_in_any_usual_encoding(encoding):
    assert decode("Zoë’s café costs 5 €".encode(encoding)) == "Zoë’s café costs 5 €"


@pytest.mark.parametrize("stdin", [b"  one  \ntwo", b"  one  \r\ntwo\r\n", b"  one  \rtwo\r", b"  one  \ntwo \n   \n"])
def test_standard_input_keeps_its_layout_whatever_ends_its_lines(brain, scripted, stdin):
    scripted.answer = (201, MEMORY | {"agent": "bud", "scope": "agent:bud"})
    assert brain("store", "-", stdin=stdin).returncode == 0
    assert scripted.requests[0][1]["content"] == "  one  \ntwo"


@pytest.mark.parametrize("data", [b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR", bytes(range(256))])
def test_binary_input_is_refused(data):
    with pytest.raises(click.BadParameter, match="not text"):
        decode(data)
