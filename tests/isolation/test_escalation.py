"""A team's admin tries every road to the server, or to another team."""

import re

import pytest
from django.contrib.auth.models import User
from django.test import Client
from django.urls import reverse

from accounts import invitations
from accounts.access import Actor
from accounts.models import Agent, LlmConfig, Member
from accounts.signin import issue_link
from accounts.teams import add_member
from tests.callers import Caller, refusal
from tests.dashboard.browser import signed_in

PASSWORD = "gasket-pump-seal-9"
EXTRA = {"is_superuser": "on", "is_staff": "on", "user_permissions": "1", "kind": "member"}


@pytest.fixture
def admin(ana):
    return signed_in(ana.principal.user)


@pytest.fixture
def root(db):
    return signed_in(User.objects.create_superuser("root"))


def secret_on(response):
    return re.search(r'id="secret">([^<]+)<', response.text)[1]


def link_for(admin, member):
    return secret_on(admin.post(f"/admin/accounts/member/{member.pk}/sign-in-link/"))


def opened(link):
    browser = Client()
    browser.post(link)
    return browser


def is_signed_in(browser):
    return browser.get("/password").status_code == 200


def set_password(browser):
    assert browser.post("/password", {"new_password1": PASSWORD, "new_password2": PASSWORD}).status_code == 302


def promote(root, user, team=None):
    form = {"is_superuser": "on", "is_active": "on"}
    response = root.post(f"/admin/auth/user/{user.pk}/change/", form, follow=True)
    assert User.objects.get(pk=user.pk).is_superuser
    return response


def enrol(root, user, team):
    response = root.post("/admin/accounts/member/add/", {"team": team.pk, "user": user.pk, "role": "admin"})
    assert user.memberships.count() == 2
    return response


def accept_invitation(root, user, team):
    """The account's own person does this, in a browser of their own."""
    inviter = add_member(team, User.objects.create_user("rex"), "admin")
    browser = signed_in(User.objects.get(pk=user.pk))
    response = browser.post(reverse("invitation", args=[invitations.invite(Actor(inviter), "admin", 1)]), follow=True)
    assert user.memberships.count() == 2 and is_signed_in(browser)
    return response


@pytest.mark.parametrize(
    ("widen", "told"), [(promote, "signed out"), (enrol, "signed out"), (accept_invitation, "Set a new password now")]
)
def test_link_session_and_password_end_before_an_account_reaches_further(admin, root, eli, other_team, widen, told):
    session = opened(link_for(admin, eli.principal))
    set_password(session)
    unused = link_for(admin, eli.principal)
    assert is_signed_in(session) and Client().login(username="eli", password=PASSWORD)

    assert told in widen(root, eli.principal.user, other_team).text

    assert not is_signed_in(session) and not is_signed_in(opened(unused))
    assert not Client().login(username="eli", password=PASSWORD)
    assert admin.post(f"/admin/accounts/member/{eli.principal.pk}/sign-in-link/").status_code == 403
    assert is_signed_in(opened(link_for(root, eli.principal)))


@pytest.mark.parametrize("first", ["session", "admin page", "link", "password", "key"])
def test_promotion_in_a_shell_closes_the_same_ways_in(admin, eli, first):
    session = opened(link_for(admin, eli.principal))
    set_password(session)
    unused, by_password = link_for(admin, eli.principal), Client()
    User.objects.filter(username="eli").update(is_superuser=True)

    ways = {
        "session": lambda: is_signed_in(session),
        "admin page": lambda: session.get("/admin/auth/user/").status_code == 200,
        "link": lambda: is_signed_in(opened(unused)),
        "password": lambda: by_password.login(username="eli", password=PASSWORD) and is_signed_in(by_password),
        "key": lambda: eli.get("/config").status_code == 200,
    }
    assert not ways[first]()
    assert [name for name, works in ways.items() if works()] == []

    member = Member.objects.get(name="eli")
    assert is_signed_in(opened(issue_link(member.user)))
    assert Caller(member).patch("/config", llm_daily_tokens=5).status_code == 200


