"""Where a restore puts things, what it does with settings, and putting a misplaced one right."""

import json

import pytest
from django.contrib.auth.models import User
from django.db import connection

from accounts.models import Grant, Level, Principal, Scope
from accounts.teams import add_member, ensure_agent
from erase.retention import overdue_scopes
from facts.models import Entity, Fact
from memories.models import Slot, SourceWeight
from tests.callers import Caller, ok
from tests.erase.residue import supersede
from tests.transfer.exported import export, fill, records, restore, with_records
from tests.transfer.test_restoring import alike, places
from tests.transfer.uploads import imported


@pytest.fixture
def admin(other_team):
    return Caller(add_member(other_team, User.objects.create_user("zed"), "admin"))


def agent(admin, name):
    return Caller(ensure_agent(admin.principal.team, name))


def grants(admin):
    return {str(grant) for grant in Grant.objects.filter(scope__team=admin.principal.team)}


def period(caller, scope):
    return ok(caller.get("/scopes/retention", scope=scope))["effective_days"]


def as_version_1(data):
    kept = [
        each
        for each in records(data)
        if each["record"] not in ("principal", "scope", "kept_copy", "update", "cleared_turns")
    ]
    data = with_records(data, [{name: each[name] for name in each if name != "owner"} for each in kept])
    return data.replace(b'"version": 2', b'"version": 1', 1)


@pytest.mark.parametrize("written", [bytes, as_version_1])
def test_an_agents_export_goes_back_to_that_agent_and_a_dry_run_says_so(bud, admin, written):
    bud.remember("Ana's cat is called Miso.")
    bud.remember("Invoices go by post", scope="./c42")
    ok(bud.post("/working-memory", kind="goal", content="Ship it"))
    data = written(export(bud))
    preview = imported(admin, "a.jsonl", data, dry_run=True)
    assert preview["destinations"] == [
        {"from": "agent:bud", "to": "agent:bud", "imported": 2, "moved": 0},
        {"from": "agent:bud/c42", "to": "agent:bud/c42", "imported": 1, "moved": 0},
    ]
    assert Principal.objects.filter(team=admin.principal.team).count() == 1
    assert imported(admin, "a.jsonl", data, scope=".", original_scopes=True)["destinations"] == preview["destinations"]
    assert agent(admin, "bud").recalled("kitten") == ["Ana's cat is called Miso."]
    assert ok(agent(admin, "bud").get("/working-memory"))["slots"][0]["content"] == "Ship it"


def test_working_memory_travels_where_the_exporter_may_see_it(ana, bud, mae, eli, admin, outsider):
    for caller in (ana, bud, mae, eli):
        ok(caller.post("/working-memory", kind="note", content=caller.principal.name, scope="shared"))
    assert [each["content"] for each in records(export(bud), "slot")] == ["bud"]
    data = export(ana)
    assert [each["why"] for each in restore(outsider, data, dry_run=True)["problems"]] == [
        "It is another's working memory, which only an admin can restore."
    ]
    restore(admin, data)
    slots = Slot.objects.filter(team=admin.principal.team)
    assert {slot.content: slot.owner.name for slot in slots} == {"ana": "zed", "bud": "bud", "mae": "mae"}


def test_settings_come_back_in_an_empty_team(ana, bud, mae, admin):
    mae.grant("ops", Level.WRITE)
    bud.remember("Invoices go by post", scope="./c42")
    ok(ana.post("/scopes/retention", scope="agent:bud/*", days=30))
    ok(ana.post("/scopes/retention", scope="ops", days=7))
    Principal.objects.filter(pk=bud.principal.pk).update(scope_required=True, description="Support")
    Principal.objects.filter(pk=mae.principal.pk).update(is_active=False)
    SourceWeight.objects.create(team=ana.principal.team, name="mqtt", weight=0.2)
    data = export(ana)
    preview = restore(admin, data, dry_run=True)["settings"]
    assert restore(admin, data)["settings"] == preview and all(each["restored"] for each in preview)
    assert records(export(admin)) == records(data)
    assert grants(admin) == {"agent:mae may write ops"} and period(admin, "agent:bud/c42") == 30
    assert restore(admin, data)["settings"] == []
    assert records(export(bud, scope="./c42"), "scope")[0]["retention_days"] == 30
    assert records(export(bud), "grant") == []


@pytest.mark.parametrize("here_before", ["agent", "records"])
def test_a_grant_widens_rights_only_when_an_admin_asks(ana, mae, admin, outsider, here_before):
    mae.grant("ops", Level.WRITE)
    if here_before == "agent":
        agent(admin, "mae")
    else:
        Scope.objects.create(team=admin.principal.team, name="ops")
        admin.remember("Salaries", scope="ops")
    data = export(ana)
    imported(outsider, "a.jsonl", data, grants=True)
    result = imported(admin, "a.jsonl", data)
    assert grants(admin) == set() and '"grants" option' in result["notes"][0]
    assert result["settings"][0]["why"] == "It would widen their rights."
    imported(admin, "a.jsonl", data, grants=True)
    assert grants(admin) == {"agent:mae may write ops"}


