from datetime import timedelta
from unittest.mock import patch

import flask
import httpx
import pytest
import time_machine
from allauth.socialaccount.providers.oauth2.client import OAuth2Client
from django.contrib.auth.models import User
from django.core.exceptions import ValidationError
from django.test import Client
from django.utils import timezone
from joserfc.jwk import OctKey, RSAKey
from oidc_provider_mock._app import OpenIDCode

from accounts import takeover
from accounts.models import AuditEvent, Member
from accounts.teams import add_member
from core.logs.formatters import JsonFormatter
from erase.member import delete_member
from sso.models import Identity, JoinRule, Provider, Requirement, validate_issuer
from testkit.server import free_port
from tests.dashboard.browser import signed_in
from tests.sso.codes import enrol, is_in

KIM = {"email": "kim@corp.example", "email_verified": True}


@pytest.fixture(autouse=True)
def rules(team, provider, ana):
    JoinRule.objects.create(team=team, provider=provider, kind="domain", value="Corp.example", role="viewer")
    JoinRule.objects.create(team=team, provider=provider, kind="group", value="ops", role="editor")


def kim():
    return Member.objects.get(name="kim")


def logged(caplog):
    return " ".join(JsonFormatter([], str).fields(record)["message"] for record in caplog.records)


def assert_refused(response, words, status=403):
    assert (response.status_code, words in response.text) == (status, True), response.text
    assert not is_in(response.client)


def test_strongest_rule_gives_the_role_and_the_role_follows_the_groups(sign_on):
    assert is_in(sign_on("k", **KIM, groups=["ops"]).client)
    assert kim().role == "editor"
    sign_on("k", **KIM)
    assert kim().role == "viewer"
    assert AuditEvent.objects.filter(who="sso:corp").count() == 2


@pytest.mark.parametrize(
    "claims",
    [
        {"email": "kim@corp.example"},
        {**KIM, "email_verified": False},
        {**KIM, "email": "kim@evil-corp.example"},
        {"groups": "devops"},
    ],
)
def test_somebody_unknown_gets_no_account(sign_on, claims):
    assert_refused(sign_on("k", **claims), f"as {claims.get('email', 'k')}, but no team here has let you in")
    assert User.objects.count() == 1


def test_matching_email_and_username_take_no_account_over(sign_on):
    User.objects.update(email=KIM["email"])
    sign_on("k", **KIM, preferred_username="Ana")
    assert Identity.objects.get().user.username == "Ana-2"


def test_member_links_the_provider_and_keeps_their_role(sign_on, ana, eli):
    sign_on("a", signed_in(ana.principal.user), **KIM)
    assert is_in(sign_on("a").client, "/admin/")
    taken = sign_on("a", signed_in(eli.principal.user))
    assert taken.status_code == 409 and "sign in with Corp, and unlink it there" in taken.text
    assert sign_on("b", signed_in(ana.principal.user)).status_code == 409


def test_settings_show_the_identity_and_how_each_member_signs_in(sign_on, ana):
    assert "<bdi>kim@corp.example</bdi>" in sign_on("k", **KIM).client.get("/settings").text
    enrol(kim().user)
    page = signed_in(ana.principal.user).get("/settings/members").text
    rows = [row.partition("</tr>")[0] for row in page.split('<tr id="member-')[1:]]
    assert [("Corp" in row, "second factor" in row) for row in rows] == [(False, False), (True, True)]


def test_issuer_is_checked_on_saving_and_fixed_once_somebody_is_linked(sign_on, provider, issuer):
    root = signed_in(User.objects.create_superuser("root"))

    def save(address):
        fields = {"name": "Corp", "issuer": address, "client_id": "keep", "scopes": "email", "groups_claim": "groups"}
        return root.post(f"/admin/sso/provider/{provider.pk}/change/", fields).text

    assert f"“{issuer}/”, but the provider calls itself “{issuer}”" in save(f"{issuer}/")
    assert "cannot be reached" in save(f"http://127.0.0.1:{free_port()}")
    assert "HTTP 404" in save(f"{issuer}/realm")
    Provider.objects.update(issuer=f"{issuer}/")
    save(issuer)
    assert is_in(sign_on("k", **KIM).client)
    assert 'name="issuer"' not in root.get(f"/admin/sso/provider/{provider.pk}/change/").text


def test_unlinking_needs_another_way_in(sign_on, eli):
    client = sign_on("e", signed_in(user := eli.principal.user)).client
    assert "Set a password first" in client.post("/sso/corp/unlink").text
    user.set_password("a password")
    user.save()
    signed_in(user).post("/sso/corp/unlink")
    assert not Identity.objects.exists()


def test_leaving_the_group_switches_off_and_no_rule_switches_on(sign_on):
    sign_on("k", preferred_username="kim", groups=["ops"])
    sign_on("k", groups=[])
    assert not kim().is_active
    assert "account already" not in sign_on("k", groups=["ops"]).client.get("/").text
    assert not kim().is_active


def test_deleted_member_is_not_let_back_in(sign_on, ana):
    sign_on("k", **KIM)
    delete_member(ana.principal.user, kim())
    told = sign_on("k", **KIM).text
    assert "membership here has ended" in told and "account already" not in told
    assert not Member.objects.filter(is_active=True).exclude(name="ana").exists()


def test_rule_gives_no_hold_on_an_account(sign_on, ana):
    sign_on("k", **KIM)
    assert signed_in(ana.principal.user).post(f"/admin/accounts/member/{kim().pk}/sign-in-link/").status_code == 403
    root = User.objects.create_superuser("root")
    sign_on("r", signed_in(root), **KIM)
    assert not root.memberships.exists()


