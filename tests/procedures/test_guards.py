"""What a reviewer of evolution's output would object to."""

import pytest

from procedures.evolution.lessons import MAX_LESSONS
from procedures.evolution.retries import forbids_retry, has_no_effect
from procedures.steps import Failure, Step
from tests.callers import ok, refusal
from tests.procedures import helpers as api
from tests.procedures.test_local_rules import STEPS, evolve, old, slow

BAN = "Do not retry, it double-charged the customer"


def rounds(*failures, steps=STEPS):
    for number, failure in enumerate(failures):
        steps = evolve(steps, *map(old, failures[:number]), failure, version=number + 2)
    return [step.text for step in steps if step.guards]


@pytest.mark.parametrize(
    "fixes",
    [
        (BAN, "", "", "Retried", "Waited 5s and retried the charge"),
        ("Retried", "Restarted it and retried", BAN, ""),
        ("Added a retry with backoff", BAN),
    ],
)
def test_a_ban_on_retrying_old_or_new_leaves_an_instruction_and_no_retry(fixes):
    assert [text for text in rounds(*map(slow, fixes)) if "retry" in text] == [
        'If "Migrate" fails, do not retry, it double-charged the customer'
    ]


def test_a_ban_is_known_in_many_wordings_and_spares_the_rest_of_its_fix():
    bans = ["never re-run this", "Must not be retried", "Disabled retries", "Retrying duplicates it", "don't try again"]
    assert all(map(forbids_retry, bans))
    assert not any(map(forbids_retry, ["Retried", "No retry needed", "Did not work, so retried", "Stop it and retry"]))
    assert 'Before "Migrate", raise the limit to 9s' in rounds(slow("Raised the limit to 9s. Never retry."))


def test_an_llm_that_retries_against_a_ban_is_refused(llm, bud):
    api.create(bud)
    api.fail(bud, fix=BAN)
    llm.script(*[[*api.STEPS[:2], "Retry it 3 times", api.STEPS[2]]] * 2)
    answer = api.evolve(bud)
    assert (answer["method"], "against a recorded fix" in answer["notes"][0]) == ("local", True)


@pytest.mark.parametrize("error", ["{}_URL is not set", "No module named '{}_URL'"])
def test_a_fix_replaces_only_that_for_the_same_thing_and_lessons_are_bounded(error):
    def failure(name, fix=""):
        return Failure("build", error.format(name), fix)

    [guard] = rounds(failure("DB", "Ran one.sh"), failure("REDIS", "Ran two.sh"), failure("DB", "Ran three.sh"))
    assert [word in guard for word in ("DB_URL", "REDIS_URL", "one.sh", "two.sh", "three.sh")] == [1, 1, 0, 1, 1]
    [guard] = rounds(*(failure(f"V{number}") for number in range(9)))
    assert (guard.count("_URL"), "V8_URL" in guard) == (MAX_LESSONS, True)


@pytest.mark.parametrize(
    ("error", "fix", "lesson"),
    [
        ("EADDRINUSE :::3000", "Killed it", "check that port 3000 is free; if that check fails, kill it"),
        ("listen EADDRINUSE 127.0.0.1:3000", "", "check that port 3000 is free"),
        ("AccessDenied: s3:PutObject", "", "check that the account has the permission s3:PutObject"),
        ('role "app" does not exist', "", 'check that role "app" exists'),
        ("OOMKilled", "Raised memory limit to 1Gi", "raise memory limit to 1Gi"),
        ("OOMKilled", "Reverted the change afterwards", "check that enough memory is free"),
    ],
)
def test_a_guard_reads_as_an_engineer_would_write_it(error, fix, lesson):
    assert rounds(Failure("build", error, fix)) == [f'Before "Build", {lesson}']


def test_only_a_step_with_an_effect_is_checked_for_it_before_a_retry():
    assert all(map(has_no_effect, ["Run the unit tests", "Build the image", "Check the logs", "Lint and test"]))
    assert not any(map(has_no_effect, ["Build and push the image", "Run the migrations", "Charge the card"]))
    assert "take effect" not in rounds(slow("Retried"), steps=[Step("Run the tests", "migrate")])[0]
    assert "take effect" in rounds(slow("Retried"))[0]


def test_guards_follow_their_steps_wording_and_go_with_it(bud):
    api.create(bud)
    api.fail(bud)
    api.fail(bud, step=1)
    steps = api.evolve(bud)["steps"]
    reworded = [step + " now" if step == api.STEPS[1] else step for step in steps]
    steps = ok(bud.patch("/procedures/ship", steps=reworded))["steps"]
    assert sum('"Run the migrations now"' in step for step in steps) == 2
    steps = ok(bud.patch("/procedures/ship", steps=[step for step in steps if not step.endswith("now")]))["steps"]
    assert not any("migrations" in step for step in steps)
    assert any("before going on" in step for step in steps)


def test_a_field_that_was_read_is_read_only_not_unknown(bud):
    api.create(bud)
    faults = refusal(bud.patch("/procedures/ship", **api.standing(bud)))["fields"]
    assert "slug" in faults
    assert all("read-only" in why for [why] in faults.values())


def test_a_reader_gets_a_dry_run_by_the_local_rules_and_no_more(llm, bud, vic):
    api.create(bud, scope="shared")
    api.fail(bud)
    preview = api.evolve(vic, dry_run=True)
    assert (preview["method"], len(preview["difference"]["added"]), llm.requests) == ("local", 1, [])
    key = bud.with_key(read_only=True)
    assert (api.evolve(key, dry_run=True)["steps"], llm.requests) == (preview["steps"], [])
    for reader in (vic, key):
        refusal(reader.post("/procedures/ship/evolve"), 403)


def test_should_evolve_ends_when_a_guard_says_all_that_is_known(bud):
    api.create(bud, policy="manual")
    api.fail(bud)
    api.evolve(bud)
    api.fail(bud, step=3)
    assert api.standing(bud)["should_evolve"]
    assert not api.evolve(bud)["changed"]
    assert not api.standing(bud)["should_evolve"]
