import html
import json
import re
from datetime import timedelta

from django.utils import timezone
from playwright.sync_api import expect

from accounts.models import Scope
from health.models import Snapshot
from tests.callers import ok, run_worker
from tests.dashboard.browser import MARKUP, Reader, wait_for_live
from tests.erase.residue import erase_scope
from tests.health.stores import health, run, set_values


def chart(page, label):
    found = re.search(rf'aria-label="{label}" data-chart="([^"]*)"', page)
    return json.loads(html.unescape(found[1]))["series"][0]["values"]


def snapshot(name, days_ago, overall, freshness):
    scope, day = Scope.objects.get(name=name), timezone.localdate() - timedelta(days_ago)
    scores = {"freshness": freshness, "consolidation_debt": 10, "procedure_health": None}
    Snapshot.objects.create(team=scope.team, scope=scope, day=day, overall=overall, scores=scores)


def test_trends_are_the_mean_of_the_scopes_that_the_member_may_see(bud, mae, ana, eli):
    snapshot("agent:bud", 1, 8, 4)
    snapshot("agent:mae", 1, 6, None)
    snapshot("agent:bud", 0, 9, 5)
    eli.grant("agent:mae")
    page = Reader(ana).see("/health")
    assert (chart(page, "The overall score by day"), chart(page, "Freshness by day")) == ([7, 9], [4, 5])
    assert chart(Reader(ana).see("/health", scope="agent:bud"), "The overall score by day") == [8, 9]
    assert chart(Reader(eli).see("/health"), "The overall score by day") == [6]


def test_scores_are_those_of_the_api_and_follow_a_write_and_a_sleep_at_once(bud, ana, vic):
    reader = Reader(ana)
    assert "Too little data" in reader.see("/health")
    bud.remember(MARKUP, emotion=MARKUP, valence=0.5, arousal=0.5, scope="shared")
    page = reader.see("/health")
    assert "yet to read 1 memory" in page and "/sleep/start" in page and MARKUP not in page
    assert f"<strong>{health(ana, scope='*')['overall']}</strong> of 10" in page
    assert "hx-post" not in Reader(vic).see("/health")
    bud.sleep()
    assert "Nothing is waiting for sleep" in reader.see("/health")


def test_erased_scope_leaves_the_page_at_once(bud, ana):
    set_values(bud, "zorvex", ["a", "b", "a", "b", "a"])
    reader = Reader(ana)
    assert "zorvex" in reader.see("/health")
    erase_scope(ana, "agent:bud")
    assert "zorvex" not in reader.see("/health")


def test_failing_procedure_is_linked_and_more_rows_cost_no_queries(bud, ana):
    reader, costs = Reader(ana), []
    for slugs in (["one"], ["two", "three"]):
        for slug in slugs:
            made = ok(bud.post("/procedures", slug=slug, title=slug, steps=["Build", "Ship"]))
            run(bud, "---", slug)
            bud.remember(slug)
        costs.append(reader.queries("/health"))
    assert costs[0] == costs[1]
    assert f"/procedures/{made['id']}" in reader.see("/health", agent="bud")
    assert [reader.client.get(f"/health?{bad}").status_code for bad in ("days=0", "agent=nobody")] == [400, 404]


def test_debt_is_mended_from_beside_its_score(browse, bud, ana):
    bud.remember("The office is in Graz.")
    page = browse(ana, "/health?scope=agent:bud")
    wait_for_live(page)
    page.get_by_role("button", name="Sleep now").click()
    expect(page.locator("#toasts")).to_contain_text("Sleep has started")
    run_worker()
    expect(page.locator("#consolidation_debt")).to_contain_text("Nothing is waiting for sleep")
