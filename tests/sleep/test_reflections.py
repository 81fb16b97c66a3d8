from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from django.utils import timezone

from accounts.models import Scope
from facts.models import Assertion
from facts.rebuild import rebuild
from memories import reflections
from memories.models import Lead, Memory, Reflection
from sleep import due
from sleep.reflections import dates, sentences
from tests.callers import ok, refusal

# A Monday.
NOW = datetime(2027, 3, 1, 12, tzinfo=UTC)
DENTIST = "I have a dentist appointment on 4 March."
GOAL = "I plan to repaint the garden fence."


@pytest.fixture(autouse=True)
def clock(time_machine):
    time_machine.move_to(NOW)
    return lambda count: time_machine.shift(timedelta(days=count))


def ago(count):
    return (NOW - timedelta(days=count)).isoformat()


def waiting(caller, **query):
    return ok(caller.get("/reflections", **query))["results"]


def after_sleep(caller):
    caller.sleep()
    return waiting(caller)


def own_scope(caller):
    return Scope.objects.get(team=caller.principal.team, name=caller.principal.handle)


@pytest.mark.parametrize(
    ("sentence", "day"),
    [
        (DENTIST, date(2027, 3, 4)),
        ("The report is due by Friday.", date(2027, 3, 5)),
        ("My passport expires on 2027-09-01.", date(2027, 9, 1)),
        ("I have an interview tomorrow.", date(2027, 3, 2)),
        ("The certificate expires in 10 days.", date(2027, 3, 11)),
        ("Ines was born on 9 March 1990.", date(2027, 3, 9)),
        ("Our anniversary is February 29.", date(2028, 2, 29)),
        ("We visited Graz on 4 March.", None),
        ("I was at the dentist on Friday.", None),
        ("Is the review on 4 March?", None),
        ("There is no meeting tomorrow.", None),
        ("We move house next month.", None),
        ("The audit is on 4/5/2027.", None),
        ("See you tomorrow!", None),
        ("Let's make tomorrow unforgettable.", None),
    ],
)
def test_days_are_read_forwards_and_only_where_plain(sentence, day):
    occasion = dates.in_sentence(sentence, NOW, ZoneInfo("UTC"))
    assert (occasion and occasion.next_from(NOW.date())) == day


@pytest.mark.parametrize(
    "sentence", ["I don't plan to sell the car.", "Maybe I plan to move.", "I want to thank you.", "We plan to do it."]
)
def test_vague_or_denied_intention_is_no_goal(sentence):
    assert sentences.aim_of(sentence) is None


def test_date_is_cited_said_once_and_kept_out_of_recall(bud):
    memory = bud.remember(DENTIST)
    assert (bud.sleep(dry_run=True)["reflections"], waiting(bud)) == (1, [])
    [said] = after_sleep(bud)
    assert said["text"] == f"Coming up on Thursday 4 March. Noted on 1 March: “{DENTIST}”"
    assert said["sources"] == [{"type": "memory", "id": memory["id"]}]
    assert bud.recalled("dentist coming up") == [DENTIST]
    assert ok(bud.post(f"/reflections/{said['id']}/dismiss")) == {"dismissed": 1}
    bud.remember("Remember: dentist appointment on March 4th is at ten.")
    assert after_sleep(bud) == []
    assert len(waiting(bud, state="dismissed")) == 1


def test_reflection_follows_its_source_and_its_day(bud, clock):
    memory = bud.remember(DENTIST)
    bud.sleep()
    ok(bud.patch(f"/memories/{memory['id']}", content="The dentist appointment is on 5 March."))
    assert waiting(bud) == []
    assert [said["date"] for said in after_sleep(bud)] == ["2027-03-05"]
    clock(5)
    assert waiting(bud) == []


def test_cancelled_appointment_is_withdrawn(bud):
    bud.remember(DENTIST)
    assert len(after_sleep(bud)) == 1
    bud.remember("The dentist appointment was cancelled.")
    assert after_sleep(bud) == []


def test_dated_fact_reminds_unless_its_event_was_called_off_long_before(bud, clock):
    bud.remember_all(["The piano recital is on 20 April.", "The tax audit is on 21 April."])
    bud.sleep()
    clock(1)
    bud.remember("The piano recital was cancelled.")
    clock(45)
    assert [said["text"] for said in after_sleep(bud)] == [
        "Coming up on Wednesday 21 April: tax audit (date: 21 April)."
    ]


def test_quiet_scope_sleeps_only_when_a_date_draws_near(bud, clock):
    bud.remember("The recital is on 20 April.")
    assert after_sleep(bud) == []
    clock(30)
    assert not due.nightly(timezone.now()).exists()
    clock(14)
    assert list(due.nightly(timezone.now())) == [own_scope(bud)]
    assert len(after_sleep(bud)) == 1


def test_birthday_is_said_once_a_year_and_old_ones_are_trimmed(bud, clock):
    bud.remember("Ines's birthday is on 5 March.")
    ok(bud.post("/facts", entity="Ines", key="birthday", value="1990-03-05"))
    [said] = after_sleep(bud)
    assert ok(bud.post(f"/reflections/{said['id']}/acknowledge")) == {"acknowledged": 1}
    assert after_sleep(bud) == []
    clock(365)
    assert [said["date"] for said in after_sleep(bud)] == ["2028-03-05"]
    assert Reflection.objects.exclude(text="").count() == 1


