"""The measurements, each as median milliseconds."""

import time
import uuid
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from importlib import import_module
from statistics import median

import httpx
from django.contrib.auth.models import User
from django.db.models import F
from django.utils import timezone
from django_q.models import OrmQ, Schedule

from accounts import keys
from accounts.access import Actor
from accounts.jobs import OPEN_STATES, run_slice
from accounts.models import Job, Scope
from accounts.signin import issue_link
from benchmarks import harness
from benchmarks.speed import store
from benchmarks.speed.bench import Bench, timed
from benchmarks.speed.plan import Figures, Plan
from benchmarks.sub_scopes.stages import CHANGED, SUB_SCOPES
from benchmarks.sub_scopes.store import TURNS, scope_name
from brainkeep.server.first_run import ADMIN
from health.models import Snapshot
from memories.models import Unconsolidated
from memories.store import remember
from sleep import due, tasks
from sleep.models import SleepRun
from testkit.server import PATIENCE_SECONDS, use_link

WARM_UP_ROUNDS = 3
SLEEP_ROUNDS = 3
MOST_SLICES = 20


def reads(bench: Bench) -> Figures:
    questions = bench.material.questions(bench.plan.scopes[SUB_SCOPES] * TURNS, "sub-scopes")

    def ask(path: str) -> None:
        harness.post(bench.client, path, query=next(questions), scopes=["*"], reinforce=False)

    with httpx.Client(base_url=bench.server.url, timeout=PATIENCE_SECONDS, trust_env=False) as browser:
        use_link(browser, issue_link(User.objects.get(username=ADMIN)))
        requests: dict[str, Callable[[], object]] = {
            "Context": partial(ask, "/context"),
            "Search": partial(ask, "/search"),
            "Health": lambda: bench.client.get("/health", params={"scope": "*"}).raise_for_status(),
            "Overview, after a write": lambda: browser.get("/").raise_for_status(),
            "Overview, again": lambda: browser.get("/").raise_for_status(),
        }
        times = defaultdict(list)
        for round in range(-WARM_UP_ROUNDS, bench.plan.samples):
            # As a write does, this ends what the dashboard remembers.
            Scope.objects.filter(name__endswith="/customer-0").update(last_write_at=timezone.now())
            for name, request in requests.items():
                times[name].append(timed(request))
            if round == -WARM_UP_ROUNDS:
                # The search cache is being read in the background.
                bench.settle()
        return {name: median(each[WARM_UP_ROUNDS:]) for name, each in times.items()}


def sleep(plan: Plan) -> Figures:
    """The worker's tasks, run in this process. The first round loads the models."""
    actor = keys.authenticate((plan.folder / store.KEY).read_text())
    texts = (text for text in store.material_of(plan).texts(CHANGED * TURNS, "changes") if text.speaker)
    ways = {"When idle": tasks.sleep_when_idle, "On demand": partial(_on_demand, actor), "The daily round": _daily}
    times = defaultdict(list)
    for _ in range(1 + SLEEP_ROUNDS):
        for name, work in ways.items():
            for number in range(CHANGED):
                text = next(texts)
                said = {"content": text.content, "speaker": text.speaker, "session": uuid.uuid4().hex}
                remember(actor, type=text.type, scope=scope_name(number), **said)
            changed = Scope.objects.filter(pk__in=Unconsolidated.objects.values("scope"))
            changed.update(last_write_at=F("last_write_at") - due.IDLE_FOR)
            Snapshot.objects.all().delete()
            times[name].append(timed(_to_the_end, work))
    OrmQ.objects.all().delete()
    return {name: median(each[1:]) for name, each in times.items()}


def _to_the_end(work: Callable[[], None]) -> None:
    """A task that runs out of time leaves the rest to its next run."""
    for _ in range(MOST_SLICES):
        work()
        if not (Unconsolidated.objects.exists() or SleepRun.objects.filter(finished_at=None).exists()):
            return
    raise SystemExit("Sleep left memories unread, so its figures would mislead.")


def _on_demand(actor: Actor) -> None:
    job, deadline = tasks.start_sleep(actor), time.monotonic() + PATIENCE_SECONDS
    while Job.objects.filter(pk=job.pk, state__in=OPEN_STATES).exists() and time.monotonic() < deadline:
        run_slice(job.pk)


def _daily() -> None:
    """Each scheduled task once, the nightly sleep and the health snapshots among them."""
    for path in Schedule.objects.order_by("-minutes", "func").values_list("func", flat=True):
        module, _, name = path.rpartition(".")
        getattr(import_module(module), name)()
