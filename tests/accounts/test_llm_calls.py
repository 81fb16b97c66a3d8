import json
from datetime import timedelta
from email.utils import format_datetime

import pytest
import time_machine
from django.utils import timezone
from hypothesis import given
from hypothesis import strategies as st

from accounts import llm_config, llm_usage
from accounts.llm import ask_json
from inference.llm import client
from inference.llm.client import Completion, json_in, retry_after
from inference.llm.errors import LlmFailure, Reason
from tests.callers import at_once
from tests.llm_server import KEY, Raw, completion, endless, fault, running_llm

GOOD = {"answer": 42}


def _answer(found):
    if not isinstance(found, dict) or "answer" not in found:
        raise ValueError
    return found["answer"]


def ask(team, **options):
    return ask_json(team, "Answer in JSON.", {"question": "Why?"}, validate=_answer, **options)


def failure(team, **options):
    with pytest.raises(LlmFailure) as raised:
        ask(team, **options)
    return raised.value


@pytest.fixture
def waits(monkeypatch):
    waited = []
    monkeypatch.setattr(client, "sleep", waited.append)
    return waited


def test_question_goes_with_key_and_model_and_is_counted(llm, team, other_team):
    llm.script(completion(GOOD, tokens=321))
    assert ask(team) == client.Answer(42, 321)
    [asked] = llm.requests
    assert (asked.headers["authorization"], asked.body["model"]) == (f"Bearer {KEY}", "test-model")
    assert (llm_usage.today(team).tokens, llm_usage.today(other_team).tokens) == (321, 0)


def test_tokens_are_estimated_where_the_server_reports_none(llm, team):
    llm.script(completion(GOOD, tokens=None))
    assert ask(team).tokens == llm_usage.today(team).tokens == 15


@given(
    st.dictionaries(st.text(), st.text()),
    st.sampled_from(["%s", "```json\n%s\n```", "See [1]:\n```\n%s\n```\nBye", "<think>{a}</think>%s", "Sure: %s."]),
)
def test_json_is_found_in_any_wrapping(value, wrapping):
    assert json_in(Completion(wrapping % json.dumps(value))) == value


FAULTS = {
    "server error": (fault(503, KEY), Reason.SERVER_ERROR),
    "rate limit": (fault(429), Reason.RATE_LIMITED),
    "prose": ("I cannot help.", Reason.BAD_ANSWER),
    "broken": ('{"all": [{"answer": 1}, {"ans', Reason.BAD_ANSWER),
    "wrong shape": ({"other": 1}, Reason.BAD_ANSWER),
    "deep": ("[" * 100_000, Reason.BAD_ANSWER),
    "html": (Raw(body=b"<html>\xff"), Reason.BAD_ANSWER),
    "no choices": (Raw(body=b'{"choices": [], "usage": {"total_tokens": -5}}'), Reason.BAD_ANSWER),
    "endless": (endless(), Reason.BAD_ANSWER),
    "dropped": (Raw(body=b"{", headers={"Content-Length": "99"}), Reason.UNREACHABLE),
}


@pytest.mark.parametrize(("reply", "reason"), FAULTS.values(), ids=FAULTS)
def test_fault_is_retried_but_not_for_ever(llm, team, reply, reason):
    llm.script(reply, GOOD, reply)
    assert ask(team).value == 42
    failed = failure(team)
    assert (failed.reason, len(llm.requests)) == (reason, 2 + client.TRIES)
    assert KEY not in failed.message
    assert "127.0.0.1" not in failed.message


def test_answer_that_trickles_times_out(llm, team):
    llm.script(endless(b" ", pause_seconds=0.02))
    assert failure(team, seconds=0.3).reason == Reason.TIMED_OUT


def test_retry_after_is_waited_for(llm, team, waits):
    llm.script(fault(429, Retry_After=7), GOOD)
    assert (ask(team).value, waits) == (42, [7])


