from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.utils import timezone
from oauth2_provider.cimd import SafeMetadataFetcher
from oauth2_provider.models import Application

from core import limits
from oauth import tasks
from tests.callers import ok
from tests.oauth.assistant import CALLBACK, RESOURCE, authorize_address, refused, register


def test_discovery_is_on_while_registration_is_off(team):
    for path in ("", "/mcp"):
        found = ok(Client().get(f"/.well-known/oauth-protected-resource{path}"))
        assert (found["resource"], found["authorization_servers"]) == (RESOURCE, ["http://testserver"])
    assert ok(Client().get("/.well-known/oauth-authorization-server"))["code_challenge_methods_supported"] == ["S256"]
    assert "No team on this server allows OAuth" in refused(register(), 403)


def test_discovery_names_the_public_url(assistant, settings):
    public = "https://brain.example"
    settings.OAUTH2_PROVIDER = settings.OAUTH2_PROVIDER | {"OIDC_ISS_ENDPOINT": public}
    challenge = assistant.mcp.post("/mcp?scope=shared&tools=facts").headers["WWW-Authenticate"]
    assert challenge == f'Bearer resource_metadata="{public}/.well-known/oauth-protected-resource/mcp"'
    assert ok(Client().get("/.well-known/oauth-protected-resource/mcp"))["resource"] == f"{public}/mcp"
    assert ok(Client().get("/.well-known/oauth-authorization-server"))["token_endpoint"] == f"{public}/oauth/token"


def test_pages_of_other_origins_may_call_all_but_the_consent_page(db):
    for path in ("/.well-known/oauth-authorization-server", "/oauth/register", "/oauth/token"):
        response = Client().options(path)
        assert (response.status_code, response["Access-Control-Allow-Origin"]) == (204, "*")
    assert Client().post("/oauth/token")["Access-Control-Allow-Origin"] == "*"
    assert "Access-Control-Allow-Origin" not in Client().get("/oauth/authorize")


def test_redirects_are_https_loopback_or_a_known_app(assistant):
    for uri in ("http://127.0.0.1:3000/cb", "http://localhost/cb", "http://[::1]/cb", "cursor://app.mcp/oauth"):
        assert register(redirect_uris=[uri]).status_code == 201, uri
    for uri in (
        *("http://assistant.example/", "javascript://x/%0aalert(1)", "https://a.example@b.example/", "https://[", 7),
        *(
            "https://a.example\\.b.example/",
            "https://ä.example/",
            "https://a.example:x/",
            f"{CALLBACK} http://b.example",
        ),
    ):
        assert refused(register(redirect_uris=[uri])).startswith("invalid_redirect_uri"), uri


def test_metadata_is_bounded(assistant):
    assert "1 to 10" in refused(register(redirect_uris=[CALLBACK] * 11))
    assert "8192 bytes" in refused(register(tos_uri="x" * 9000))
    assert "authorization_code" in refused(register(grant_types=["client_credentials"]))
    assert "JSON object" in refused(Client().post("/oauth/register", "[" * 5000, "application/json"))
    assert ok(register(client_name="a\0\u202eb" + "c" * 500))["client_name"] == "ab" + "c" * 97 + "…"


def test_a_registration_can_be_read_but_not_changed_or_used_as_a_token(assistant):
    client = ok(register())
    headers = {"Authorization": f"Bearer {client['registration_access_token']}"}
    assert Client().get(client["registration_client_uri"], headers=headers).status_code == 200
    assert Client().put(client["registration_client_uri"], headers=headers).status_code == 405
    assert assistant.turned_away({"access_token": client["registration_access_token"]})


def test_a_flood_shuts_out_only_its_own_address_and_pushes_out_only_unused_clients(assistant, eli, monkeypatch):
    monkeypatch.setattr(limits, "OAUTH_REGISTRATIONS_PER_ADDRESS", 4)
    monkeypatch.setattr(limits, "OAUTH_UNUSED_CLIENTS", 2)
    tokens = assistant.connect(eli)
    assert [register("192.0.2.1").status_code for _ in range(5)] == [201] * 4 + [429]
    assert register("192.0.2.2").status_code == 201
    assert Application.objects.count() == 3
    with time_machine.travel(timezone.now() + timedelta(days=8)):
        tasks.drop_expired()
        assert Application.objects.get().client_id == assistant.client_id
        assert (assistant.refresh(tokens).status_code, register("192.0.2.1").status_code) == (200, 201)


def test_a_client_with_a_secret_must_send_it(assistant, eli):
    client = ok(register(token_endpoint_auth_method="client_secret_post"))
    assistant.client_id = client["client_id"]
    code = assistant.code(eli)
    assert "secret is wrong" in refused(assistant.redeem(code, client_secret="guess"), 401)
    assert assistant.redeem(code, client_secret=client["client_secret"]).status_code == 200


@pytest.mark.parametrize(("redirect", "status"), [(CALLBACK, 200), ("http://assistant.example/callback", 400)])
def test_a_metadata_document_is_fetched_for_members_only_and_checked(assistant, eli, monkeypatch, redirect, status):
    fetched = []

    def fetch(self, client_id):
        fetched.append(client_id)
        return {"client_id": client_id, "client_name": "Documented", "redirect_uris": [redirect]}, 300

    monkeypatch.setattr(SafeMetadataFetcher, "fetch", fetch)
    assistant.client_id = f"https://assistant.example/{status}.json"
    assert Client().get(authorize_address(assistant.client_id)).status_code == 302
    assert assistant.redeem("guess").status_code == 401
    assert fetched == []
    assert assistant.page(eli, redirect_uri=redirect).status_code == status
    if status == 200:
        assert assistant.send(assistant.connect(eli)).status_code == 200
