import pytest
from django.contrib.auth.models import User
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import CommandError, call_command

from accounts.models import Agent, Scope
from accounts.teams import add_member, ensure_agent, ensure_team
from core.errors import Invalid
from tests.callers import run_worker
from tests.dashboard.browser import signed_in
from transfer.importer import job


def test_no_way_in_makes_a_name_in_another_case(ana, bud):
    team, twin = bud.actor.team, User.objects.create_user("Ana")
    Scope.objects.create(team=team, name="ops")
    for make in (
        lambda: ensure_agent(team, "Bud"),
        lambda: ensure_team("ACME"),
        lambda: add_member(team, twin, "viewer"),
    ):
        with pytest.raises(Invalid, match="more than case"):
            make()
    with pytest.raises(CommandError, match="'bud'"):
        call_command("createkey", "--team", "acme", "--agent", "BUD")
    client = signed_in(User.objects.create_superuser("root"))
    for model, fields in [
        ("team", {"name": "Acme", "time_zone": "UTC"}),
        ("agent", {"name": "Bud"}),
        ("scope", {"name": "Ops"}),
        ("scope", {"name": "Shared"}),
        ("member", {"user": twin.pk, "role": "viewer"}),
    ]:
        assert "more than case" in client.post(f"/admin/accounts/{model}/add/", {"team": team.pk, **fields}).text, model


def test_a_stored_pair_works_and_is_restored_as_a_pair_but_a_restore_makes_no_new_one(ana, bud):
    twin = ensure_agent(bud.actor.team, "Bud", distinct=False)
    assert (ensure_agent(twin.team, "Bud"), ensure_agent(twin.team, "bud").name) == (twin, "bud")
    for name in ("bud", "Bud"):
        ana.remember(f"A note of {name}", scope=f"agent:{name}")
    exported = ana.get("/export").getvalue()

    def agents_after_restore(name, *agents):
        team = ensure_team(name)
        for agent in agents:
            ensure_agent(team, agent)
        actor = type(ana.actor)(add_member(team, ana.principal.user, "admin"))
        file = SimpleUploadedFile("all.jsonl", exported)
        started = job.start(actor, file.name, file, file.size, {"dry_run": False, "pool": False})
        run_worker()
        started.refresh_from_db()
        assert started.result["kinds"]["memories"] == 2
        return set(Agent.objects.filter(team=team).values_list("name", flat=True))

    assert agents_after_restore("empty") == {"bud", "Bud"}
    assert agents_after_restore("taken", "bud") == {"bud"}