def test_long_retry_after_becomes_a_pause(llm, team, waits):
    llm.script(fault(429, Retry_After=1800))
    assert (failure(team).reason, waits, len(llm.requests)) == (Reason.RATE_LIMITED, [], 1)
    assert llm_usage.pause_of(team).paused_until > timezone.now() + timedelta(minutes=29)


def test_retry_after_may_be_a_date_or_junk():
    assert 50 < retry_after(format_datetime(timezone.now() + timedelta(minutes=1), usegmt=True)) <= 60
    assert [retry_after(junk) for junk in ("", "soon", "-3", "nan", "inf")] == [0] * 5


@pytest.mark.parametrize("option", ["response_format", "temperature", "max_tokens"])
def test_option_that_the_server_refuses_is_left_out(llm, team, option):
    complaint = "Use max_completion_tokens." if option == "max_tokens" else f"Unsupported: {option}"
    llm.script(lambda asked: fault(400, complaint) if option in asked.body else GOOD)
    assert (ask(team).value, len(llm.requests)) == (42, 2)


def test_refused_key_is_not_retried_and_pauses_that_team_for_a_while(llm, team, other_team):
    llm.script(fault(401, f"Wrong key {KEY}"), GOOD)
    assert failure(team).message == "The LLM refused the key (HTTP 401)."
    assert (failure(team).reason, len(llm.requests)) == (Reason.PAUSED, 1)
    assert ask(other_team).value == 42
    with time_machine.travel(timezone.now() + timedelta(minutes=6)):
        assert ask(team).value == 42


def test_only_several_bad_answers_in_a_row_pause(llm, team):
    llm.script("No.")
    assert [failure(team).reason for _ in range(4)] == [Reason.BAD_ANSWER] * 3 + [Reason.PAUSED]


def test_redirect_is_not_followed(llm, team):
    with running_llm() as elsewhere:
        llm.script(fault(307, Location=elsewhere.url))
        assert (failure(team).reason, elsewhere.requests) == (Reason.REFUSED, [])


def test_no_credential_or_proxy_comes_from_elsewhere(llm, team, settings, monkeypatch, tmp_path):
    (tmp_path / "netrc").write_text("default login ana password hunter2\n")
    settings.LLM_KEY = ""
    llm.script(GOOD)
    with running_llm() as proxy:
        address = f"http://ana:hunter2@127.0.0.1:{proxy.server_port}"
        found = {"NETRC": tmp_path / "netrc", "OPENAI_API_KEY": "sk-other", "http_proxy": address, "no_proxy": ""}
        for name, value in found.items():
            monkeypatch.setenv(name, str(value))
        ask(team)
    assert proxy.requests == []
    assert not {"authorization", "proxy-authorization"} & llm.requests[0].headers.keys()


def test_spent_budget_stops_calls_until_the_next_day(llm, team):
    llm_config.change({"daily_tokens": 1000}, by="test")
    llm.script(completion(GOOD, tokens=900))
    ask(team)
    assert llm.requests[0].body["max_tokens"] < 1000
    assert (failure(team).reason, len(llm.requests)) == (Reason.OVER_BUDGET, 1)
    with time_machine.travel(timezone.now() + timedelta(days=1)):
        assert ask(team).value == 42


@pytest.mark.django_db(transaction=True)
def test_parallel_calls_cannot_spend_the_same_tokens(team):
    def reserve(_):
        try:
            return llm_usage.TokenMeter(team, 3000).reserve(500, 500)
        except LlmFailure:
            return 0

    assert sorted(at_once(6, reserve)) == [0, 0, 0, 500, 500, 500]
    assert llm_usage.today(team).tokens == 3000