def test_goal_is_raised_when_quiet_unless_done_or_mentioned(bud):
    for goal in (GOAL, "I plan to renew the car insurance.", "My goal is to learn Spanish grammar."):
        bud.remember(goal, speaker="Ines", occurred_at=ago(40))
    bud.remember("Renewed the car insurance.", occurred_at=ago(30))
    bud.remember("Spanish grammar is hard.", occurred_at=ago(2))
    [said] = after_sleep(bud)
    assert said["text"] == f"Ines said on 20 January: “{GOAL}” It has not come up since."
    bud.remember("Bought paint for the garden fence.")
    assert after_sleep(bud) == []


def test_slot_is_raised_to_its_owner_alone_while_it_lasts(bud, mae, ana, clock):
    ok(bud.post("/working-memory", content="Migrate the ledger", kind="goal", scope="shared"))
    assert after_sleep(bud) == []
    clock(8)
    assert [scope.name for scope in due.nightly(timezone.now())] == ["shared"]
    [said] = after_sleep(bud)
    assert waiting(mae) == waiting(ana) == []
    refusal(ana.post(f"/reflections/{said['id']}/dismiss"), 404)
    ok(bud.post("/working-memory", content="Migrate the ledger", kind="goal", scope="shared"))
    assert waiting(bud) == []


def test_problem_is_raised_at_the_third_time_and_not_at_the_fourth(bud):
    bud.remember("The printer on floor 2 jammed.", type="anomaly")
    bud.remember("Nightly backup failed: disk full on db1.", occurred_at=ago(9))
    bud.remember("The nightly backup aborted, the disk was full.", type="anomaly", occurred_at=ago(5))
    assert after_sleep(bud) == []
    bud.remember("Backup failed again with a full disk.", occurred_at=ago(1))
    [said] = after_sleep(bud)
    assert (said["kind"], len(said["sources"])) == ("recurring_problem", 3)
    bud.remember("Nightly backup failed, disk full.")
    assert after_sleep(bud) == [said]
    bud.remember("Fixed the nightly backup with a larger disk.")
    assert after_sleep(bud) == []


def test_contradiction_waits_until_it_is_resolved(bud):
    ok(bud.post("/facts", entity="Ines", key="lives_in", value="Graz"))
    memory = bud.remember("Ines lives in Linz.")
    [said] = after_sleep(bud)
    assert "“Graz”" in said["text"] and "“Linz”" in said["text"]
    assert {"type": "memory", "id": memory["id"]} in said["sources"]
    claim = Assertion.objects.get(contested=True)
    Assertion.objects.filter(pk=claim.pk).update(status=Assertion.Status.REJECTED)
    rebuild([claim.slot_id])
    assert waiting(bud) == []


def test_a_few_each_cycle_the_nearest_first(bud):
    subjects = ["audit", "recital", "wedding", "exam", "regatta", "hearing", "launch"]
    bud.remember_all([f"The {subject} is on {8 - index} March." for index, subject in enumerate(subjects)])
    assert [said["date"][-1] for said in after_sleep(bud)] == list("23456")
    assert bud.sleep()["reflections"] == 2


def test_sub_scopes_are_listed_only_when_named_and_only_writers_settle(bud, mae, outsider):
    for scope in (None, "./customer"):
        bud.remember(DENTIST, scope=scope)
    assert [said["scope"] for said in after_sleep(bud)] == ["agent:bud"]
    found = waiting(bud, scope="*")
    ids = [said["id"] for said in found]
    assert {said["scope"] for said in found} == {"agent:bud", "agent:bud/customer"}
    assert len(waiting(bud, scope="./customer")) == 1
    assert waiting(mae) == waiting(outsider) == []
    refusal(outsider.post("/reflections/acknowledge", ids=ids), 404)
    refusal(bud.with_key(read_only=True).post("/reflections/acknowledge", ids=ids), 403)
    mae.grant("agent:bud")
    refusal(mae.post(f"/reflections/{waiting(mae)[0]['id']}/dismiss"), 403)
    refusal(bud.post("/reflections/acknowledge", ids=[*ids, "junk"]), 404)
    assert ok(bud.post("/reflections/acknowledge", ids=ids)) == {"acknowledged": 2}
    assert waiting(bud) == []


def test_forgetting_traces_removes_what_quotes_the_memory(bud):
    bud.remember("The Zorvex contract expires on 9 March.")
    assert len(after_sleep(bud)) == 1
    reflections.forget_traces(own_scope(bud), Memory.objects.all())
    assert not Reflection.objects.exists() and not Lead.objects.exists()


def test_two_things_due_on_one_day_are_both_said(bud):
    bud.remember_all([f"Invoice {number} of the mill is due on 9 March." for number in (101, 102)])
    assert len(after_sleep(bud)) == 2


@pytest.mark.parametrize("text", ["The domain renewal is due on 5 March.", "The TLS certificate expires on 5 March."])
def test_a_memory_and_the_fact_drawn_from_it_give_one_reminder(bud, text):
    bud.remember(f"{text} The dentist appointment is on 5 March.")
    said = [each["text"] for each in after_sleep(bud)]
    assert (len(said), sum("dentist" in each for each in said)) == (2, 1)
