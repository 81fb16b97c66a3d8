import json
import threading
from datetime import timedelta

import pytest
import standardwebhooks
import time_machine
from django.utils import timezone

from accounts.models import AuditEvent
from testkit.server import wait_until
from tests.callers import at_once, ok, refusal
from tests.webhooks.receivers import TRICKLE, log, send_due, subscribe
from tests.webhooks.test_events import reflect
from webhooks import deliveries, outbound, sender
from webhooks.models import Delivery


@pytest.fixture
def webhook(ana, bud, receiver):
    return subscribe(ana, bud, receiver.url)


def standing(admin):
    return ok(admin.get("/webhooks"))["results"][0]


def test_a_failing_receiver_is_tried_for_a_day_under_one_id_and_then_switched_off(ana, webhook, receiver):
    receiver.status = 500
    reflect()
    with time_machine.travel(timezone.now(), tick=False) as clock:
        for count, pause in enumerate(deliveries.PAUSES, 1):
            send_due()
            clock.shift(pause - timedelta(seconds=1))
            send_due()
            assert len(receiver.requests) == count and standing(ana)["active"]
            clock.shift(1)
        send_due()
    [delivery] = log(ana, webhook)
    assert {headers["webhook-id"] for headers, _ in receiver.requests} == {delivery["id"]}
    assert (delivery["state"], [each["status"] for each in delivery["attempts"]]) == ("failed", [500] * 9)
    assert "own words" not in json.dumps(delivery)
    assert standing(ana)["off_reason"] == "failing"


def test_410_switches_it_off_until_an_admin_switches_it_on_and_sends_again(ana, webhook, receiver):
    receiver.status = 410
    reflect()
    send_due()
    reflect(key="unheard")
    [delivery] = log(ana, webhook)
    again = f"/webhooks/deliveries/{delivery['id']}/resend"
    assert (standing(ana)["off_reason"], delivery["state"]) == ("gone", "failed")
    assert AuditEvent.objects.get(action="webhook.give_up").details["reason"] == "gone"
    assert refusal(ana.post(again), 409)["code"] == "webhook_off"

    receiver.status = 200
    ok(ana.patch(f"/webhooks/{webhook['id']}", active=True))
    ok(ana.post(again))
    send_due()
    assert [each["status"] for each in log(ana, webhook)[0]["attempts"]] == [410, 200]


def test_what_a_killed_worker_held_is_sent_once_its_lease_has_run_out(ana, webhook, receiver):
    reflect()
    [held] = deliveries.claim(10)
    assert deliveries.claim(10) == []
    with time_machine.travel(timezone.now() + deliveries.LEASE):
        send_due()
    deliveries.record(held, deliveries.Attempt(410, "Too late."))
    assert [each["status"] for each in log(ana, webhook)[0]["attempts"]] == [200]


def test_parallel_workers_share_one_bound_and_claim_nothing_twice(transactional_db, webhook):
    for key in "abcdef":
        reflect(key=key)
    claimed = [each.pk for some in at_once(4, lambda _: deliveries.claim(10)) for each in some]
    assert len(claimed) == len(set(claimed)) == deliveries.MOST_IN_FLIGHT


def test_a_trickling_receiver_delays_no_other(transactional_db, ana, bud, webhook, receiver, listen, monkeypatch):
    monkeypatch.setattr(outbound, "DEADLINE_SECONDS", 600)
    receiver.status, quick, done = TRICKLE, listen(), threading.Event()
    subscribe(ana, bud, quick.url)
    for key in "abcdef":
        reflect(key=key)
    thread = threading.Thread(target=sender.run, args=[lambda: not done.is_set()])
    thread.start()
    try:
        wait_until(lambda: Delivery.objects.filter(state="delivered").count() == 6, 30)
        wait_until(lambda: len(receiver.requests) >= deliveries.MOST_IN_FLIGHT, 30)
    finally:
        done.set()
        thread.join()
    assert len(receiver.requests) == deliveries.MOST_IN_FLIGHT
    assert not any(each["attempts"] for each in log(ana, webhook))


def test_an_attempt_ends_at_its_deadline_and_a_test_is_not_repeated(ana, webhook, receiver, monkeypatch):
    monkeypatch.setattr(outbound, "DEADLINE_SECONDS", 0.3)
    receiver.status = TRICKLE
    ok(ana.post(f"/webhooks/{webhook['id']}/test"))
    send_due()
    [delivery] = log(ana, webhook)
    assert (delivery["state"], delivery["attempts"][0]["error"]) == ("failed", "No answer within 0.3 seconds.")


def test_the_old_secret_signs_for_a_day_after_a_rotation(ana, webhook, receiver):
    new = ok(ana.post(f"/webhooks/{webhook['id']}/rotate"))["secret"]
    reflect()
    send_due()
    assert receiver.events(new) == receiver.events(webhook["secret"]) != []
    receiver.requests.clear()
    with time_machine.travel(timezone.now() + timedelta(days=1)):
        reflect(key="b")
        send_due()
        assert receiver.events(new)
        with pytest.raises(standardwebhooks.WebhookVerificationError):
            receiver.events(webhook["secret"])


def test_under_another_encryption_key_nothing_is_sent_and_the_log_says_what_to_do(ana, webhook, receiver, settings):
    settings.ENCRYPTION_KEY = "another"
    reflect()
    send_due()
    assert "Rotate" in log(ana, webhook)[0]["attempts"][0]["error"] and not receiver.requests