def test_no_secret_is_sent(llm, team):
    llm.script(GOOD)
    data = {"turns": [{"text": "card is 4111 1111 1111 1111\nmy password is hunter2x"}], "wifi_password": "sunshine"}
    ask_json(team, "Answer in JSON.", data, validate=_answer)
    assert llm.requests[0].data == {
        "turns": [{"text": "card is [secret: card number]\nmy password is [secret: password]"}],
        "wifi_password": "[secret: password]",
    }


SCHEMA = {"type": "object", "properties": {"answer": {"type": "integer"}}, "required": ["answer"]}


def format_of(asked):
    return asked.body.get("response_format", {}).get("type")


@pytest.mark.parametrize("known", ["json_schema", "json_object", None])
def test_schema_gives_way_to_what_the_server_knows(llm, team, known):
    llm.script(lambda asked: GOOD if format_of(asked) == known else fault(400, "Unknown response_format"))
    assert ask(team, schema=SCHEMA).value == 42
    order = ["json_schema", "json_object", None]
    assert [format_of(asked) for asked in llm.requests] == order[: order.index(known) + 1]


def test_schema_is_strict_only_where_openai_would_take_that(llm, team):
    llm.script(GOOD)
    closed = SCHEMA | {"additionalProperties": False}
    for schema in (closed, SCHEMA, closed | {"properties": {"answer": {"anyOf": [SCHEMA]}}}):
        ask(team, schema=schema)
    assert [asked.body["response_format"]["json_schema"]["strict"] for asked in llm.requests] == [True, False, False]


@pytest.mark.parametrize(
    "complaint",
    [
        "This model's maximum context length is 4096 tokens. However, you requested 8300 tokens.",
        "'max_tokens' or 'max_completion_tokens' is too large: 8192.",
    ],
)
def test_limit_is_halved_until_it_fits_the_context(llm, team, complaint):
    llm.script(lambda asked: fault(400, complaint) if asked.body["max_tokens"] > 4000 else GOOD)
    assert ask(team, schema=SCHEMA).value == 42
    assert [asked.body["max_tokens"] for asked in llm.requests] == [8192, 4096, 2048]
    assert format_of(llm.requests[-1]) == "json_schema"


TOO_LONG = {
    "cut off": (completion(GOOD, finish_reason="length"), 1),
    "refused": (fault(400, "The request exceeds the available context size"), 5),
    "refused by a proxy": (fault(413), 1),
    "truncated": (completion(GOOD, prompt_tokens=2050), 1),
    "truncated a little": (completion(GOOD, prompt_tokens=4096), 1),
}


@pytest.mark.parametrize(("reply", "requests"), TOO_LONG.values(), ids=TOO_LONG)
def test_what_is_too_long_is_not_retried_and_pauses_nothing(llm, team, reply, requests):
    llm.script(reply)
    for _ in range(llm_usage.BAD_ANSWERS_BEFORE_PAUSE + 1):
        llm.requests.clear()
        with pytest.raises(LlmFailure) as raised:
            ask_json(team, "Answer in JSON.", "word " * 4200, validate=_answer)
        assert (raised.value.reason, len(llm.requests)) == (Reason.TOO_LONG, requests)


@pytest.mark.parametrize(
    ("prompt", "tokens"),
    [("word " * 3000, 3010), ("достопримечательность " * 500, 1000), ("-" * 40_000, 700), ("word " * 3000, 10)],
    ids=["English", "long words", "a ruler", "a placeholder"],
)
def test_prompt_that_takes_few_tokens_is_not_taken_for_truncated(prompt, tokens):
    assert not client.was_truncated(prompt, tokens)


@pytest.mark.parametrize(
    ("reply", "words"),
    [
        (Raw(429, b'{"error": {"code": "insufficient_quota"}}'), "no credit"),
        (fault(402), "no credit"),
        (fault(404), "retired"),
    ],
)
def test_lack_of_credit_and_a_missing_model_are_named_and_not_retried(llm, team, reply, words):
    llm.script(reply)
    assert words in failure(team).message
    assert len(llm.requests) == 1
