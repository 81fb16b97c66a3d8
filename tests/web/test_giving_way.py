import threading
from concurrent.futures import ThreadPoolExecutor
from contextvars import Context

import numpy as np
import pytest

from core import turns
from core.turns import Activity, Turn
from inference.embedding import concurrency


@pytest.fixture(autouse=True)
def no_time_passes(monkeypatch):
    for name in ("BRIEF_SECONDS", "COMPANY_SECONDS", "LONGEST_PAUSE_SECONDS"):
        monkeypatch.setattr(turns, name, 600)


def embed_in_bulk(activity, events):
    def model(batch):
        events.append(threading.current_thread().name.partition("_")[0])
        return np.array(batch)

    with activity.during(Turn(1, is_read=False)):
        return concurrency.run(model, [0, 1, 2], [concurrency.BATCH_TOKENS] * 3, side_by_side=True).tolist()


def test_bulk_work_waits_for_another_teams_read_and_then_keeps_out_of_the_lanes():
    activity, events = Activity(), []
    activity.hear_from(2)
    with ThreadPoolExecutor(1, "request") as pool, activity.during(Turn(2, is_read=True)):
        bulk = pool.submit(embed_in_bulk, activity, events)
        while not activity._changed._waiters:
            threading.Event().wait(0.001)
        events.append("read")

    assert (events, bulk.result()) == (["read", "request", "request", "request"], [0, 1, 2])


@pytest.mark.parametrize("reader", [1, None])
def test_bulk_work_takes_the_lanes_beside_its_own_teams_read_or_a_strangers(reader):
    activity, events = Activity(), []
    activity.hear_from(reader)
    with activity.during(Turn(reader, is_read=True)):
        Context().run(embed_in_bulk, activity, events)

    assert events == ["model"] * 3


def test_bulk_work_goes_on_beside_a_read_that_never_ends(monkeypatch):
    monkeypatch.setattr(turns, "LONGEST_PAUSE_SECONDS", 0.001)
    activity = Activity()
    with activity.during(Turn(2, is_read=True)):
        assert embed_in_bulk(activity, []) == [0, 1, 2]
