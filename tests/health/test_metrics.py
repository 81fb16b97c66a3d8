import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from health.formulas import WEIGHTS
from tests.callers import ok, refusal
from tests.erase.residue import states
from tests.health.stores import ago, build, health, metric, run, scores, set_values, write


def with_backlog(caller):
    build(caller)
    write(caller, [0] * 150)


def with_flipping_values(caller):
    build(caller)
    for key in ("host", "tier", "queue"):
        set_values(caller, key, "abab")


SICKNESSES = {
    "freshness": lambda caller: build(caller, days=range(10, 40)),
    "consolidation_debt": with_backlog,
    "importance_calibration": lambda caller: build(caller, importance=8),
    "emotional_diversity": lambda caller: build(caller, emotion="anxious"),
    "fact_consistency": with_flipping_values,
    "procedure_health": lambda caller: build(caller, runs="+----"),
    "recording_cadence": lambda caller: build(caller, days=[0, 9, 18, 29] * 4),
}


def test_a_healthy_store_scores_well_in_all_seven(bud):
    build(bud)
    assert scores(bud) == dict.fromkeys(WEIGHTS, 10)
    assert health(bud)["overall"] == 10


@pytest.mark.parametrize("name", WEIGHTS)
def test_a_sickness_moves_its_own_metric_and_shows_overall(bud, name):
    SICKNESSES[name](bud)
    found = health(bud)
    sick = found["metrics"].pop(name)
    assert sick["score"] <= 4.5
    assert 1 <= len(sick["records"]) <= 10
    assert sick["figures"]
    assert sick["advice"] and not sick["advice"].startswith("Nothing")
    assert min(other["score"] for other in found["metrics"].values()) >= 9
    assert found["overall"] <= sick["score"] + 4.01


def test_a_new_install_has_no_score(bud):
    found = health(bud)
    assert found["overall"] is None
    assert all(each["score"] is None and each["detail"] and each["advice"] for each in found["metrics"].values())


def test_a_handful_of_new_memories_is_not_sick_though_one_tells_of_long_ago(bud):
    write(bud, [0, 0, 0, 0, 900], importance=9, emotion="glad")
    assert {name: score for name, score in scores(bud).items() if score} == {"freshness": 10, "consolidation_debt": 10}


def test_a_small_backlog_is_debt_once_it_has_waited_and_sleep_mends_it(bud, clock):
    write(bud, [0, 0])
    clock.shift(4 * 86400)
    assert scores(bud)["consolidation_debt"] < 3
    bud.sleep()
    assert scores(bud)["consolidation_debt"] == 10


@pytest.mark.parametrize("note", ["Rotated the logs on host", "The backup failed on host"])
def test_never_giving_importance_or_emotion_is_not_sick(bud, note):
    bud.remember_all([f"{note} {n}" for n in range(15)])
    assert all(score is None or score >= 7 for score in scores(bud).values())


def test_a_store_flat_on_a_strong_emotion_is_sick_though_it_was_estimated(bud):
    bud.remember_all([f"I am furious about ticket {n}" for n in range(20)])
    assert scores(bud)["emotional_diversity"] == 1


def test_too_little_data_gets_no_repair_advice(bud):
    assert all("nothing to mend" in each["advice"] for each in health(bud)["metrics"].values())


def test_a_store_with_no_silent_day_says_so(bud):
    write(bud, range(12))
    assert health(bud)["metrics"]["recording_cadence"]["detail"].startswith("Something was recorded on each")


def test_an_old_import_can_be_judged(bud):
    write(bud, range(400, 412), importance=9, emotion="Sad")
    found = scores(bud)
    assert found["importance_calibration"] == found["emotional_diversity"] == found["freshness"] == 1


def test_the_future_is_not_fresh(bud):
    bud.remember("The lease ends", occurred_at="9998-12-31")
    assert scores(bud)["freshness"] is None
    write(bud, [40, -1])
    assert scores(bud)["freshness"] == 1


def test_a_forgotten_memory_does_not_count(bud):
    fresh, _ = write(bud, [0, 40])
    assert scores(bud)["freshness"] == 10
    bud.delete(f"/memories/{fresh['id']}")
    assert scores(bud)["freshness"] == 1


