import json
from datetime import timedelta

import pytest
import time_machine
from django.db import transaction
from django.utils import timezone

from accounts import jobs
from accounts.models import Job, Principal, Scope
from health import tasks
from memories import reflections
from memories.models import Slot
from tests.callers import ok, refusal, run_worker
from tests.erase.residue import erase_scope, states
from tests.health.stores import build
from tests.procedures import helpers
from tests.transfer.exported import export
from tests.transfer.uploads import imported
from tests.webhooks.receivers import log, send_due, subscribe
from webhooks import outbox
from webhooks.models import Delivery, Event, Webhook


def reflect(scope="agent:bud", key="a", **more):
    thought = reflections.ReflectionDraft("quiet_goal", key, "Heard from Zorvex?", 0.5, **more)
    return reflections.record(Scope.objects.get(name=scope, team__name="acme"), thought)


def contradict(caller, **fields):
    ok(caller.post("/facts", entity="Zorvex", key="city", value="Graz", permanent=True))
    return states(caller.remember(f"A note on Zorvex {fields}", **fields), "Zorvex", "city", "Porto")[0]


def types(admin, webhook):
    return [each["type"] for each in log(admin, webhook)]


def test_each_event_is_signed_holds_no_content_and_leads_to_its_record(ana, bud, mae, receiver):
    webhook = subscribe(ana, bud, receiver.url)
    bud.remember("Hello", scope="./zorvex")
    reflect("agent:bud/zorvex")
    contradict(bud)
    helpers.create(bud, policy="propose")
    helpers.fail(bud)
    bud.sleep()
    send_due()

    events = receiver.events(webhook["secret"])
    assert {event["type"] for event in events} == set(Event.values) - {Event.HEALTH}
    assert "zorvex" not in json.dumps(events).lower()
    for event in events:
        path = event["data"]["path"].removeprefix("/api/v1")
        assert ok(bud.get(path))["id"] == event["data"]["id"]
        refusal(mae.get(path), 404)
    assert {each["state"] for each in log(ana, webhook)} == {"delivered"}


def test_a_drop_in_health_is_told_once(ana, bud):
    webhook = subscribe(ana, bud, events=[Event.HEALTH])
    build(bud, days=[0, 1, 2, 3, 4, 5, 6, 6, 6])
    for day in (0, 10, 11):
        with time_machine.travel(timezone.now() + timedelta(days=day)):
            tasks.take_snapshots()
    [delivery] = log(ana, webhook)
    assert ok(bud.get(f"/reflections/{delivery['data']['id']}"))["kind"] == "sharp_drop"


def test_a_job_that_fails_is_told_to_those_who_may_see_it(ana, bud, mae):
    webhooks = [subscribe(ana, owner) for owner in (bud, ana, mae)]
    job = jobs.start(bud.actor, "sleep", {})
    Job.objects.update(attempts=jobs.MOST_ATTEMPTS)
    run_worker()
    data = {"id": str(job.pk), "path": f"/api/v1/jobs/{job.pk}", "kind": "sleep", "state": "failed"}
    assert [[each["data"] for each in log(ana, webhook)] for webhook in webhooks] == [[data], [data], []]


def test_only_readers_hear_of_a_scope_and_only_its_owner_of_a_private_reflection(ana, bud, mae):
    webhooks = [subscribe(ana, owner) for owner in (bud, ana, mae)]
    reflect()
    ok(bud.post("/working-memory", content="Ring Zorvex", scope="shared"))
    reflect("shared", slot=Slot.objects.get())
    assert [len(log(ana, webhook)) for webhook in webhooks] == [2, 1, 0]


def test_an_event_rolls_back_with_its_write(ana, bud):
    webhook = subscribe(ana, bud)
    with transaction.atomic():
        reflect()
        transaction.set_rollback(True)
    assert log(ana, webhook) == []


def test_a_team_without_webhooks_pays_one_query(bud, django_assert_num_queries):
    with django_assert_num_queries(1):
        outbox.job_ended(Job(team_id=bud.principal.team_id))


@pytest.mark.parametrize("loss", ["grant", "switched off"])
def test_what_the_owner_may_no_longer_read_is_withheld_and_cannot_be_sent_again(ana, bud, receiver, loss):
    grant, webhook = bud.grant("ops"), subscribe(ana, bud, receiver.url)
    reflect("ops")
    if loss == "grant":
        grant.delete()
    else:
        Principal.objects.filter(pk=bud.principal.pk).update(is_active=False)
    send_due()
    [delivery] = log(ana, webhook)
    assert (delivery["state"], receiver.requests) == ("withheld", [])
    assert refusal(ana.post(f"/webhooks/deliveries/{delivery['id']}/resend"), 409)["code"] == "withheld"


def test_old_records_and_restored_ones_are_not_news(ana, bud):
    webhook = subscribe(ana, ana)
    contradict(bud, occurred_at="2020-01-01")
    assert ok(bud.get("/facts/conflicts"))["results"] and types(ana, webhook) == []
    contradict(bud)
    assert types(ana, webhook) == [Event.CONFLICT]
    exported = export(bud)
    erase_scope(ana, "agent:bud")
    imported(bud, "export.jsonl", exported)
    assert len(ok(bud.get("/facts/conflicts"))["results"]) == 2 and types(ana, webhook) == [Event.JOB] * 2


@pytest.mark.parametrize("scope", ["agent:bud", "agent:bud/zorvex"])
def test_erasing_a_scope_erases_its_deliveries(ana, bud, scope):
    subscribe(ana, bud, events=[Event.REFLECTION])
    bud.remember("Hello", scope=scope)
    reflect(scope)
    assert Delivery.objects.exists()
    erase_scope(ana, scope)
    assert not Delivery.objects.exists() and Webhook.objects.exists()
