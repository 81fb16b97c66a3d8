import random
import re
from datetime import timedelta

import pytest
import time_machine
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone
from playwright.sync_api import expect

from accounts import access_matrix
from accounts.access import Actor
from accounts.keys import authenticate
from accounts.models import Grant, Invitation, Level, Member, Principal, Scope
from accounts.teams import add_member, ensure_agent
from tests.callers import at_once, ok
from tests.dashboard.browser import MARKUP, Reader, faults, signed_in

PASSWORD = "a long and odd phrase"


def invite(admin, role="editor"):
    return re.search(r"/invitation/[\w-]+", Reader(admin).do("/settings/invitations", role=role, days=7).text)[0]


def sign_up(path, name, **more):
    return Client().post(path, {"username": name, "password1": PASSWORD, "password2": PASSWORD, **more})


def test_admin_invites_and_sees_the_newcomer_arrive(browse, ana):
    page = browse(ana, "/settings/members")
    page.get_by_role("button", name="Invite by link").click()
    page.get_by_role("button", name="Make link").click()
    guest = browse(None, page.locator("#dialog pre").inner_text())
    assert faults(guest) == []
    for name, text in {"username": "noor", "password1": PASSWORD, "password2": PASSWORD}.items():
        guest.fill(f"[name={name}]", text)
    guest.get_by_role("button", name="Create account and join").click()
    expect(guest.locator("#toasts")).to_contain_text("You joined acme")
    expect(page.locator("#members")).to_contain_text("noor")


def test_own_key_is_shown_once_narrowed_and_revoked(eli, vic):
    reader = Reader(eli)
    made = reader.do("/settings/keys", label=MARKUP, read_only="true", pins="./c1\r\nshared", days=7)
    secret = re.search(r"bk_\w+", made.text)[0]
    key, listed = authenticate(secret).key, reader.see("/settings")
    assert (key.read_only, key.pinned_scopes) == (True, ["member:eli/c1", "shared"]) and key.expires_at
    assert key.prefix in listed and secret not in listed and MARKUP not in listed
    assert "holds no scope" in reader.refusal("/settings/keys", label="x", pins="member:vic")
    assert "no such key" in Reader(vic).refusal(f"/settings/keys/{key.prefix}/revoke")
    reader.do(f"/settings/keys/{key.prefix}/revoke")
    assert key.prefix in reader.see("/settings", ended=1) and key.prefix not in reader.see("/settings")


def test_invitation_is_used_up_only_by_joining_and_takes_no_account_over(ana, eli):
    path = invite(ana, "admin")
    assert path.rpartition("/")[2] not in str(Invitation.objects.values().get())
    assert Client().head(path).status_code == Client().get(path).status_code == 200
    assert Client(enforce_csrf_checks=True).post(path).status_code == 403
    assert "already exists" in sign_up(path, "ELI").text
    assert "already has a member" in Reader(eli).client.post(path).text
    assert sign_up(path, "noor", is_superuser="on").status_code == 302
    noor = Member.objects.get(name="noor")
    assert noor.role == "admin" and not noor.user.is_superuser and noor.user.check_password(PASSWORD)
    assert sign_up(path, "late").status_code == 410


@pytest.mark.django_db(transaction=True)
def test_of_two_at_once_one_joins(ana):
    path = invite(ana)
    answers = at_once(2, lambda number: sign_up(path, f"guest{number}").status_code)
    assert answers.count(302) == User.objects.filter(username__startswith="guest").count() == 1


def test_invitation_ends_by_time_revocation_or_its_admins_demotion(ana, eli):
    revoked, path = invite(ana), invite(ana)
    revoke = f"/settings/invitations/{Invitation.objects.earliest('pk').pk}/revoke"
    assert "admins" in Reader(eli).refusal(revoke)
    assert "admins" in Reader(eli).refusal("/settings/invitations", role="admin", days=1)
    Reader(ana).do(revoke)
    assert (Client().get(revoked).status_code, Client().get(path).status_code) == (410, 200)
    with time_machine.travel(timezone.now() + timedelta(days=8)):
        assert Client().get(path).status_code == 410
    Member.objects.filter(name="ana").update(role="editor")
    assert Client().get(path).status_code == 410


