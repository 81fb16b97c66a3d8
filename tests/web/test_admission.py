import asyncio
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from starlette.responses import Response

from brainkeep.server.workloads import work_of
from core import turns
from core.logs import context
from mcp_server.endpoint import _work_of as work_of_message
from web import bodies
from web.admission import BULK_BYTES, Admission, Scheduler, Work, take_turns
from web.request_log import log_requests

THREADS = 24


@pytest.fixture(autouse=True)
def no_time_passes(monkeypatch):
    monkeypatch.setattr(turns, "BRIEF_SECONDS", 600)
    monkeypatch.setattr(turns, "COMPANY_SECONDS", 600)


class Requests:
    """Each runs until it is ended."""

    def __init__(self, threads=THREADS):
        self.scheduler, self.running, self.started, self.tasks = Scheduler(threads), [], [], []

    async def send(self, team, work, count=1):
        async def request():
            async with self.scheduler.turn(team, work):
                self.started.append(team)
                self.running.append((team, work, end := asyncio.Event()))
                await end.wait()

        self.tasks += [asyncio.create_task(request()) for _ in range(count)]
        await self.settle()

    async def end_oldest(self):
        self.running.pop(0)[2].set()
        await self.settle()

    async def settle(self):
        for _ in range(5):
            await asyncio.sleep(0)

    def count(self, team, work):
        return sum(each[:2] == (team, work) for each in self.running)


def on_a_loop(test):
    return lambda: asyncio.run(test())


@on_a_loop
async def test_lone_team_reads_three_at_once_whatever_else_it_has_waiting():
    requests = Requests()
    for work in (Work.BULK, Work.WRITE, Work.READ):
        await requests.send(1, work, 32)

    assert [requests.count(1, work) for work in (Work.BULK, Work.WRITE, Work.READ)] == [3, 8, 3]


@on_a_loop
async def test_team_that_floods_every_queue_leaves_another_room_for_each_kind():
    requests, kinds = Requests(), (Work.SLOW, Work.BULK, Work.WRITE, Work.READ)
    for work in kinds:
        await requests.send(1, work, 32)
    for work in kinds:
        await requests.send(2, work)

    assert [requests.count(2, work) for work in kinds] == [1, 1, 1, 1]


@on_a_loop
async def test_blocked_writers_of_many_teams_leave_threads_for_reads():
    requests = Requests()
    for team in range(1, 40):
        await requests.send(team, Work.WRITE, 4)
    await requests.send(1, Work.READ)

    assert requests.count(1, Work.READ) == 1


@on_a_loop
async def test_batches_run_one_at_a_time_beside_another_team_and_all_are_served():
    requests = Requests()
    await requests.send(2, Work.READ)
    await requests.end_oldest()
    await requests.send(1, Work.BULK, 32)

    for _ in range(32):
        assert requests.count(1, Work.BULK) == 1
        await requests.end_oldest()
    assert all(task.done() for task in requests.tasks)


@on_a_loop
async def test_strangers_neither_slow_a_team_down_nor_count_as_alone():
    requests = Requests()
    await requests.send(None, Work.WRITE, 32)
    await requests.send(1, Work.WRITE, 32)

    assert (requests.count(None, Work.WRITE), requests.count(1, Work.WRITE)) == (2, 8)


@on_a_loop
async def test_previews_run_one_at_a_time_and_teams_alternate():
    requests = Requests()
    await requests.send(1, Work.UPKEEP, 4)
    await requests.send(2, Work.UPKEEP, 2)

    while requests.running:
        assert len(requests.running) == 1
        await requests.end_oldest()
    assert requests.started == [1, 2, 1, 2, 1, 1]


@on_a_loop
async def test_cancelled_requests_give_their_turns_back():
    requests = Requests()
    await requests.send(1, Work.UPKEEP, 3)
    requests.tasks[1].cancel()
    requests.tasks[0].cancel()
    await requests.settle()

    assert requests.started == [1, 1]


def test_reads_that_have_long_been_waiting_do_not_hold_up_the_next(monkeypatch):
    async def run():
        requests = Requests()
        await requests.send(2, Work.READ)
        await requests.send(1, Work.READ, 4)
        assert requests.count(1, Work.READ) == 3
        monkeypatch.setattr(turns, "BRIEF_SECONDS", 0)
        while requests.count(1, Work.READ) < 4:
            await asyncio.sleep(0.01)

    asyncio.run(run())