def test_rule_of_one_team_does_not_close_the_admin_of_another(sign_on, provider, other_team, ana):
    JoinRule.objects.create(team=other_team, provider=provider, kind="group", value="all", role="admin")
    Requirement.objects.create(team=other_team, second_factor=True)
    teams = sign_on("a", signed_in(ana.principal.user), groups=["all"]).client.get("/admin/accounts/team/")
    assert [team.name for team in teams.context["cl"].result_list] == ["acme"]


def test_ways_in_that_a_teams_admin_may_hold_end_when_the_account_widens(sign_on, other_team):
    member = add_member(other_team, user := User.objects.create_user("kim", password="known"), "editor")
    takeover.note_link(member)
    held = signed_in(user)
    assert is_in(sign_on("k", signed_in(user), **KIM).client)
    assert not is_in(held)
    takeover.note_link(member)
    takeover.before_widening(user)
    assert not Identity.objects.exists()


def test_required_sign_on_holds_for_older_sessions_and_counts_for_a_day(sign_on, team, provider, ana):
    client = signed_in(ana.principal.user)
    Requirement.objects.create(team=team, provider=provider)
    assert not is_in(client) and not is_in(client, "/admin/")
    assert ana.get("/me").status_code == 200
    sign_on("a", client)
    assert is_in(client) and is_in(client, "/admin/")
    with time_machine.travel(timezone.now() + timedelta(hours=25)):
        assert not is_in(client)


def test_sign_on_is_no_way_round_the_second_factor(sign_on):
    sign_on("k", **KIM)
    enrol(kim().user)
    response = sign_on("k", **KIM)
    assert response.url.startswith("/second-factor/code") and not is_in(response.client)


def test_wrong_issuer_is_refused(sign_on, issuer, caplog):
    Provider.objects.update(issuer=issuer + "/")
    assert_refused(sign_on("k", **KIM), "another issuer")
    assert f"'{issuer}/'" in logged(caplog) and f"'{issuer}'" in logged(caplog)


def test_wrong_audience_is_refused(authorize, client):
    back, fetch = authorize(client, "k", **KIM), OAuth2Client.get_access_token
    Provider.objects.update(client_id="another")

    def for_the_first_client(self, *args, **options):
        self.consumer_key = "keep"
        return fetch(self, *args, **options)

    with patch.object(OAuth2Client, "get_access_token", for_the_first_client):
        assert_refused(client.get(back), "another application")


def signing(**changes):
    config = OpenIDCode.get_jwt_config
    return patch.object(OpenIDCode, "get_jwt_config", lambda *args: config(*args) | changes)


def test_expired_token_is_refused(sign_on):
    with signing(exp=-60):
        assert_refused(sign_on("k", **KIM), "ID token has expired")


def test_token_must_be_signed_with_a_published_key(sign_on, issuer):
    [published] = httpx.get(f"{issuer}/jwks").json()["keys"]
    foreign, shared = (key.as_dict(private=True) for key in (RSAKey.generate_key(), OctKey.generate_key()))
    for changes in [
        {"key": foreign},
        {"key": foreign, "kid": published["kid"]},
        {"kid": "unknown"},
        {"key": shared, "alg": "HS256"},
        {"alg": "none"},
    ]:
        with signing(**changes):
            assert_refused(sign_on("k", **KIM), "not signed with a key that the provider publishes")
    with signing(kid=published["kid"]):
        assert is_in(sign_on("k", **KIM).client)


def test_issuer_on_plain_http_is_for_loopback_only(client, caplog):
    validate_issuer("https://login.corp.example")
    with pytest.raises(ValidationError, match="https"):
        validate_issuer("http://localhost.corp.example")
    with patch("sso.models.LOOPBACK", ()):
        assert_refused(client.post("/sso/corp/start"), "Corp does not answer", 502)
    assert "plain http is for localhost only" in logged(caplog)


@pytest.mark.parametrize("path", ["/oauth2/authorize", "/oauth2/token", "/userinfo", "/jwks"])
def test_endpoint_on_plain_http_is_for_loopback_only(path, sign_on, client, caplog):
    """The provider's other name stands in for a host that is not loopback."""
    url_for = flask.url_for

    def moved(*args, **options):
        url = url_for(*args, **options)
        return url.replace("localhost", "127.0.0.1") if url.endswith(path) else url

    with patch("sso.models.LOOPBACK", ("localhost",)), patch("flask.url_for", moved):
        response = client.post("/sso/corp/start") if path.endswith("authorize") else sign_on("k", **KIM)
    assert_refused(response, "Corp does not answer", 502)
    assert "plain http is for localhost only" in logged(caplog)


def test_replayed_state_and_code_are_refused(authorize, client):
    back = authorize(client, "k", **KIM)
    assert_refused(Client().get(back), "began in another browser")
    assert client.get(back).status_code == 302
    assert "has been used" in client.get(back).text
    other = Client()
    state = authorize(other, "k", **KIM).partition("state=")[2]
    assert_refused(other.get(f"{back.partition('state=')[0]}state={state}"), "refused the code")


def test_dead_provider_is_named(authorize, client, caplog):
    back = authorize(client, "k", **KIM)
    Provider.objects.update(issuer=f"http://127.0.0.1:{free_port()}")
    assert_refused(client.get(back), "Corp does not answer", 502)
    assert_refused(client.post("/sso/corp/start"), "Corp does not answer", 502)
    assert "Corp failed: no connection could be made" in logged(caplog)


def test_secret_under_another_key_is_asked_for_again(client, settings):
    settings.ENCRYPTION_KEY = "another"
    assert_refused(client.post("/sso/corp/start"), "must enter it again", 409)
