from django.db import connection
from django.test.utils import CaptureQueriesContext

from memories.models import Memory
from tests.callers import ok, refusal


def test_each_filter_narrows_the_list(bud):
    first = {"type": "decision", "tags": ["a", "b"], "session": "s", "speaker": "Émile", "external_id": "x"}
    bud.remember("1", **first, importance=8, emotion="Joy", occurred_at="2026-03-01T10:00Z")
    bud.remember("2", tags=["a"], occurred_at="2026-03-02T10:00Z")
    bud.remember("3", type="anomaly", occurred_at="2026-03-03T10:00Z")
    for filters, expected in (
        ({}, "321"),
        ({"type": ["decision", "anomaly"]}, "31"),
        ({"tag": ["a", "b"]}, "21"),
        ({"tag": ["a", "b"], "tag_mode": "all"}, "1"),
        ({"session": "s"}, "1"),
        ({"speaker": "émile"}, "1"),
        ({"speaker": "%"}, ""),
        ({"external_id": "x"}, "1"),
        ({"date": "2026-03-02"}, "2"),
        ({"since": "2026-03-02"}, "32"),
        ({"until": "2026-03-02"}, "21"),
        ({"min_importance": 8}, "1"),
        ({"emotion": "joy"}, "1"),
    ):
        assert bud.listed(**filters) == list(expected), filters


def test_list_holds_active_and_archived_unless_told_otherwise(bud):
    bud.remember_all(Memory.State.values)
    for state in Memory.State.values:
        Memory.objects.filter(content=state).update(state=state)
    assert bud.listed() == ["archived", "active"]
    assert bud.listed(state="forgotten") == ["forgotten"]
    assert len(bud.listed(state="all")) == 4


def test_pages_keep_their_filters_and_order_while_others_write(bud):
    bud.remember_all(list("abcde"), tags=["x & y"], scope="./a", session="s", occurred_at="2026-03-01")
    bud.remember("untagged", scope="./a", occurred_at="2020-01-01")
    page, seen = ok(bud.get("/memories", limit=2, tag=["x & y", "z"], scope=["./a", "shared"])), []
    while True:
        seen += [memory["content"] for memory in page["results"]]
        if not page["next"]:
            break
        bud.remember(f"newer {len(seen)}", tags=["z"], scope="./a")
        page = ok(bud.get(page["next"]))
    assert seen == list("edcba")


def test_page_holds_fifty_and_costs_the_same_queries_at_any_size(bud):
    cited = bud.remember("Cited")["id"]
    ok(bud.post("/memories/batch", memories=[{"content": str(n), "type": "world", "refs": [cited]} for n in range(51)]))

    def cost(**query):
        with CaptureQueriesContext(connection) as captured:
            return len(bud.listed(**query)), len(captured)

    assert cost() == (50, cost(limit=2)[1])


def test_bad_paging_and_filters_are_refused_by_name(bud, mae):
    foreign = ok(bud.get("/agents", limit=1))["next"].split("cursor=")[1].split("&")[0].replace("%3A", ":")
    for name, values in {
        "limit": [-3, 0, 501, "ten", "", [1, 2]],
        "cursor": ["damaged", "a:b", "é\x00:", foreign],
        "date": ["2026-02-30", "0001-01-01", "today"],
        "since": ["sometime"],
        "state": ["gone"],
        "scope": ["./", ""],
        "offset": [10],
    }.items():
        for value in values:
            assert list(refusal(bud.get("/memories", **{name: value}))["fields"]) == [name]
    assert "until" in refusal(bud.get("/memories", since="2026-05-01", until="2026-02-01"))["fields"]


def test_zone_does_not_shift_the_day(bud):
    assert bud.remember("Late", occurred_at="2031-03-01T00:30:00+09:00")["occurred_at"] == "2031-02-28T15:30:00Z"
    assert bud.listed(date="2031-02-28") == ["Late"]
    assert bud.listed(date="2031-03-01") == []
    assert len(ok(bud.get("/memories?since=2031-03-01T00:30:00+09:00"))["results"]) == 1


def test_days_and_bare_times_are_read_in_the_teams_zone(bud, team):
    team.time_zone = "Asia/Tokyo"
    team.save()
    [memory] = bud.remember_all(["Late"], occurred_at="2031-03-01T00:30")
    assert memory["occurred_at"] == "2031-02-28T15:30:00Z"
    assert bud.listed(date="2031-03-01") == bud.listed(since="2031-03-01", until="2031-03-01") == ["Late"]
    assert bud.listed(until="2031-02-28") == []


def test_earliest_and_latest_times_can_be_stored_listed_and_recalled(bud):
    bud.remember("Early gate", occurred_at="0002-01-01T23:00+23:00")
    bud.remember("Late gate", occurred_at="9998-12-31T00:59-23:00")
    assert ok(bud.get(ok(bud.get("/memories", limit=1))["next"]))["results"][0]["content"] == "Early gate"
    assert len(bud.recalled("gate")) == 2
