from datetime import UTC, datetime, timedelta
from io import StringIO

import pytest
from django.contrib.auth.models import User
from django.core.management import CommandError, call_command
from django.db.models import Count, Q
from django.utils import timezone

from accounts.models import Grant, Key, Team
from brainkeep.demo import cast, script
from context.models import ProfileEntry
from facts import conflicts
from facts.models import Assertion, Fact
from health.models import Snapshot
from memories.attention import discards
from memories.models import Association, Link, Memory, PendingVector, Reflection, Slot, Update, UpkeepRun, Usage
from memories.upkeep import plans
from procedures.models import KnownFailure, Procedure, Proposal, Version
from procedures.runs import should_evolve
from sleep.models import SleepRun
from webhooks.models import Delivery


def demo(*arguments):
    out = StringIO()
    call_command("demo", *arguments, stdout=out)
    return out.getvalue()


def rows_of(team_id):
    return {
        model: sorted(map(repr, model._base_manager.filter(team_id=team_id).values())) for model in cast.team_models()
    }


def test_the_demo_fills_a_team_of_its_own_once_and_can_be_removed(bud, llm):
    """One test, since a fill is slow."""
    admin = User.objects.create_superuser("root")
    bud.remember("The staging database runs on port 6543.")
    others = rows_of(bud.actor.team.pk)

    said = demo()
    team = Team.objects.get(name="Demo")
    assert "invented" in said and said.strip().endswith(f"?team={team.pk}")
    assert team.principals.get(user=admin).role == "admin"
    assert not llm.requests
    assert ProfileEntry.objects.filter(team=team).backed().values("person").distinct().count() >= 2
    check_memories(team)
    check_facts(team)
    check_procedures(team)
    check_upkeep(team)
    assert KnownFailure.objects.filter(team=team) and Update.objects.filter(team=team)
    assert Delivery.objects.filter(team=team).count() == 4

    filled = rows_of(team.pk)
    assert "exists already" in demo()
    assert rows_of(team.pk) == filled

    demo("--remove")
    assert not Team.objects.filter(pk=team.pk).exists() and not any(rows_of(team.pk).values())
    assert rows_of(bud.actor.team.pk) == others


def check_memories(team):
    memories, now = Memory.objects.filter(team=team), timezone.now()
    assert memories.count() > 280 and not memories.filter(Q(occurred_at__gt=now) | Q(created_at__gt=now))
    assert len(memories.dates("created_at", "day")) == 31
    assert {each.state for each in memories} == set(Memory.State.values)
    assert {each.type for each in memories} == set(Memory.Type.values)
    assert {each.kind for each in Link.objects.filter(team=team)} == set(Link.Kind.values)
    assert any(each.recent[0] - each.recent[-1] > timedelta(7) for each in Usage.objects.filter(team=team, count__gt=1))
    assert not PendingVector.objects.filter(team=team)
    assert discards.reviewable().filter(team=team) and Association.objects.filter(team=team)
    assert len({each.owner_id for each in Slot.objects.filter(team=team)}) == 3
    assert Key.objects.filter(principal__team=team, last_used_at__gt=now - timedelta(1)).count() == 3
    assert Grant.objects.filter(scope__team=team, scope__name="ops").count() == 3


def check_facts(team):
    scopes, facts = list(team.scopes.values_list("pk", flat=True)), Fact.objects.filter(team=team)
    linked = facts.current().relations().values_list("slot__entity", "slot__object")
    assert len({entity for ends in linked for entity in ends}) > 20
    assert facts.known().filter(slot__key="on call").count() == 4
    assert Assertion.objects.filter(team=team, origin="local")
    assert conflicts.open_conflicts(scopes) and conflicts.held_for_review(scopes)


def check_procedures(team):
    versions = Version.objects.filter(team=team, procedure__slug="deploy-service").order_by("number")
    counted = versions.annotate(ran=Count("runs"), good=Count("runs", filter=Q(runs__outcome="success")))
    first, second, third = (each.good / each.ran for each in counted)
    assert first < second < third
    assert Proposal.objects.filter(team=team, state="waiting").count() == 1
    assert should_evolve(Procedure.objects.get(team=team, slug="rotate-certificates"))


def check_upkeep(team):
    scope = team.scopes.get(name="agent:support")
    assert plans.plan_curate(scope).copies and plans.plan_merge(scope).clusters
    assert UpkeepRun.objects.filter(team=team) and Reflection.objects.filter(team=team, state="waiting")
    assert len(SleepRun.objects.filter(scope=scope).dates("finished_at", "day")) > 10
    assert len({each.overall for each in Snapshot.objects.filter(scope=scope)}) > 3


@pytest.mark.parametrize("flags", [[], ["--remove"]])
def test_a_real_team_of_that_name_is_left_alone(bud, flags):
    bud.remember("The staging database runs on port 6543.")
    before = rows_of(bud.actor.team.pk)
    with pytest.raises(CommandError, match="not a demo"):
        demo("--team", "acme", *flags)
    assert rows_of(bud.actor.team.pk) == before


def test_just_after_midnight_nothing_lies_in_the_future():
    now = datetime(2027, 3, 1, 0, 0, 30, tzinfo=UTC)
    last = script.read(script.Calendar(now))[-1].at
    assert last.date() == now.date() and last < now
