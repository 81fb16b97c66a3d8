"""Which tests `make test-quick` leaves out, and when, in what order and on which process the tests run."""

import time

import pytest
from xdist.scheduler import LoadFileScheduling

# A test that uses one of these fixtures, or whose module has one of these names, starts a server or a Postgres.
SERVER_FIXTURES = {"server", "live_server", "watched"}
SERVER_NAMES = {"Server", "running_server", "EmbeddedPostgres", "Site"}
# Long though they need no server: they try every route, fill the demo, or load PyTorch.
SLOW = ("isolation/test_walk.py", "demo/test_demo.py", "contract/test_conformance.py", "inference/test_embedding")
# The longest first. Begun last, one of these would keep a core busy while the other has nothing to do.
FIRST = (
    *("isolation/test_walk.py", "dashboard/test_tour.py", "tests/inference/", "demo/test_demo.py"),
    *("deployment/test_machines.py", "deployment/test_replicas_and_pooler.py", "contract/test_conformance.py"),
)
# The files of such a folder share a server, or PyTorch, so one process runs them all.
TOGETHER = ("tests/client/command/", "tests/monitoring/", "tests/inference/")
DAY_SECONDS = 24 * 60 * 60
# Longer than a test takes that speaks of today or yesterday.
BEFORE_MIDNIGHT_SECONDS = 60


def pytest_configure(config):
    config.addinivalue_line("markers", "server: starts a server, a command or a Postgres of its own")
    config.addinivalue_line("markers", "browser: drives Chromium")
    config.addinivalue_line("markers", "slow: long, though it needs neither")


def pytest_itemcollected(item):
    if SERVER_FIXTURES.intersection(item.fixturenames) or SERVER_NAMES.intersection(vars(item.module)):
        item.add_marker("server")
    if "browser" in item.fixturenames and "dashboard" in item.path.parts:
        item.add_marker("browser")
    if any(part in item.nodeid for part in SLOW):
        item.add_marker("slow")


def pytest_collection_modifyitems(items):
    """Long files first, and each file in one piece, so that its fixtures are set up once."""
    with_server = {_unit(item.nodeid) for item in items if item.get_closest_marker("server")}

    def place(item):
        rank = next((rank for rank, part in enumerate(FIRST) if part in item.nodeid), len(FIRST))
        return rank, _unit(item.nodeid) not in with_server, item.path

    items.sort(key=place)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup():
    """The day must not change under a test. It waits, since the clocks of Postgres and of servers cannot be set."""
    if (left := -time.time() % DAY_SECONDS) < BEFORE_MIDNIGHT_SECONDS:
        time.sleep(left)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    return _Scheduler(config, log)


class _Scheduler(LoadFileScheduling):
    def _split_scope(self, nodeid):
        return _unit(nodeid)


def _unit(nodeid):
    return next((folder for folder in TOGETHER if nodeid.startswith(folder)), nodeid.partition("::")[0])