def test_admin_gets_no_hold_on_an_account_that_joined(ana, eli):
    admin = Reader(ana).client
    for user in (User.objects.create_user("noor"), User.objects.create_superuser("root")):
        assert signed_in(user).post(invite(ana)).status_code == 302
        assert admin.post(f"/admin/accounts/member/{user.memberships.get().pk}/sign-in-link/").status_code == 403
    assert admin.post("/admin/accounts/key/add/", {"principal": user.memberships.get().pk}).status_code == 403
    assert admin.post(f"/admin/accounts/member/{eli.principal.pk}/sign-in-link/").status_code == 200


def test_only_admins_switch_extraction_and_see_members_and_the_log(ana, eli):
    assert "admin" in Reader(eli).refusal("/settings/team/extraction", llm_extraction="true")
    assert "Switch extraction" not in Reader(eli).see("/settings/team")
    Reader(ana).do("/settings/team/extraction", llm_extraction="true")
    assert ok(eli.get("/config"))["llm_extraction"] is True
    assert {Reader(eli).client.get(f"/settings/{tab}").status_code for tab in ("members", "audit")} == {403}


def test_audit_log_speaks_in_sentences_and_links_to_what_still_exists(ana, bud, outsider):
    admin, memory = Reader(ana), bud.remember(MARKUP)
    outsider.remember("Of another team")
    log = admin.see("/settings/audit", who="bud", about="memories")
    assert log.count("stored 1 memory") == 1 and f"/memories/{memory['id']}" in log
    assert MARKUP not in log and "made the key" not in log
    assert "No event matches" in admin.see("/settings/audit", until="2020-01-01")
    bud.post(f"/memories/{memory['id']}/erase")
    log = admin.see("/settings/audit")
    assert "erased 1 memory for good" in log and memory["id"] not in log


def test_matrix_agrees_with_the_gate(ana, eli, vic, bud, mae, team):
    for caller, name in ((bud, "./a"), (bud, "./b"), (eli, "./a")):
        caller.remember("A note", scope=name)
    Scope.objects.create(team=team, name="ops")
    everyone, chance = list(Principal.objects.filter(team=team)), random.Random(7)
    targets = [(scope, False) for scope in team.scopes.order_by("pk")]
    targets += [(scope, True) for scope, _ in targets if scope.kind == "own"]
    for _ in range(3):
        Grant.objects.all().delete()
        for principal in everyone:
            for scope, below in chance.sample(targets, 4):
                level = chance.choice(Level.values)
                Grant.objects.create(principal=principal, scope=scope, sub_scopes=below, level=level)
        for row in access_matrix.rows(list(access_matrix.listed_scopes(team)), everyone):
            scope = row.scope
            if row.name.endswith("/*"):
                name = f"{scope.name}/new"
                scope = team.scopes.get_or_create(name=name, kind="sub", parent=scope, owner=scope.owner)[0]
            held = [[level for level in Level if Actor(each).may(level, scope.pk)] for each in everyone]
            assert row.levels == [max(levels, default=None) for levels in held], row.name


def test_matrix_shows_an_admin_their_own_team_only(ana, eli, bud, other_team):
    bud.remember("A note", scope="./c1")
    admin = Reader(ana)
    assert "agent:bud/*" in admin.see("/admin/access/") and "agent:bud/c1" not in admin.see("/admin/access/")
    assert "rival" not in admin.see("/admin/access/")
    assert admin.client.get("/admin/access/", {"team": other_team.pk}).status_code == 404
    assert Reader(eli).client.get("/admin/access/").status_code == 302


def test_queries_do_not_grow_with_rows(ana, team):
    admin, counts = Reader(ana), []
    for numbers in (range(1), range(1, 4)):
        for number in numbers:
            ensure_agent(team, f"agent{number}")
            add_member(team, User.objects.create_user(f"user{number}"), "viewer")
            ana.with_key().remember(f"Note {number}")
            invite(ana)
        counts.append(
            [admin.queries(at) for at in ("/settings", "/settings/members", "/settings/audit", "/admin/access/")]
        )
    assert counts[0] == counts[1]
