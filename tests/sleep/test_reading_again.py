from tests.callers import ok, refusal
from tests.dashboard.browser import Reader


def test_admin_has_a_scope_read_again(ana, eli):
    eli.remember("Ines lives in Graz.", scope="shared")
    assert [ana.sleep()["episodes"] for _ in range(2)] == [1, 0]
    refusal(eli.post("/sleep/read-again", scope="shared"), 403)
    assert ok(ana.post("/sleep/read-again", scope="shared")) == {"scope": "shared", "queued": 1}
    assert ana.sleep()["episodes"] == 1


def test_sleep_page_offers_it_to_admins_for_one_scope(ana, eli):
    eli.remember("Ines lives in Graz.", scope="shared")
    ana.sleep()
    assert "Read again" not in Reader(eli).see("/sleep", scope="shared")
    assert "Read again" in Reader(ana).see("/sleep", scope="shared")
    Reader(ana).do("/sleep/read-again", scope="shared")
    assert ana.sleep()["episodes"] == 1
