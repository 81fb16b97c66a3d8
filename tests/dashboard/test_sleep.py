from datetime import timedelta

from django.utils import timezone
from django_q.models import Schedule
from playwright.sync_api import expect

from dashboard.pages.sleep.schedule import REPORTED, in_words
from sleep.stages import COUNTS
from tests.callers import run_worker
from tests.dashboard.browser import MARKUP, Reader, wait_for_live
from tests.facts.helpers import values


def test_every_count_of_a_report_has_its_words():
    assert set(REPORTED) == set(COUNTS)
    assert in_words({"episodes": 1200, "facts": 1, "archived": 2}) == (
        "Read 1,200 memories, drew 1 fact and archived 2 faded memories."
    )


def test_dry_run_and_preview_change_nothing(bud, ana, eli):
    bud.remember(f"Ines lives in Graz. {MARKUP}")
    reader = Reader(ana)
    reader.do("/sleep/start", dry_run="true", scope="")
    run_worker()
    assert "drew 1 fact" in reader.see("/sleep")
    assert "<bdi>Graz</bdi>" in (page := reader.see("/sleep/preview", scope="agent:bud")) and MARKUP not in page
    assert Reader(eli).client.get("/sleep/preview?scope=agent:bud").status_code == 404
    assert values(bud) == []


def test_only_a_writer_starts_sleep_and_only_a_reader_sees_its_report(bud, mae, ana, eli, vic):
    bud.remember("Ines lives in Graz.")
    mae.remember("Ines lives in Linz.")
    vic.grant("agent:bud")
    assert Reader(vic).post("/sleep/start").status_code == 403
    assert Reader(eli).post("/sleep/start", scope="agent:bud").status_code == 404
    Reader(ana).do("/sleep/start", scope="agent:bud")
    run_worker()
    assert (values(bud), values(mae)) == (["Graz"], [])
    assert "drew 1 fact" in (page := Reader(vic).see("/sleep")) and "hx-post" not in page
    assert "drew 1 fact" not in Reader(eli).see("/sleep")


def test_more_reports_cost_no_queries(bud, ana):
    reader, costs = Reader(ana), []
    for times in (1, 3):
        for _ in range(times):
            bud.remember(f"Note {times}")
            bud.sleep()
        costs.append(reader.queries("/sleep", show="all"))
    assert costs[0] == costs[1]


def test_overdue_sleep_points_at_the_worker(ana):
    Schedule.objects.all().delete()
    assert "No sleep is scheduled" in Reader(ana).see("/sleep")
    Schedule.objects.create(func="sleep.tasks.sleep_nightly", next_run=timezone.now() - timedelta(hours=1))
    assert "Check that the worker runs" in Reader(ana).see("/sleep")


def test_sleep_is_started_and_followed_live(browse, bud, ana):
    bud.remember("Ines lives in Graz.")
    page = browse(ana, "/sleep")
    wait_for_live(page)
    page.get_by_role("button", name="Sleep in all scopes").click()
    expect(page.locator("#sleep-job")).to_contain_text("Waiting for the worker")
    run_worker()
    expect(page.locator("#sleep-job")).to_contain_text("drew 1 fact")
    expect(page.locator("#reports")).to_contain_text("drew 1 fact")
