"""Facts are imported a batch at a time, with the result that one at a time would have."""

import random
from datetime import UTC, datetime

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from accounts import jobs
from accounts.models import Job, Scope
from facts.assertions import assert_from
from facts.models import Assertion, Entity, Fact, Name, Slot
from facts.statements import Statement
from memories.models import Memory
from tests.callers import ok
from tests.transfer.test_import_records import bring, note, reads  # noqa: F401
from tests.transfer.uploads import finished, upload
from transfer.importer import staging
from transfer.importer.records import FactRecord, ProcedureRecord, Skipped
from transfer.models import StagedBatch

NAMES = ["Tom", "Tom Becker", "tom becker", "Tom Weber", "Ana", "Acme", "ACME", "Graz"]
KEYS = ["city", "location", "employer", "manager", "Colour", "colour"]
DATES = [None, *(datetime(2024, month, 1, tzinfo=UTC) for month in (1, 3, 5))]
SOURCE = note("a", "Tom Becker moved.", occurred_at=DATES[2])


def random_fact(chance):
    statement = Statement(
        chance.choice(NAMES),
        chance.choice(KEYS),
        chance.choice(NAMES),
        is_relation=chance.random() < 0.25,
        ends=chance.random() < 0.1,
        doubtful=chance.random() < 0.05,
        valid_from=chance.choice(DATES),
        valid_to=chance.choice([None, None, None, *DATES]),
    )
    return FactRecord(place="a fact", statement=statement, source_key=chance.choice(["", "", "a"]))


def guess_as_sleep_does(scope):
    said = [("Tom Becker", "employer", "Acme"), ("Tom", "birthday", "3 May"), ("Ana", "location", "Linz")]
    assert_from(scope, Memory.objects.get(scope=scope), [Statement(*each) for each in said], "local")
    assert Entity.objects.get(scope=scope, name="Tom Becker").first_name_guessed


def picture(scope):
    def dated(rows, *more):
        found = rows.filter(scope=scope).values_list("slot__entity__name", "slot__key", "slot__object__name", *more)
        return [["now" if isinstance(each, datetime) and each.year > 2024 else each for each in row] for row in found]

    span = "value", "valid_from", "valid_to"
    return [
        sorted(Name.objects.filter(scope=scope).values_list("text", "entity__name", "entity__first_name_guessed")),
        sorted(Slot.objects.filter(scope=scope).values_list("entity__name", "key", "object__name"), key=str),
        dated(Assertion.objects.order_by("pk"), *span, "ends", "status", "contested", "source__content"),
        sorted(dated(Fact.objects.known(), *span, "confidence", "assertion_ids__len"), key=str),
    ]


@pytest.mark.parametrize("seed", range(4))
def test_batch_gives_what_one_at_a_time_does(bring, monkeypatch, seed):  # noqa: F811
    chance, outcomes = random.Random(seed), []
    records = [random_fact(chance) for _ in range(40)]
    for size in (100, 1):
        monkeypatch.setattr(staging, "BATCH_RECORDS", size)
        bring([SOURCE], scope=f"./{size}")
        scope = Scope.objects.get(name=f"agent:bud/{size}")
        if seed % 2:
            guess_as_sleep_does(scope)
        monkeypatch.setattr("transfer.importer.job.async_task", lambda name: None)
        result = bring(records, scope=f"./{size}")
        outcomes.append([result["kinds"], result["skipped"], result["problem_count"], *picture(scope)])
    assert outcomes[0] == outcomes[1]


def machines(count):
    return [FactRecord(place="a fact", statement=Statement(f"Machine {n}", "city", "Graz")) for n in range(count)]


def test_more_facts_in_a_batch_take_no_more_statements(bring, monkeypatch):  # noqa: F811
    monkeypatch.setattr("transfer.importer.job.async_task", lambda name: None)
    counts = []
    for count in (2, 5, 50):
        with CaptureQueriesContext(connection) as queries:
            bring(machines(count), scope=f"./{count}")
        counts.append(len(queries))
    assert counts[1] == counts[2]


@pytest.mark.parametrize(
    ("records", "at_once"),
    [
        (machines(150), 100),
        ([ProcedureRecord(place="one", slug=f"p{n}", title="Deploy", steps=["Pull"]) for n in range(8)], 5),
    ],
)
def test_transactions_are_short_and_progress_is_the_share_written(bud, reads, monkeypatch, records, at_once):  # noqa: F811
    monkeypatch.setattr(jobs, "SLICE_SECONDS", -1)
    reads(records)
    job = Job.objects.get(pk=ok(upload(bud, "given.txt", "x"))["job"]["id"])
    while not job.result["imported"]:
        assert job.progress <= staging.READING_SHARE
        jobs.take_turn()
        job.refresh_from_db()
    assert (job.result["imported"], job.progress) == (at_once, at_once / len(records))


def test_reading_a_long_file_gives_way_to_another_team(bud, outsider, reads, monkeypatch):  # noqa: F811
    monkeypatch.setattr(jobs, "SLICE_SECONDS", -1)
    monkeypatch.setattr(staging, "BATCH_RECORDS", 2)
    staged = []
    monkeypatch.setitem(jobs._slices, "trial", lambda job, actor: staged.append(StagedBatch.objects.count()) or True)
    reads([Skipped(place="a line"), *machines(5)])
    response = upload(bud, "given.txt", "x")
    jobs.start(outsider.actor, "trial", {})
    result = finished(bud, response)["result"]
    assert staged == [1]
    assert (result["imported"], result["skipped"], result["formats"]) == (5, 1, {"given": 1})