def test_link_made_after_a_promotion_in_a_shell_works(admin, eli):
    link_for(admin, eli.principal)
    User.objects.filter(username="eli").update(is_superuser=True)
    assert is_signed_in(opened(issue_link(eli.principal.user)))


def test_link_of_a_new_member_counts_too(admin, root, team):
    form = {"team": team.pk, "username": "kim", "role": "viewer"}
    session = opened(secret_on(admin.post("/admin/accounts/member/add/", form)))
    assert is_signed_in(session)
    promote(root, User.objects.get(username="kim"))
    assert not is_signed_in(session)


@pytest.mark.parametrize("widen", [promote, enrol, accept_invitation])
def test_account_that_no_team_admin_held_keeps_its_password(root, eli, other_team, widen):
    session = opened(issue_link(eli.principal.user))
    set_password(session)
    widen(root, eli.principal.user, other_team)
    assert is_signed_in(session) and Client().login(username="eli", password=PASSWORD)


def test_key_made_for_a_member_does_not_become_a_server_admins(admin, root, eli):
    eli.key = secret_on(admin.post("/admin/accounts/key/add/", {"principal": eli.principal.pk}))
    assert eli.get("/me").status_code == 200
    assert "are revoked" in promote(root, eli.principal.user).text
    refusal(eli.patch("/config", llm_daily_tokens=5), 401)
    assert admin.post("/admin/accounts/key/add/", {"principal": eli.principal.pk}).status_code == 403


def test_extra_fields_in_forms_are_ignored(admin, root, ana, bud, team, other_team):
    boss = add_member(team, User.objects.get(username="root"), "viewer")
    extra = {**EXTRA, "user": boss.user_id, "role": "admin", "is_active": "on"}
    forms = {
        f"/admin/accounts/member/{ana.principal.pk}/change/": {"team": other_team.pk},
        f"/admin/accounts/agent/{bud.principal.pk}/change/": {"team": other_team.pk},
        f"/admin/accounts/key/{ana.actor.key.pk}/change/": {"principal": boss.pk, "label": "mine"},
        "/admin/accounts/member/add/": {"team": team.pk, "username": "kim"},
        "/admin/accounts/agent/add/": {"team": team.pk, "name": "root"},
        "/password": {"new_password1": PASSWORD, "new_password2": PASSWORD, "username": "root"},
    }
    for url, form in forms.items():
        assert admin.post(url, extra | form).status_code < 400, url

    assert list(User.objects.filter(is_superuser=True).values_list("username", flat=True)) == ["root"]
    assert list(boss.user.memberships.all()) == [boss] and not boss.keys.exists()
    assert not other_team.principals.exists() and not Client().login(username="root", password=PASSWORD)
    assert dict(Agent.objects.values_list("name", "role")) == {"bud": "editor", "root": "editor"}


@pytest.mark.parametrize("name", ["root", "member:root"])
def test_acting_as_a_server_admins_name_gives_none_of_their_rights(ana, root, team, name):
    boss = add_member(team, User.objects.get(username="root"), "admin")
    answer = ana.send("PATCH", "/config", {"llm_daily_tokens": 5}, {"Brainkeep-Agent": name})
    assert answer.status_code in (403, 404) and not LlmConfig.objects.filter(daily_tokens=5).exists()
    assert Caller(boss).patch("/config", llm_daily_tokens=5).status_code == 200


@pytest.mark.parametrize("name", ["root", "ROOT", "\N{FULLWIDTH LATIN SMALL LETTER R}oot"])
def test_invitation_cannot_claim_a_server_admins_name(ana, root, name):
    address, browser = reverse("invitation", args=[invitations.invite(ana.actor, "admin", 1)]), Client()
    browser.post(address, {"username": name, "password1": PASSWORD, "password2": PASSWORD})
    assert not is_signed_in(browser) and User.objects.count() == 2


def test_button_of_the_admin_opened_as_a_page_says_what_to_do(admin, ana):
    for path in (f"member/{ana.principal.pk}/sign-in-link", f"key/{ana.actor.key.pk}/revoke"):
        answer = admin.get(f"/admin/accounts/{path}/")
        assert answer.status_code == 405 and "Nothing was changed" in answer.text