def test_days_are_the_teams(bud, team):
    # Noon and 23:00 UTC of every other day: one day in UTC, two in Tokyo.
    write(bud, [day - late for day in range(2, 32, 2) for late in (0, 11 / 24)])
    assert metric(bud, "recording_cadence")["figures"]["silent_days"] == 14
    team.time_zone = "Asia/Tokyo"
    team.save()
    assert metric(bud, "recording_cadence")["figures"]["silent_days"] == 0


def test_a_conflict_counts_until_it_is_settled(bud):
    for key in ("port", "owner", "region"):
        set_values(bud, key, ["one"])
    states(bud.remember("It moved"), "api", "port", "two")
    found = metric(bud, "fact_consistency")
    assert (found["score"], found["figures"]["conflicts"]) == (7, 1)
    assert bud.post(f"/facts/review/{found['records'][0]['id']}/reject").status_code == 204
    assert scores(bud)["fact_consistency"] == 10


def test_a_value_that_moves_on_is_not_flipping(bud):
    for key, values in {"version": "123456", "host": "aba", "port": "a"}.items():
        set_values(bud, key, values)
    assert scores(bud)["fact_consistency"] == 10


def test_scopes_can_disagree_but_customers_do_not(bud, mae):
    for scope in ("./one", "./two", "agent:bud"):
        set_values(bud, "port", [scope], scope=scope)
    assert metric(bud, "fact_consistency", scope="*")["figures"]["disagreements"] == 0
    set_values(mae, "port", ["other"], scope="shared")
    assert metric(bud, "fact_consistency")["figures"]["disagreements"] == 1
    assert metric(bud, "fact_consistency", agent="mae")["records"][0]["scope"] == "shared"
    assert metric(mae, "fact_consistency", scope="*")["figures"]["disagreements"] == 0


def test_a_dropping_procedure_is_named_and_a_mended_one_recovers(bud):
    run(bud, "+" * 10 + "++-+-++-+-")
    found = metric(bud, "procedure_health")
    assert found["figures"]["dropping"] == 1
    assert found["records"][0]["summary"] == "6 of its last 10 runs succeeded, down from 100%."
    ok(bud.patch("/procedures/deploy", steps=["Build", "Wait", "Ship"]))
    run(bud, "+++")
    assert scores(bud)["procedure_health"] == 10


def test_nothing_shows_of_what_the_caller_may_not_see(bud, mae, ana, outsider):
    empty = health(mae)
    build(bud, importance=9, runs="---")
    write(bud, [0])
    for caller in (mae, outsider, bud.with_key(pinned_scopes=["shared"])):
        assert health(caller, scope="*") == health(caller, scope="*", agent="bud") == empty
    refusal(mae.get("/health", scope="agent:bud"), 404)
    mae.grant("agent:bud")
    assert scores(mae) == scores(ana, scope="*") == scores(bud.with_key(read_only=True)) == scores(bud)


def test_an_agent_is_judged_by_what_it_wrote(bud, mae):
    write(bud, range(12), scope="shared", importance=9)
    write(mae, range(20, 32), scope="shared")
    assert scores(bud, agent="bud")["importance_calibration"] == 1
    assert scores(bud, agent="mae")["importance_calibration"] == 10
    assert scores(bud, agent="mae")["freshness"] < 3
    assert metric(bud, "consolidation_debt", agent="mae")["figures"]["backlog"] == 12


def test_bad_input_is_named(bud):
    assert "nobody" in refusal(bud.get("/health", agent="nobody"), 404)["message"]
    refusal(bud.get("/health", agent="a\x00"), 404)
    assert "days" in refusal(bud.get("/health/history", days=0))["fields"]


def test_more_records_cost_no_more_queries(bud):
    def count():
        with CaptureQueriesContext(connection) as queries:
            health(bud, scope="*")
        return len(queries)

    with_flipping_values(bud)
    write(bud, [0])
    few = count()
    for n in range(4):
        bud.remember("A visit", scope=f"./customer-{n}", occurred_at=ago(days=n))
        set_values(bud, f"key {n}", "abab")
        run(bud, "---", slug=f"job-{n}")
    assert count() == few
