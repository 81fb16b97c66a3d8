from datetime import timedelta

import pytest
import time_machine
from allauth.mfa.models import Authenticator
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from accounts.signin import issue_link
from brainkeep.server.welcome import sign_in_link
from core import limits
from dashboard.live.permissions import member_by_session
from sso.models import Requirement
from tests.dashboard.browser import signed_in
from tests.sso.codes import code, enrol, is_in


@pytest.fixture
def user(ana):
    user = ana.principal.user
    user.set_password("a password")
    user.save()
    return user


def with_code(given):
    client = Client()
    client.post("/sign-in", {"username": "ana", "password": "a password"})
    assert "_auth_user_id" not in client.session
    return client.post("/second-factor/code", {"code": given})


def test_each_code_works_once(user):
    secret, recovery_codes = enrol(user)
    for given, advice in ((code(secret, 1), "Wait for the next one"), (recovery_codes[0], "try another")):
        assert is_in(with_code(given).client)
        again = with_code(given)
        assert advice in again.text and not is_in(again.client)
    assert secret not in str(Authenticator.objects.values_list("data"))


def test_guesses_are_limited_across_sessions(user):
    secret, _ = enrol(user)
    for _ in range(limits.CODE_TRIES_PER_USER):
        assert with_code("guess").status_code == 200
    assert with_code(code(secret, 1)).status_code == 429


def test_requirement_holds_for_an_older_session_everywhere(user, team):
    client = signed_in(user)
    assert member_by_session(client.session.session_key, team.pk)
    Requirement.objects.create(team=team, second_factor=True)
    for path in ("/", "/password", "/admin/", "/admin/login/", "/admin/accounts/key/add/"):
        assert "requires a second factor" in client.get(path).text
    assert client.post("/settings/keys", {"label": "mine"}).status_code == 403
    # What the WebSocket and uploads go by.
    assert member_by_session(client.session.session_key, team.pk) is None
    secret, _ = enrol(user)
    assert not is_in(client) and not is_in(client, "/second-factor")
    client.post("/second-factor/code", {"code": code(secret, 1)})
    assert is_in(client) and member_by_session(client.session.session_key, team.pk)


def test_server_admin_needs_a_second_factor_once_any_team_does(team):
    Requirement.objects.create(team=team, second_factor=True)
    assert not is_in(signed_in(User.objects.create_superuser("root")), "/admin/")


def test_link_from_the_admin_is_no_way_round(user, client):
    enrol(user)
    link = issue_link(user)
    assert client.post(link.replace("/sign-in/", "/sign-in/server-")).status_code == 410
    assert client.post(link).url.startswith("/second-factor/code")
    assert not is_in(client)


def test_link_from_the_server_passes_for_an_hour_and_resets_a_lost_authenticator(user, team, provider, client):
    enrol(user)
    Requirement.objects.create(team=team, provider=provider, second_factor=True)
    client.post(sign_in_link(user, ""))
    assert is_in(client) and is_in(client, "/admin/")
    client.post("/second-factor", {"do": "remove"})
    assert not Authenticator.objects.exists()
    with time_machine.travel(timezone.now() + timedelta(minutes=61)):
        assert not is_in(client)


def test_removing_takes_a_code(user):
    _, codes = enrol(user)
    client = with_code(codes[0]).client
    client.post("/second-factor", {"do": "remove", "code": "guess"})
    assert Authenticator.objects.exists()
    client.post("/second-factor", {"do": "remove", "code": codes[1]})
    assert not Authenticator.objects.exists()


def test_admin_cannot_require_what_they_have_not_proved(user, team, provider, client):
    page = f"/admin/sso/requirement/{Requirement.objects.create(team=team).pk}/change/"
    client.post(sign_in_link(user, ""))
    for wish in ({"second_factor": "on"}, {"provider": provider.pk}):
        assert "could lock you out" in client.post(page, wish).text


def test_second_factor_under_another_key_stays_shut(user, settings):
    secret, _ = enrol(user)
    settings.ENCRYPTION_KEY = "another"
    response = with_code(code(secret, 1))
    assert "brainkeep signin" in response.text and not is_in(response.client)
