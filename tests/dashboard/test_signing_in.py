import pytest
from django.contrib.auth.models import User
from django.template.loader import render_to_string
from django.test import Client
from django.utils import timezone

from accounts.models import SignInLink
from accounts.signin import issue_link
from tests.dashboard.browser import signed_in

PASSWORD = "plum-lantern-42"
NEW = {"new_password1": "other-heron-17", "new_password2": "other-heron-17"}


@pytest.fixture
def user(ana):
    ana.principal.user.set_password(PASSWORD)
    ana.principal.user.save()
    return ana.principal.user


def is_in(client):
    return client.get("/").status_code == 200


def test_signed_out_visitor_is_sent_to_sign_in_and_then_back(client, user):
    assert client.get("/?q=port").url == "/sign-in?next=/%3Fq%3Dport"
    assert client.get("/", headers={"HX-Request": "true"})["HX-Refresh"] == "true"

    assert "do not match" in client.post("/sign-in", {"username": "ana", "password": "wrong"}).text
    assert not is_in(client)
    assert client.post("/sign-in", {"username": "ana", "password": PASSWORD, "next": "/?q=port"}).url == "/?q=port"
    assert is_in(client)


def test_sign_in_leads_to_no_other_site(client, user):
    assert client.post("/sign-in", {"username": "ana", "password": PASSWORD, "next": "//example.com"}).url == "/"


def test_link_works_once_and_a_probe_does_not_use_it_up(user):
    link, first, second = issue_link(user), Client(), Client()

    second.head(link)
    assert "Sign in as ana" in second.get(link).text
    assert Client(enforce_csrf_checks=True).post(link).status_code == 403
    assert first.post(f"{link}?team={user.memberships.get().team_id}").url.startswith("/?team=")

    assert second.get(link).status_code == second.post(link).status_code == 410
    assert is_in(first) and not is_in(second)


def test_newer_link_ends_that_users_earlier_one(user, eli):
    links = [issue_link(each) for each in (eli.principal.user, user, user)]

    assert [Client().post(link).status_code for link in links] == [302, 410, 302]


@pytest.mark.parametrize("place", ["dashboard", "admin", "shell"])
def test_new_password_ends_an_unused_link(user, place):
    link = issue_link(user)
    if place == "dashboard":
        signed_in(user).post("/password", {"old_password": PASSWORD, **NEW})
    elif place == "admin":
        form = {"password1": "other-heron-17", "password2": "other-heron-17", "usable_password": "true"}
        signed_in(User.objects.create_superuser("root")).post(f"/admin/auth/user/{user.pk}/password/", form)
    else:
        user.set_password("other-heron-17")
        user.save()

    assert Client().post(link).status_code == 410
    assert Client().post(issue_link(user)).status_code == 302


def test_expired_link_signs_nobody_in(client, user):
    link = issue_link(user)
    SignInLink.objects.update(expires_at=timezone.now())

    assert client.post(link).status_code == 410
    assert not is_in(client)


def test_old_password_is_asked_for_unless_one_came_by_link(client, user):
    other = signed_in(user)
    assert "required" in other.post("/password", NEW).text

    client.post(issue_link(user))
    assert "too short" in client.post("/password", {"new_password1": "x", "new_password2": "x"}).text
    assert "password is set" in client.post("/password", NEW, follow=True).text

    assert is_in(client) and not is_in(other)
    assert Client().login(username="ana", password=NEW["new_password1"])


def test_signing_out_takes_a_post(user):
    client = signed_in(user)

    assert client.get("/sign-out").status_code == 405
    assert client.post("/sign-out").url == "/sign-in"
    assert not is_in(client)


def test_error_pages_say_what_happened(client, db):
    assert "There is no such page" in client.get("/nowhere").text
    assert "form has expired" in Client(enforce_csrf_checks=True).post("/sign-in").text
    assert "Something went wrong" in render_to_string("500.html")
