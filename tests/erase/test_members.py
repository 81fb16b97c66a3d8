import pytest
from django.contrib.auth.models import User

from accounts import invitations, takeover
from accounts.models import AuditEvent, Grant, Job, Level, Member, Scope
from accounts.teams import add_member
from erase.member import delete_member
from memories.models import Slot
from tests.callers import Caller, ok, refusal, run_worker
from tests.dashboard.browser import Reader, signed_in
from tests.erase.residue import residue
from tests.transfer.uploads import imported, upload


@pytest.fixture
def root(db):
    return signed_in(User.objects.create_superuser("root"))


def delete(admin, caller):
    Reader(admin).do(f"/settings/members/{caller.principal.pk}/delete", typed=caller.principal.name)


def test_their_access_ends_at_once(ana, eli):
    session = signed_in(eli.principal.user)
    eli.grant("shared", Level.MANAGE)
    job = ok(upload(eli, "notes.csv", "content\nZorvex ships gaskets.\n", scope="shared"))["job"]
    delete(ana, eli)
    refusal(eli.get("/me"), 401)
    assert session.get("/settings").status_code == 302
    assert not Grant.objects.exists()
    assert Job.objects.get(pk=job["id"]).state == "failed"
    assert not User.objects.filter(username="eli").exists()
    run_worker()
    assert not residue("zorvex")


def test_their_scopes_are_erased_and_what_they_wrote_for_the_team_stays(ana, vic, eli, monkeypatch):
    monkeypatch.setattr("erase.purge.BATCH_MEMORIES", 1)
    monkeypatch.setattr("erase.tasks.SLICE_SECONDS", 0)
    eli.remember_all(["Zorvex is mine.", "Zorvex called."])
    eli.remember("Zorvex ordered.", scope="./zorvex")
    ok(eli.post("/working-memory", content="Ring Zorvex", scope="shared"))
    kept = eli.remember("The pump leaks.", scope="shared")
    ok(eli.post("/procedures", slug="order", title="Order", steps=["Call"], scope="shared"))
    Member.objects.filter(pk=eli.principal.pk).update(role="viewer")
    delete(ana, eli)
    assert "erasing 2 scopes" in Reader(ana).see("/settings/members")
    run_worker()
    alias = f"deleted member {eli.principal.pk}"
    assert not residue("zorvex")
    assert not Scope.objects.filter(owner=eli.principal).exists()
    assert not Slot.objects.exists()
    assert vic.memory(kept)["author"] == f"member:{alias}"
    for page in (f"/memories/{kept['id']}", "/", "/settings/audit"):
        assert alias in Reader(ana).see(page)
    for page in ("/settings/members", "/admin/access/", "/admin/accounts/member/", "/admin/accounts/principal/"):
        assert alias not in Reader(ana).see(page)
    assert ok(vic.get("/procedures/order", scope="shared"))
    assert AuditEvent.objects.filter(who="member:eli", action="memory.store").exists()
    assert AuditEvent.objects.get(action="member.delete").who == "member:ana"
    export = ana.get("/export").getvalue()
    assert alias.encode() in export
    assert not imported(ana, "export.jsonl", export)["problems"]


def test_a_namesake_inherits_nothing_even_before_the_worker_has_run(team, ana, eli, bud):
    eli.remember("Old and private.")
    old = eli.remember("Old and shared.", scope="shared")
    bud.grant("member:eli")
    pinned = ana.with_key(pinned_scopes=["member:eli", "member:eli/*"])
    delete(ana, eli)
    new = Caller(add_member(team, User.objects.create_user("eli"), "editor"))
    new.remember("New.")
    new.remember("New below.", scope="./a")
    assert sorted(new.listed(scope="*")) == ["New below.", "New.", "Old and shared."]
    assert new.memory(old)["author"] != "member:eli"
    run_worker()
    assert new.listed(scope=".") == ["New."]
    assert (bud.listed(scope="*"), pinned.listed(scope="*")) == (["Old and shared."], [])


def test_an_account_keeps_its_other_teams(ana, eli, other_team):
    there = Caller(add_member(other_team, eli.principal.user, "editor"))
    there.remember("Elsewhere.")
    session = signed_in(eli.principal.user)
    takeover.note_link(eli.principal)
    delete(ana, eli)
    run_worker()
    assert there.listed() == ["Elsewhere."]
    assert session.get("/settings").status_code == 200
    assert session.get("/settings", {"team": ana.principal.team_id}).status_code == 404
    assert takeover.before_widening(there.principal.user), "A team's admin may still hold the account"


def test_a_server_admin_keeps_their_account(team, ana, root):
    delete_member(ana.principal.user, add_member(team, User.objects.get(username="root"), "admin"))
    assert root.get("/admin/").status_code == 200


def test_open_invitations_end_and_used_ones_still_protect_their_members(team, ana):
    bo = Caller(add_member(team, User.objects.create_user("bo"), "admin"))
    guest, unused = User.objects.create_user("guest"), invitations.invite(bo.actor, "admin", 1)
    invitations.accept(invitations.invite(bo.actor, "editor", 1), guest)
    delete(ana, bo)
    assert invitations.find(unused) is None
    assert invitations.brought_own_account(guest)


def test_it_takes_another_admin_and_the_typed_name(ana, eli, vic, team):
    address = f"/settings/members/{vic.principal.pk}/delete"
    assert "admins" in Reader(eli).refusal(address, typed="vic")
    assert "name" in Reader(ana).refusal(address, typed="eli")
    add_member(team, User.objects.create_user("bo"), "admin")
    assert "yourself" in Reader(ana).refusal(f"/settings/members/{ana.principal.pk}/delete", typed="ana")
    assert Member.objects.count() == 4


def test_the_confirmation_counts_and_its_export_holds_the_sub_scopes(ana, eli):
    eli.remember("Mine.")
    eli.remember("Below.", scope="./a")
    for address in (
        f"/settings/members/{eli.principal.pk}/deleting",
        f"/admin/accounts/member/{eli.principal.pk}/delete/",
    ):
        page = Reader(ana).see(address)
        assert "1 sub-scope, with 2 memories" in page
        assert 'value="member:eli/*"' in page
    export = Reader(ana).client.post("/data/export/download", {"scope": ["member:eli", "member:eli/*"]}).getvalue()
    assert b"Mine." in export and b"Below." in export


def test_the_admin_deletes_a_member_but_never_the_last_admin(root, ana, eli):
    last = f"/admin/accounts/member/{ana.principal.pk}/delete/"
    assert "last active admin" in root.get(last).text
    assert root.post(last).status_code == 403
    assert Reader(ana).client.post(f"/admin/accounts/member/{eli.principal.pk}/delete/").status_code == 302
    assert [member.name for member in Member.objects.all()] == ["ana"]


def test_a_user_is_deleted_from_every_team_or_from_none(root, ana, eli, other_team):
    add_member(other_team, eli.principal.user, "admin")
    address = f"/admin/auth/user/{eli.principal.user_id}/delete/"
    assert root.post(address).status_code == 403
    assert ok(eli.get("/me"))
    add_member(other_team, ana.principal.user, "admin")
    assert "rival" in root.get(address).text
    assert root.post(address).status_code == 302
    assert not User.objects.filter(username="eli").exists()
    assert [event.who for event in AuditEvent.objects.filter(action="member.delete")] == ["server-admin:root"] * 2
    assert root.post(f"/admin/auth/user/{User.objects.get(username='root').pk}/delete/").status_code == 403