@pytest.mark.parametrize("scope", ["agent:bud/c42", "agent:bud/*"])
def test_a_period_that_would_erase_is_restored_only_when_asked(ana, bud, admin, scope):
    bud.remember("Old news", scope="./c42", occurred_at="2020-01-01")
    ok(ana.post("/scopes/retention", scope=scope, days=30))
    data, overdue = export(ana), overdue_scopes().filter(team=admin.principal.team)
    for dry_run in (True, False, False):
        assert '"retention" option' in imported(admin, "a.jsonl", data, dry_run=dry_run)["notes"][0]
    assert not overdue.exists()
    imported(admin, "a.jsonl", data, retention=True)
    assert overdue.exists()


def test_a_period_that_is_here_already_stays_and_is_warned_of(ana, admin):
    ana.remember("Old news", scope="shared", occurred_at="2020-01-01")
    ok(ana.post("/scopes/retention", scope="shared", days=36_000))
    ok(admin.post("/scopes/retention", scope="shared", days=30))
    assert "will be erased" in imported(admin, "a.jsonl", export(ana), retention=True)["notes"][0]
    assert period(admin, "shared") == 30


@pytest.mark.parametrize("exporter", ["ana", "bud"])
def test_a_second_import_puts_a_misplaced_restore_right(request, bud, admin, exporter):
    fill(bud)
    data = export(request.getfixturevalue(exporter))
    restore(admin, data, scope=".")
    assert agent(admin, "bud").recalled("kitten") == []
    assert restore(admin, data, dry_run=True)["moved"] > 0
    assert agent(admin, "bud").recalled("kitten") == []

    state = restore(admin, data)
    connection.check_constraints()
    assert (state["problems"], state["elsewhere"]) == ([], 0)
    again = agent(admin, "bud")
    for kind in ("memory", "summary", "assertion", "fact", "procedure", "run", "lexicon_link", "slot", "cleared_turns"):
        ours, theirs = (with_records(data, records(export(each), kind)) for each in (again, bud))
        assert alike(ours) == alike(theirs), kind
    assert {json.dumps(each["aliases"]) for each in records(export(again), "entity")} == {"[]", '["Maisie"]'}
    assert again.recalled("kitten")[0] == "Ana's cat is called Miso."
    assert not Scope.objects.filter(name__contains="imported").exists()
    assert not Entity.objects.filter(scope__owner=admin.principal).exists()
    assert restore(admin, data)["moved"] == 0


def test_what_was_made_of_a_misplaced_memory_follows_it_and_the_admins_own_stays(bud, admin):
    old = bud.remember("I live in Graz.", speaker="Mae", role="user")
    data = export(bud)
    restore(admin, data, scope=".")
    admin.remember("A private note")
    ok(admin.post("/facts", entity="Mae", key="salary", value="high"))
    supersede(admin, old, "I live in Porto.")
    admin.sleep()
    restore(admin, data)
    assert agent(admin, "bud").listed() == ["I live in Porto."]
    facts = Fact.objects.filter(team=admin.principal.team).current()
    assert {(fact.scope.name, fact.value or fact.slot.object.name) for fact in facts} == {
        *(("agent:bud", "Porto"), ("member:zed", "high"))
    }


def test_what_a_person_has_moved_stays_unless_asked(ana, bud):
    memory = bud.remember("Too delicate for an agent")
    data = export(bud)
    ok(ana.patch(f"/memories/{memory['id']}", scope="."))
    assert '"move" option' in imported(ana, "a.jsonl", data)["notes"][0] and bud.listed() == []
    assert imported(bud, "a.jsonl", data, move=True)["moved"] == 0
    assert imported(ana, "a.jsonl", data, move=True)["moved"] == 1
    assert imported(ana, "a.jsonl", data, scope="./copy")["moved"] == 0
    assert bud.listed() == ["Too delicate for an agent"]


def test_a_member_who_joins_later_gets_their_scope_back(ana, eli, admin):
    eli.remember("eli's")
    data = export(ana)
    assert "set aside" in imported(admin, "a.jsonl", data)["notes"][0]
    User.objects.filter(username="eli").update(username="old-eli")
    add_member(admin.principal.team, User.objects.create_user("eli"), "editor")
    assert imported(admin, "a.jsonl", data)["moved"] == 1
    assert places(admin)["eli's"][0] == "member:eli"


@pytest.mark.parametrize("dry_run", [True, False])
def test_odd_values_in_settings_do_not_break_the_import(ana, mae, admin, dry_run):
    mae.grant("ops", Level.WRITE)
    ok(ana.post("/scopes/retention", scope="agent:mae/*", days=30))
    SourceWeight.objects.create(team=ana.principal.team, name="mqtt", weight=0.2)
    data = export(ana)
    odd = [None, "", "*", "agent:", "agent:a b", "member:x/y", "ops/x", "agent:mae/*", "./x", True, 10**9]
    spoiled = [line | {name: value} for line in records(data)[:-1] for name in list(line)[1:] for value in odd]
    assert restore(admin, with_records(data, spoiled), dry_run=dry_run, grants=True)["problem_count"] > 50
    connection.check_constraints()
    assert not Scope.objects.filter(name__contains="*").exists()
