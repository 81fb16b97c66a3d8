from collections import Counter
from datetime import timedelta

import pytest
from django.db import connection
from django.db.models import F

from accounts import keys
from accounts.models import Key, RequestCount
from core.database import execute, fetch
from core.errors import RateLimited
from tests.callers import at_once, ok, refusal


@pytest.fixture(autouse=True)
def three_a_minute(settings):
    settings.RATE_LIMIT = 3


def statuses(caller, count):
    return [caller.get("/me").status_code for _ in range(count)]


def move_minute(seconds):
    RequestCount.objects.update(began_at=F("began_at") + timedelta(seconds=seconds))


def test_request_over_the_limit_does_nothing_and_says_how_long_to_wait(bud):
    assert statuses(bud, 3) == [200] * 3
    move_minute(-20)
    refused = bud.post("/memories", content="One too many", type="world")
    error = refusal(refused, 429)
    assert error["code"] == "rate_limited" and "BRAIN_RATE_LIMIT" in error["message"]
    assert 0 < int(refused["Retry-After"]) == error["retry_after"] <= 40
    move_minute(-error["retry_after"])
    assert bud.listed() == []
    assert statuses(bud, 3) == [200, 200, 429]


def test_each_key_has_its_own_count_whoever_it_acts_as(ana, bud):
    for _ in range(3):
        ok(ana.send("GET", "/me", headers={"Brainkeep-Agent": "bud"}))
    assert statuses(ana, 1) + statuses(ana.with_key(), 1) + statuses(bud, 1) == [429, 200, 200]


def test_wrong_secret_uses_up_nothing(bud):
    for _ in range(4):
        refusal(bud.send("GET", "/me", headers={"Authorization": f"Bearer {bud.key[:-1]}x"}), 401)
    assert statuses(bud, 4) == [200, 200, 200, 429]


def test_zero_is_no_limit(bud, settings):
    settings.RATE_LIMIT = 0
    assert statuses(bud, 4) == [200] * 4 and not RequestCount.objects.exists()


def test_clock_that_was_set_back_shuts_nobody_out(bud):
    statuses(bud, 4)
    move_minute(3600)
    assert statuses(bud, 1) == [200]


def test_upload_is_refused_before_it_is_taken_in_and_counted_once(bud):
    for _ in range(3):
        keys.admit_early(bud.key)
        keys.admit(bud.key)
    with pytest.raises(RateLimited):
        keys.admit_early(bud.key)


@pytest.mark.django_db(transaction=True)
def test_count_is_exact_over_parallel_connections(bud, settings):
    settings.RATE_LIMIT = 25
    answers = at_once(8, lambda _: statuses(bud, 5))
    assert Counter(status for each in answers for status in each) == {200: 25, 429: 15}


def test_counting_never_waits_for_the_disk(db):
    assert fetch("SELECT relpersistence FROM pg_class WHERE relname = 'accounts_requestcount'") == [("u",)]


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("fault", ["disk_full", "read_only_sql_transaction"])
def test_database_that_takes_no_writes_is_still_read(bud, fault):
    def fail_writes(run, sql, *rest):
        is_write = sql.split()[0] in ("INSERT", "UPDATE")
        return execute(f"DO $$ BEGIN RAISE {fault}; END $$") if is_write else run(sql, *rest)

    with connection.execute_wrapper(fail_writes):
        assert statuses(bud, 4) == [200] * 4
    assert not RequestCount.objects.exists() and Key.objects.get().last_used_at is None
