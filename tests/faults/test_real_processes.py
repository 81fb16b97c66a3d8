"""A few of the checks of `python -m benchmarks.faults`, on one real server. Each raises if a promise is broken."""

from contextlib import closing

import pytest

from testkit.faults import kills, outages
from testkit.faults.stage import SETTINGS, Stage
from testkit.server import running_server


@pytest.fixture(scope="module")
def stage():
    with running_server(**SETTINGS) as server, closing(Stage(server, hurried=True)) as stage:
        yield stage


def test_acknowledged_writes_outlive_the_web_process_and_repeats_double_nothing(stage):
    kills.writes(stage, "web", 8)


def test_import_outlives_postgres_and_counts_each_record_once(stage):
    kills.importing(stage, "postgres", 300)


def test_sleep_outlives_the_forks_of_the_worker_and_states_each_fact_once(stage):
    kills.sleeping(stage, "forks", 50)


@pytest.mark.parametrize("outage", [outages.disk_said_to_be_full, outages.postgres_hanging, outages.postgres_dead])
def test_outage_is_a_503_on_every_way_in_and_service_returns_by_itself(stage, outage):
    outages.check(stage, outage(stage))
