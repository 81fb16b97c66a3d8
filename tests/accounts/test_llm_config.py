import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User

from accounts import llm, llm_config
from accounts.models import AuditEvent, LlmConfig
from accounts.teams import add_member
from brainkeep.doctor import llm as doctor
from config import environment
from inference.llm.endpoint import GEMINI_URL, Endpoint
from inference.llm.errors import LlmFailure
from tests.callers import Caller, ok, refusal
from tests.erase.residue import erase_subject
from tests.llm_server import KEY, fault

URL = "http://127.0.0.1:1/v1/chat/completions"
PAGE = "/admin/accounts/llmconfig/1/change/"


@pytest.fixture
def root(team):
    return Caller(add_member(team, User.objects.create_superuser("root"), "admin"))


def in_use():
    return llm_config.current().endpoint


def test_nothing_is_on_by_default(ana, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    config = ok(ana.get("/config"))
    assert (config["llm_configured"], config["llm_extraction"], in_use()) == (False, False, None)


def test_key_alone_means_gemini(db, settings):
    settings.LLM_KEY = KEY
    assert in_use() == Endpoint(GEMINI_URL, KEY, "gemini-flash-latest")


def test_only_a_server_admin_sets_the_llm(root, ana, bud):
    for caller in (ana, bud, root.with_key(read_only=True), root.with_key(pinned_scopes=["shared"])):
        refusal(caller.patch("/config", llm_url=URL), 403)
        refusal(caller.patch("/config", llm_daily_tokens=5), 403)
    assert in_use() is None
    assert ok(root.patch("/config", llm_url=URL, llm_key=KEY, llm_model="small"))["llm_url"] == URL
    assert in_use() == Endpoint(URL, KEY, "small")
    assert ok(ana.get("/config"))["llm_url"] is None
    for caller in (bud, root.with_key(pinned_scopes=["shared"])):
        shown = {name: value for name, value in ok(caller.get("/config")).items() if value is not None}
        assert shown == {"llm_configured": True, "llm_key_set": True, "llm_model": "small", "llm_extraction": False}


def test_team_admin_switches_extraction_for_that_team_alone(ana, eli, other_team):
    refusal(eli.patch("/config", llm_extraction=True), 403)
    ok(ana.patch("/config", llm_extraction=True))
    other_team.refresh_from_db()
    assert (ok(ana.get("/config"))["llm_extraction"], other_team.llm_extraction) == (True, False)
    assert AuditEvent.objects.get(action="team.change").details["llm_extraction"] is True


def test_key_is_never_shown(root):
    answers = [root.patch("/config", llm_url=URL, llm_key=KEY), root.get("/config")]
    answers += [root.patch("/config", llm_key=f"{KEY} x"), root.patch("/config", llm_url=f"{URL}?key={KEY}")]
    assert [answer.status_code for answer in answers] == [200, 200, 400, 400]
    assert AuditEvent.objects.get(action="llm.change").details == {"changed": ["key", "url"]}
    assert KEY not in str([[answer.content for answer in answers], list(AuditEvent.objects.values()), in_use()])


@pytest.mark.parametrize(("url", "left"), [(URL, Endpoint(URL, KEY)), (URL + "2", Endpoint(URL + "2")), (None, None)])
def test_stored_key_does_not_follow_to_another_url(root, url, left):
    ok(root.patch("/config", llm_url=URL, llm_key=KEY))
    ok(root.patch("/config", llm_url=url))
    assert in_use() == left


def test_environment_wins_and_borrows_no_stored_key(root, settings):
    ok(root.patch("/config", llm_url=URL, llm_key=KEY, llm_model="small"))
    settings.LLM_URL = URL + "2"
    assert in_use() == Endpoint(URL + "2")
    assert "environment" in refusal(root.patch("/config", llm_url=URL), 409)["message"]
    assert ok(root.patch("/config", llm_daily_tokens=5))["llm_daily_tokens"] == 5


@pytest.mark.parametrize("url", ["localhost:11434", "ftp://localhost/", "http://", "http://a:b@localhost/", "http://["])
def test_bad_url_is_refused(root, monkeypatch, url):
    assert "llm_url" in refusal(root.patch("/config", llm_url=url))["fields"]
    monkeypatch.setenv("BRAIN_LLM_URL", url)
    with pytest.raises(environment.BadSetting, match="BRAIN_LLM_URL"):
        environment.LLM_URL.read()


def test_admin_page_sets_keeps_and_drops_the_key_without_showing_it(root, client):
    client.force_login(root.principal.user)
    assert client.get("/admin/accounts/llmconfig/").url == PAGE
    form = {"url": URL, "daily_tokens": 5}
    refused = client.post(PAGE, {**form, "url": "nowhere", "new_key": KEY})
    assert "chat-completions URL, like" in refused.text
    client.post(PAGE, {**form, "new_key": KEY})
    client.post(PAGE, {**form, "model": "small"})
    assert in_use() == Endpoint(URL, KEY, "small")
    assert KEY not in refused.text + client.get(PAGE).text + str(list(LogEntry.objects.values()))
    client.post(PAGE, {**form, "url": URL + "2"})
    assert in_use() == Endpoint(URL + "2")


def test_stored_key_is_encrypted_under_the_encryption_key_alone(root, settings):
    settings.ENCRYPTION_KEY = "a key of its own"
    ok(root.patch("/config", llm_url=URL, llm_key=KEY))
    settings.SECRET_KEY = "another"

    assert KEY not in str(list(LlmConfig.objects.values()))
    assert (in_use(), doctor.key().status) == (Endpoint(URL, KEY), "ok")


@pytest.mark.parametrize(
    ("mend", "left"), [({"new_key": KEY}, Endpoint(URL, KEY)), ({"remove_key": "on"}, Endpoint(URL))]
)
def test_key_that_cannot_be_decrypted_is_reported_until_it_is_mended(root, team, client, settings, mend, left):
    ok(root.patch("/config", llm_url=URL, llm_key=KEY))
    settings.ENCRYPTION_KEY = "another"
    client.force_login(root.principal.user)
    client.post(PAGE, {"url": URL, "daily_tokens": 5})

    with pytest.raises(LlmFailure) as failure:
        llm.ask_json(team, "", {}, validate=str)
    told = [client.get(PAGE).text, client.get("/settings/team").text, ok(root.get("/config"))["llm_last_failure"]]
    assert all("cannot be decrypted" in text for text in [*told, doctor.key().message, failure.value.message])
    assert (in_use(), doctor.key().status) == (None, "failed")

    client.post(PAGE, {"url": URL, "daily_tokens": 5, **mend})
    assert (in_use(), doctor.key().status) == (left, "ok")


def test_team_admin_has_the_switch_and_usage_pages_but_not_the_settings(ana, team, client):
    LlmConfig.objects.create()
    client.force_login(ana.principal.user)
    assert client.get("/admin/accounts/llmconfig/").status_code == 403
    assert client.post(PAGE, {"url": URL, "daily_tokens": 5}).status_code == 403
    assert client.get("/admin/accounts/llmusage/").status_code == 200
    client.post(f"/admin/accounts/team/{team.pk}/change/", {"time_zone": "UTC", "llm_extraction": "on"})
    assert ok(ana.get("/config"))["llm_extraction"] is True


def test_admin_tests_the_llm_and_an_answer_ends_the_pause(llm, ana, eli):
    for caller in (eli, ana.with_key(read_only=True), ana.with_key(pinned_scopes=["shared"])):
        refusal(caller.post("/config/test"), 403)
    llm.script(fault(401), {"ok": True})
    failed = ok(ana.post("/config/test"))
    assert failed == {"ok": False, "message": "The LLM refused the key (HTTP 401).", "reason": "refused"}
    config = ok(ana.get("/config"))
    assert config["llm_paused_until"] and not config["llm_last_success_at"]
    assert ok(ana.post("/config/test"))["ok"]
    config = ok(ana.get("/config"))
    assert config["llm_last_success_at"] and not config["llm_paused_until"]


def test_testing_no_llm_says_so(ana):
    assert ok(ana.post("/config/test"))["reason"] == "not_configured"


def test_team_admin_sets_and_removes_instructions(ana, eli):
    refusal(eli.patch("/config", llm_instructions="Keep all."), 403)
    refusal(ana.patch("/config", llm_instructions="x" * 2001), 400)
    assert ok(ana.patch("/config", llm_instructions="Keep orders."))["llm_instructions"] == "Keep orders."
    assert ok(eli.get("/config"))["llm_instructions"] is None
    assert ok(ana.patch("/config", llm_extraction=True))["llm_instructions"] == "Keep orders."
    assert ok(ana.patch("/config", llm_instructions=None))["llm_instructions"] is None


def test_instructions_stay_out_of_the_audit_log(ana, team, client):
    ok(ana.patch("/config", llm_instructions="Keep orders."))
    client.force_login(ana.principal.user)
    client.post(f"/admin/accounts/team/{team.pk}/change/", {"time_zone": "UTC", "llm_instructions": "Keep dates."})
    assert ok(ana.get("/config"))["llm_instructions"] == "Keep dates."
    assert [event.details["llm_instructions"] for event in AuditEvent.objects.filter(action="team.change")] == [
        True
    ] * 2


def test_erased_name_leaves_the_instructions(ana):
    ok(ana.patch("/config", llm_instructions="Keep all that Quillon orders."))
    erase_subject(ana, "Quillon")
    assert "Quillon" not in ok(ana.get("/config"))["llm_instructions"]
