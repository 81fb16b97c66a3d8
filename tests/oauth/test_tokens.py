from datetime import timedelta

import pytest
import time_machine
from django.core import serializers
from django.test import Client
from django.utils import timezone
from oauth2_provider.models import AccessToken, RefreshToken

from accounts.models import AuditEvent, Key, Member, Team
from erase.member import delete_member
from language.secrets import mask
from tests.callers import at_once, ok, refusal
from tests.dashboard.browser import Reader
from tests.oauth.assistant import RESOURCE, Assistant, refused, register


def later(**span):
    return time_machine.travel(timezone.now() + timedelta(**span))


def test_a_token_is_a_pinned_key_that_works_at_mcp_alone(assistant, ana, bud, settings):
    bud.remember("The boiler is bud's secret")
    tokens = assistant.connect(ana)
    key = Key.objects.get(label="Helper")
    assistant.said(tokens, "remember", content="The boiler was serviced")
    assert key.prefix in serializers.serialize("json", [AuditEvent.objects.latest("pk")])
    assert "secret" not in assistant.said(tokens, query="boiler", scopes=["*"])
    assert assistant.send(tokens, path="/mcp?scope=shared&tools=memories").status_code == 200
    assert assistant.send(tokens, path="/mcp?scope=agent:bud").status_code == 403
    assert assistant.send(tokens, headers={"Brainkeep-Agent": "bud"}).status_code == 403
    rest = Client().get("/api/v1/scopes", headers={"Authorization": f"Bearer {tokens['access_token']}"})
    assert "/mcp alone" in refusal(rest, 401)["message"]
    settings.RATE_LIMIT = 1
    assert [assistant.send(tokens).status_code for _ in range(2)][-1] == 429


def test_refreshing_counts_towards_the_rate_limit(assistant, eli, settings):
    settings.RATE_LIMIT = 1
    tokens = ok(assistant.refresh(assistant.connect(eli)))
    response = assistant.refresh(tokens)
    assert "temporarily_unavailable" in refused(response, 429) and int(response["Retry-After"]) > 0
    settings.RATE_LIMIT = 0
    ok(assistant.refresh(tokens))


def test_a_connection_that_only_reads_lists_no_tool_that_writes(assistant, eli):
    def hints(tokens):
        headers = {"Authorization": f"Bearer {tokens['access_token']}", "Accept": "application/json, text/event-stream"}
        answer = assistant.mcp.post("/mcp", json={"jsonrpc": "2.0", "id": 1, "method": "tools/list"}, headers=headers)
        return {tool["annotations"]["readOnlyHint"] for tool in ok(answer)["result"]["tools"]}

    tokens = assistant.connect(eli)
    assert hints(tokens) == {True, False}
    Key.objects.filter(label="Helper").update(read_only=True)
    assert hints(tokens) == {True}
    assert "Nothing was changed" in assistant.said(tokens, "remember", content="The boiler was serviced")


def test_tokens_are_stored_as_digests_and_masked_in_text(assistant, eli):
    first = assistant.connect(eli)
    tokens = ok(assistant.refresh(first))
    stored = serializers.serialize("json", [*AccessToken.objects.all(), *RefreshToken.objects.all()])
    for token in (first["refresh_token"], tokens["access_token"], tokens["refresh_token"]):
        assert token not in stored + mask(f"It sent {token} today")


def test_a_code_needs_its_verifier_redirect_resource_and_client(assistant, eli):
    code = assistant.code(eli)
    assert "code_verifier does not match" in refused(assistant.redeem(code, code_verifier="x" * 43))
    assert "Mismatching redirect" in refused(assistant.redeem(code, redirect_uri="https://assistant.example/other"))
    assert "invalid_target" in refused(assistant.redeem(code, resource="https://other.example/mcp"))
    assert "not known" in refused(assistant.redeem(code, client_id=ok(register())["client_id"]))
    assert "NUL" in refused(assistant.redeem("\0"))
    assert "unsupported_grant_type" in refused(assistant.redeem(code, grant_type="password"))
    with later(minutes=2):
        assert "expired" in refused(assistant.redeem(code))
    assert assistant.redeem(code, resource=f"{RESOURCE}?scope=shared").status_code == 200


