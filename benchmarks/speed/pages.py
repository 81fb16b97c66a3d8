"""The dashboard's pages, as the team's admin sees them."""

from statistics import median
from urllib.parse import urlencode

import httpx
from django.contrib.auth.models import User

from accounts.signin import issue_link
from benchmarks.speed import writes
from benchmarks.speed.bench import Bench, timed
from benchmarks.speed.plan import BIG, Figures
from brainkeep.server.first_run import ADMIN
from dashboard.navigation import GROUPS
from testkit.server import PATIENCE_SECONDS, use_link

SAMPLES_PER_ROUND = 40


def measure(bench: Bench) -> Figures:
    memories, questions = writes.new_memories(bench, "pages"), bench.questions(BIG, "pages")
    paths = {section.name: section.path for group in GROUPS.values() for section in group}
    paths["A memory"] = f"/memories/{bench.recall(BIG, '', n=1)['results'][0]['id']}"
    paths["A search"] = ""
    figures: Figures = {}
    with httpx.Client(base_url=bench.server.url, timeout=PATIENCE_SECONDS, trust_env=False) as browser:
        use_link(browser, issue_link(User.objects.get(username=ADMIN)))

        def visit(path: str) -> None:
            # A redirect is an error too, so the sign-in page is never timed in a page's place.
            browser.get(path).raise_for_status()

        for name, path in paths.items():
            bench.settle()
            first, again = [], []
            for _ in range(max(bench.plan.samples // SAMPLES_PER_ROUND, 1)):
                address = path or f"/memories?{urlencode({'q': next(questions)})}"
                writes.remember(bench, memories)
                first.append(timed(visit, address))
                again.append(timed(visit, address))
            figures |= {f"page first {name}": median(first), f"page again {name}": median(again)}
    return figures
