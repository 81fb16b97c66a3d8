import re

import pytest
from django.contrib.admin.models import LogEntry
from django.contrib.auth.models import User
from django.test import Client

from accounts.models import AuditEvent, Key, Member, SignInLink
from accounts.teams import add_member
from tests.dashboard.browser import signed_in


@pytest.fixture
def admin(ana):
    return signed_in(ana.principal.user)


def secret_on(response):
    assert "no-store" in response["Cache-Control"]
    return re.search(r'id="secret">([^<]+)<', response.text)[1]


def use(secret):
    return Client().get("/api/v1/scopes", headers={"Authorization": f"Bearer {secret}"})


def test_key_is_shown_once_and_works_until_it_is_revoked(admin, bud):
    secret = secret_on(admin.post("/admin/accounts/key/add/", {"principal": bud.principal.pk, "label": "laptop"}))
    key = Key.objects.get(label="laptop")
    url = f"/admin/accounts/key/{key.pk}/"

    assert use(secret).status_code == 200
    for page in ("/admin/accounts/key/", f"{url}change/", f"{url}history/", "/admin/accounts/auditevent/"):
        text = admin.get(page).text
        assert key.prefix in text and secret not in text and key.digest not in text
    assert secret not in str([*Key.objects.values(), *LogEntry.objects.values(), dict(admin.session)])

    assert admin.get(f"{url}revoke/").status_code == 405
    admin.post(f"{url}revoke/")
    assert use(secret).status_code == 401
    events = AuditEvent.objects.filter(details__key=key.prefix).order_by("id").values_list("action", "who")
    assert list(events) == [("key.issue", "member:ana"), ("key.revoke", "member:ana")]


def test_key_can_be_read_only_pinned_and_expiring(admin, bud):
    form = {"read_only": "on", "pins": "./a, b\r\nshared", "expires_at_0": "2999-01-01", "expires_at_1": "00:00"}
    admin.post("/admin/accounts/key/add/", {"principal": bud.principal.pk, **form})

    key = Key.objects.latest("pk")
    assert (key.read_only, key.pinned_scopes, key.expires_at.year) == (True, ["agent:bud/a, b", "shared"], 2999)


@pytest.mark.parametrize(
    ("form", "why"),
    [
        ({"pins": "agent:mae"}, "holds no scope"),
        ({"pins": "./a*"}, "printable characters"),
        ({"expires_at_0": "2001-01-01", "expires_at_1": "00:00"}, "in the future"),
    ],
)
def test_key_that_could_not_work_is_refused(admin, bud, mae, form, why):
    assert why in admin.post("/admin/accounts/key/add/", {"principal": bud.principal.pk, **form}).text
    assert bud.principal.keys.count() == 1


def test_new_member_signs_in_by_the_link_and_is_no_server_admin(admin, team, client):
    form = {"team": team.pk, "username": "kim", "role": "viewer", "is_superuser": "on"}
    link = secret_on(admin.post("/admin/accounts/member/add/", form))

    user = client.post(link, follow=True).context["user"]
    assert (user.username, user.is_superuser, user.memberships.get().role) == ("kim", False, "viewer")


def test_team_admin_cannot_enrol_an_existing_user_but_a_server_admin_can(admin, team, other_team):
    rex = add_member(other_team, User.objects.create_user("rex"), "admin").user
    url, form = "/admin/accounts/member/add/", {"team": team.pk, "role": "viewer"}

    assert "username is taken" in admin.post(url, {**form, "username": "REX"}).text
    assert "required" in admin.post(url, {**form, "user": rex.pk}).text
    assert rex.memberships.count() == 1

    root = signed_in(User.objects.create_superuser("root"))
    assert root.post(url, {**form, "user": rex.pk}).status_code == 302
    assert "already exists" in root.post(url, {**form, "user": rex.pk}).text
    assert rex.memberships.count() == 2


def test_sign_in_link_is_only_for_a_user_who_is_wholly_the_admins(admin, team, other_team, eli, vic):
    elsewhere = add_member(other_team, vic.principal.user, "viewer")
    root = add_member(team, User.objects.create_superuser("root"), "viewer")

    members = (eli.principal, vic.principal, root, elsewhere)
    answers = [admin.post(f"/admin/accounts/member/{member.pk}/sign-in-link/") for member in members]
    assert [answer.status_code for answer in answers] == [200, 403, 403, 404]


def form_of(admin, page, **fields):
    token = re.search(r'name="csrfmiddlewaretoken" value="(\w+)"', admin.get(page).text)[1]
    return {"csrfmiddlewaretoken": token, **fields}


def test_reloading_issues_no_second_key_and_a_fresh_form_does(admin, bud):
    page, keys = "/admin/accounts/key/add/", Key.objects.filter(label="laptop")
    forms = [form_of(admin, page, principal=bud.principal.pk, label="laptop") for _ in range(2)]
    secrets = [secret_on(admin.post(page, form)) for form in forms]

    again = [admin.post(page, form, follow=True) for form in forms]

    assert keys.count() == 2
    for secret, answer in zip(secrets, again, strict=True):
        assert "Nothing new was issued" in answer.text and secret[:15] in answer.text and secret not in answer.text


def test_reloading_issues_no_second_link(admin, team, eli):
    add, member = "/admin/accounts/member/add/", f"/admin/accounts/member/{eli.principal.pk}/"
    posts = [(add, form_of(admin, add, team=team.pk, username="kim", role="viewer"))]
    posts.append((f"{member}sign-in-link/", form_of(admin, f"{member}change/")))
    for post in posts:
        link = secret_on(admin.post(*post))
        assert "Nothing new was issued" in admin.post(*post, follow=True).text
        assert Client().post(link).status_code == 302
        admin.post(*post)
        assert not SignInLink.objects.exists()


def test_team_keeps_an_admin(admin, ana, eli):
    def set_role(caller, role):
        return admin.post(f"/admin/accounts/member/{caller.principal.pk}/change/", {"role": role, "is_active": "on"})

    assert "last active admin" in set_role(ana, "viewer").text
    set_role(eli, "admin")
    set_role(ana, "viewer")

    assert dict(Member.objects.values_list("name", "role")) == {"ana": "viewer", "eli": "admin"}
    assert AuditEvent.objects.latest("id").details == {"name": "ana", "role": "viewer"}
    assert AuditEvent.objects.latest("id").who == "member:ana"