def test_a_replayed_code_ends_the_connection(assistant, eli):
    code = assistant.code(eli)
    tokens = ok(assistant.redeem(code))
    assert "code was used before" in refused(assistant.redeem(code))
    assert "revoked" in assistant.turned_away(tokens)


def test_a_token_is_bound_to_the_address_that_it_was_given_for(assistant, eli):
    tokens = assistant.connect(eli, {"resource": None})
    assert "not for http://localhost/mcp" in assistant.turned_away(tokens, headers={"Host": "localhost"})
    assert "invalid_target" in refused(assistant.refresh(tokens, resource="https://other.example/mcp"))


def test_a_token_expires_and_a_connection_lasts_while_it_is_refreshed(assistant, eli):
    tokens = assistant.connect(eli)
    for days in (20, 40):
        with later(days=days):
            assert "token has expired" in assistant.turned_away(tokens)
            tokens = ok(assistant.refresh(tokens))
            assert assistant.send(tokens).status_code == 200
    with later(days=71):
        assert "expired" in refused(assistant.refresh(tokens))


@pytest.fixture
def clock():
    with time_machine.travel(timezone.now(), tick=False) as stopped:
        yield stopped


def test_a_retried_refresh_gets_the_current_tokens(assistant, eli, clock):
    first = assistant.connect(eli)
    second = ok(assistant.refresh(first, scope="read"))
    clock.shift(29)
    assert ok(assistant.refresh(first)) == second | {"expires_in": 3600 - 29}
    third = ok(assistant.refresh(second))
    assert ok(assistant.refresh(first)) == third != second
    assert assistant.send(third).status_code == 200


def test_a_retry_is_for_the_same_client_and_a_standing_connection(assistant, eli, clock):
    first = assistant.connect(eli)
    second = ok(assistant.refresh(first))
    assert "not known" in refused(assistant.refresh(first, client_id=ok(register())["client_id"]))
    assistant.post("/oauth/revoke", token=second["refresh_token"])
    assert "revoked" in refused(assistant.refresh(first))


def test_a_refresh_token_replayed_later_ends_the_connection(assistant, eli, clock):
    first = assistant.connect(eli)
    second = ok(assistant.refresh(first))
    assert "replaced" in assistant.turned_away(first)
    clock.shift(29)
    ok(assistant.refresh(first))
    clock.shift(1)
    assert "refresh token was used before" in refused(assistant.refresh(first))
    assert "revoked" in assistant.turned_away(second)
    assert "revoked" in refused(assistant.refresh(second))


def test_in_parallel_a_code_works_once_and_refreshes_agree(transactional_db, eli, clock):
    Team.objects.update(allows_oauth=True)
    assistant = Assistant(None)
    code, tokens = assistant.code(eli), assistant.connect(eli)
    assert sorted(at_once(2, lambda _: assistant.redeem(code).status_code)) == [200, 400]
    one, other = at_once(2, lambda _: ok(assistant.refresh(tokens)))
    assert one == other
    ok(assistant.refresh(one))


def test_it_is_listed_and_revoked_as_a_key(assistant, eli, ana):
    tokens = assistant.connect(eli)
    assert "OAuth: assistant.example" in Reader(eli).see("/settings")
    assert "assistant.example" in Reader(ana).see("/admin/accounts/key/")
    Reader(eli).do(f"/settings/keys/{Key.objects.get(label='Helper').prefix}/revoke")
    assert "revoked" in assistant.turned_away(tokens)
    assert "revoked" in refused(assistant.refresh(tokens))


def test_a_client_can_end_its_own_connection(assistant, eli):
    tokens = assistant.connect(eli)
    assert assistant.post("/oauth/revoke", token=tokens["refresh_token"]).status_code == 200
    assert Key.objects.get(label="Helper").state == "revoked"


def test_it_stops_with_its_team_and_its_member(assistant, eli, ana):
    tokens = assistant.connect(eli)
    for rows, field in [(Team.objects.all(), "allows_oauth"), (Member.objects.filter(name="eli"), "is_active")]:
        rows.update(**{field: False})
        assert "switched off" in assistant.turned_away(tokens)
        assert "switched off" in refused(assistant.refresh(tokens))
        rows.update(**{field: True})
    assert assistant.send(tokens).status_code == 200
    delete_member(ana.principal.user, eli.principal)
    assert "not known" in assistant.turned_away(tokens)
    assert "not known" in refused(assistant.refresh(tokens))
