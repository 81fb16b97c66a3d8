import pytest

from tests.callers import ok, refusal
from tests.facts.helpers import spans, values


def use(caller, object, **fields):
    return caller.post("/relations", subject="atlas", predicate="uses", object=object, **fields)


def objects(caller, **query):
    return [each["object"] for each in ok(caller.get("/relations", **query))["results"]]


def test_relations_and_facts_never_retire_each_other(bud, mae):
    assert [use(bud, name).status_code for name in ("Redis", "Postgres", "redis")] == [201, 201, 200]
    ok(bud.post("/facts", entity="atlas", key="owner", value="ops"))
    assert (objects(bud, subject="Atlas", predicate="USES"), values(bud)) == (["Redis", "Postgres"], ["ops"])
    assert objects(bud, object="redis") == objects(bud, entity="redis") == ["Redis"]
    assert objects(bud, subject="redis") == objects(mae) == []


@pytest.mark.parametrize(("earlier", "start"), [([], None), ([None], None), (["2024-01-01", None], "2024-01-01")])
def test_past_end_alone_says_that_it_held_until_then(bud, earlier, start):
    for valid_from in earlier:
        ok(use(bud, "Redis", valid_from=valid_from))
    assert [use(bud, "Redis", valid_to="2024-03-01").status_code for _ in range(2)] == [201, 200]
    assert spans(bud, "/relations") == [("Redis", start, "2024-03-01")]
    assert (objects(bud), objects(bud, as_of="2024-02-01")) == ([], ["Redis"])


def test_past_end_leaves_a_later_dated_spell(bud):
    ok(use(bud, "Redis", valid_from="2024-06-01"))
    ok(use(bud, "Redis", valid_to="2024-03-01"))
    assert spans(bud, "/relations") == [("Redis", None, "2024-03-01"), ("Redis", "2024-06-01", None)]


def test_end_can_be_added_and_corrected_but_not_reversed(bud):
    for end in (None, "2024-09-01", "2024-05-01"):
        assert use(bud, "Redis", valid_from="2024-01-01", valid_to=end).status_code == 201
        assert spans(bud, "/relations") == [("Redis", "2024-01-01", end)]
    assert "valid_to" in refusal(use(bud, "Redis", valid_from="2024-05-01", valid_to="2024-02-01"))["fields"]


def test_ended_relation_stays_in_the_history_and_a_retracted_one_leaves(bud):
    ended, wrong = (ok(use(bud, name))["id"] for name in ("Redis", "Oracle"))
    refusal(bud.delete(f"/facts/{wrong}"), 404)
    assert ok(bud.post(f"/relations/{ended}/end")) == ok(bud.get(f"/relations/{ended}"))
    assert bud.delete(f"/relations/{wrong}").status_code == 204
    assert (objects(bud), objects(bud, history="true")) == ([], ["Redis"])