class Site:
    """A key is its team's number, a dash and anything."""

    def __init__(self):
        self.looked_up, self.revoked, self.running, self.most = [], set(), 0, 0
        admitted = take_turns(Admission(ThreadPoolExecutor(2), self.find_team), work_of, self.answer)
        transport = httpx.ASGITransport(log_requests(bodies.with_whole_body(admitted)))
        self.http = httpx.AsyncClient(transport=transport, base_url="http://localhost/api/v1")

    def find_team(self, credential):
        self.looked_up.append(credential.secret)
        return None if credential.secret in self.revoked else int(credential.secret[0])

    async def answer(self, scope, receive, send):
        key = dict(scope["headers"])[b"authorization"].decode().split()[1]
        context.note(team=int(key[0]))
        self.running += 1
        self.most = max(self.most, self.running)
        await asyncio.sleep(0.01)
        self.running -= 1
        await Response(status_code=401 if key in self.revoked else 200)(scope, receive, send)

    def post(self, path, key):
        return self.http.post(path, headers={"Authorization": f"Bearer {key}"})


@on_a_loop
async def test_new_keys_of_one_team_share_its_turns():
    site = Site()
    answers = await asyncio.gather(*(site.post("/memories/batch", f"1-{n}") for n in range(20)))

    assert {each.status_code for each in answers} == {200}
    assert site.most <= Work.BULK.alone


@on_a_loop
async def test_key_is_looked_up_once_and_again_only_after_it_was_refused():
    site = Site()
    for _ in range(3):
        await site.post("/recall", "1-a")
    assert site.looked_up == ["1-a"]

    site.revoked.add("1-a")
    for _ in range(2):
        await site.post("/recall", "1-a")
    assert site.looked_up == ["1-a", "1-a"]


@pytest.mark.parametrize(
    ("request_line", "size", "work"),
    [
        ("POST /api/v1/recall/", BULK_BYTES + 1, Work.READ),
        ("GET /memories", 0, Work.READ),
        ("GET /upkeep", 0, Work.READ),
        ("GET /upkeep?previe%77=1", 0, Work.UPKEEP),
        ("POST /api/v1/maintenance/merge", 20, Work.UPKEEP),
        ("POST /api/v1/memories", 20, Work.WRITE),
        ("POST /api/v1/memories", BULK_BYTES + 1, Work.BULK),
        ("POST /api/v1/memories/batch", 20, Work.BULK),
        ("POST /api/v1/procedures/deploy/evolve", 20, Work.SLOW),
        ("GET /api/v1/export", 0, Work.SLOW),
    ],
)
def test_kind_of_work(request_line, size, work):
    method, address = request_line.split()
    path, _, query = address.partition("?")
    headers = [(b"content-length", b"%d" % size)]

    assert work_of({"method": method, "path": path, "query_string": query.encode(), "headers": headers}) is work


def test_kind_of_work_over_mcp():
    bodies = [b'{"params": {"name": "%s"}}' % name for name in (b"recall", b"remember", b"evolve_procedure")]

    assert [work_of_message(body) for body in bodies] == [Work.READ, Work.WRITE, Work.SLOW]
    assert {work_of_message(body) for body in (b"", b"[]", b"\xff", b'{"params": {"name": []}}')} == {Work.READ}


def test_waiting_bodies_go_to_disk_once_memory_holds_enough(monkeypatch):
    files, temporary_file = [], bodies._temporary_file
    monkeypatch.setattr(bodies, "HELD_BYTES", 250)
    monkeypatch.setattr(bodies, "_temporary_file", lambda: files.append(1) or temporary_file())

    async def run():
        everyone = asyncio.Barrier(5)

        async def echo(scope, receive, send):
            await everyone.wait()
            await Response(await bodies.read_all(receive))(scope, receive, send)

        http = httpx.AsyncClient(transport=httpx.ASGITransport(bodies.with_whole_body(echo)))
        return await asyncio.gather(*(http.post("http://localhost/", content=b"x" * 100) for _ in range(5)))

    assert {answer.content for answer in asyncio.run(run())} == {b"x" * 100}
    assert (len(files), bodies._held_bytes) == (3, 0)
