from datetime import timedelta

from django.utils import timezone
from django_q.models import Schedule

from accounts.models import AuditEvent, Scope
from erase.tasks import apply_retention
from tests.callers import ok, refusal, run_worker
from tests.erase.residue import residue, states


def ago(days):
    return (timezone.now() - timedelta(days=days)).isoformat()


def keep(caller, scope, days):
    return caller.post("/scopes/retention", scope=scope, days=days)


def test_nothing_expires_until_a_period_is_set_and_then_in_slices(bud, monkeypatch):
    monkeypatch.setattr("erase.purge.BATCH_MEMORIES", 2)
    monkeypatch.setattr("erase.tasks.SLICE_SECONDS", 0)
    old = bud.remember_all([f"Zorvex order {n}" for n in range(5)], occurred_at=ago(31))
    states(old[0], "Zorvex", "order", "0")
    bud.remember("Recent", occurred_at=ago(29))
    apply_retention()
    assert len(bud.listed()) == 6
    ok(keep(bud, "agent:bud", 30))
    apply_retention()
    run_worker()
    assert (bud.listed(), residue("Zorvex")) == (["Recent"], set())
    assert sorted(event.details["count"] for event in AuditEvent.objects.filter(action="scope.expire")) == [1, 2, 2]
    assert Schedule.objects.filter(func="erase.tasks.apply_retention").exists()


def test_sub_scopes_inherit_one_period_unless_they_have_their_own(bud):
    ok(keep(bud, "./*", 30))
    ok(keep(bud, "./patient", 365))
    for scope in (".", "./a", "./patient"):
        bud.remember(f"In {scope}", scope=scope, occurred_at=ago(100))
    apply_retention()
    assert set(bud.listed(scope="*")) == {"In .", "In ./patient"}
    lifted = ok(keep(bud, "./patient", None))
    assert [lifted[name] for name in ("scope", "days", "effective_days")] == ["agent:bud/patient", None, 30]
    assert lifted["memories_due"] == 1
    assert ok(bud.get("/scopes/retention", scope="./unwritten"))["effective_days"] == 30


def test_setting_a_period_needs_manage_and_whole_days(bud, mae, ana):
    refusal(keep(bud, "shared", 30), 403)
    refusal(keep(mae, "agent:bud/*", 30), 404)
    refusal(keep(bud.with_key(pinned_scopes=["agent:bud/a"]), "./*", 30), 404)
    mae.grant("agent:bud/*")
    refusal(keep(mae, "agent:bud/*", 30), 403)
    for days in (0, -1, 1.5, "soon", 10**9):
        assert "days" in refusal(keep(ana, "shared", days))["fields"]
    assert "days" in refusal(ana.post("/scopes/retention", scope="shared"))["fields"]
    ok(keep(ana, "shared", 30))
    assert ok(bud.get("/scopes/retention", scope="shared"))["days"] == 30


def test_an_admin_sets_it_in_the_admin(bud, ana, client):
    scope = Scope.objects.get(name="agent:bud")
    client.force_login(ana.principal.user)
    client.post(f"/admin/accounts/scope/{scope.pk}/change/", {"retention_days": 7, "sub_scope_retention_days": 9})
    assert [ok(bud.get("/scopes/retention", scope=name))["days"] for name in (".", "./*")] == [7, 9]
    assert AuditEvent.objects.get(action="scope.change").details["retention_days"] == 7


def test_the_answer_says_what_is_due_and_a_dry_run_changes_nothing(bud):
    for days in (100, 40, 1):
        bud.remember(f"Order of {days} days ago", scope="./a", occurred_at=ago(days))
    for name in ("./a", "./*"):
        tried = ok(bud.post("/scopes/retention", scope=name, days=30, dry_run=True))
        assert (tried["memories_due"], tried["dry_run"], tried["scope_created"]) == (2, True, False)
    assert ok(bud.post("/scopes/retention", scope="./typo", days=30, dry_run=True))["scope_created"]
    assert ok(bud.get("/scopes/retention", scope="./a"))["effective_days"] is None
    assert not AuditEvent.objects.filter(action="scope.retention").exists()
    assert [ok(keep(bud, "./typo", 30))["scope_created"] for _ in range(2)] == [True, False]
    assert ok(keep(bud, "./a", 50))["memories_due"] == 1
