"""Activation, priority and confidence decide between near ties, and nothing else."""

import pytest

from tests.callers import ok
from tests.memories.recall.notes import HOUSEHOLD

# Their cosines differ by less than quantising the model moves them.
TWINS = ["The deploy window opened on Tuesday", "The deploy window opened on Wednesday"]


@pytest.mark.parametrize("favoured", [0, 1])
@pytest.mark.parametrize(
    ("better", "worse"), [({"priority": 1}, {}), ({}, {"priority": -1}), ({"confidence": 0.95}, {"confidence": 0.4})]
)
def test_rating_decides_a_near_tie(bud, favoured, better, worse):
    bud.remember_all({"content": text, **(better if index == favoured else worse)} for index, text in enumerate(TWINS))
    assert bud.recalled("deploy window")[0] == TWINS[favoured]


@pytest.mark.parametrize("used", [0, 1])
def test_use_decides_a_near_tie(bud, used):
    bud.remember_all(TWINS, occurred_at="2020-01-01")
    bud.recall(TWINS[used], n=1)
    first, second = bud.recall("deploy window", explain=True)
    assert first["content"] == TWINS[used]
    assert first["explain"]["activation"]["base_level"] > second["explain"]["activation"]["base_level"]


def test_nothing_lifts_an_irrelevant_memory(bud):
    bud.remember_all(HOUSEHOLD[3:])
    bud.remember("Lunch moved to noon", priority=2, confidence=1, importance=10)
    for _ in range(12):
        bud.recall("lunch", n=1)
    bud.remember("The roof warranty lasts 12 years", priority=-1, confidence=0.1, occurred_at="2015-01-01")
    for query in ("warranty", "how long is the guarantee on the roof?"):
        assert bud.recalled(query, reinforce=False)[0] == "The roof warranty lasts 12 years"


def test_rare_cue_spreads_more_than_a_common_one(bud):
    bud.remember_all(["pump one", "pump two", "pump three", "gasket"])
    spread = {
        each["content"]: each["explain"]["activation"]["spreading"] for each in bud.recall("pump gasket", explain=True)
    }
    assert spread["gasket"] > spread["pump one"] > 0


def test_goal_in_working_memory_decides_a_near_tie(bud):
    bud.remember_all(["Meeting notes about the billing migration", "Meeting notes about the garden fence"])
    second = bud.recalled("meeting notes", reinforce=False)[1]
    ok(bud.post("/working-memory", kind="goal", content=f"Finish {second.split('about')[1]}"))
    assert bud.recalled("meeting notes")[0] == second
