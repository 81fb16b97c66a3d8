from datetime import timedelta

import time_machine
from django.utils import timezone
from django_q.models import OrmQ
from django_q.tasks import async_task

from accounts import jobs
from accounts.broker import Broker
from facts import tasks as fact_tasks
from facts.models import SearchEntry
from memories import store
from memories import tasks as memory_tasks
from memories.models import PendingVector
from sleep import tasks as sleep_tasks
from sleep.models import SleepRun
from tests.callers import run_worker
from tests.facts.helpers import tell


def test_teams_take_turns_however_many_jobs_one_has(bud, outsider, monkeypatch):
    order = []

    def two_slices(job, actor):
        order.append(job.plan["name"])
        if len(order) == 1:
            jobs.start(outsider.actor, "trial", {"name": "X"})
        return order.count(job.plan["name"]) == 2

    monkeypatch.setitem(jobs._slices, "trial", two_slices)
    for name in "abcd":
        jobs.start(bud.actor, "trial", {"name": name})
    run_worker()
    assert "".join(order) == "aXbXcdabcd"


def test_jobs_and_other_tasks_alternate(bud):
    for _ in range(3):
        jobs.start(bud.actor, "trial", {})
    async_task("math.floor", 1)
    broker = Broker()
    taken = [OrmQ.objects.get(pk=broker.dequeue()[0][0]).task["func"] for _ in range(3)]
    assert taken == ["accounts.jobs.take_turn", "math.floor", "accounts.jobs.take_turn"]


def test_backlogs_give_each_team_a_turn(bud, outsider, monkeypatch):
    for module in (fact_tasks, memory_tasks, sleep_tasks):
        monkeypatch.setattr(module, "SLICE_SECONDS", -1)
    monkeypatch.setattr("memories.vectors.backlog.BATCH_MEMORIES", 1)
    monkeypatch.setattr(fact_tasks, "BATCH_ENTRIES", 1)
    for caller in (bud, outsider):
        notes = [{"content": f"Note {number}", "type": "experience", "scope": f"./{number}"} for number in range(3)]
        store.commit(caller.actor, store.prepare(caller.actor, notes, embed=False), queue_vectors=False)
        for number in range(3):
            tell(caller, f"Machine {number}", "kind", "pump")
    with time_machine.travel(timezone.now() + timedelta(minutes=1)):
        for task in [memory_tasks.embed_pending, fact_tasks.index_facts, sleep_tasks.sleep_when_idle]:
            task()
            task()
    for team in (bud.principal.team, outsider.principal.team):
        counts = [model.objects.filter(team=team).count() for model in (PendingVector, SearchEntry, SleepRun)]
        assert counts == [2, 1, 1]
