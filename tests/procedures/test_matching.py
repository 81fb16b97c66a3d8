from hypothesis import given
from hypothesis import strategies as st

from procedures.diff import compare
from procedures.step_identity import Draft, carry_over
from procedures.steps import Step

TEXTS = st.lists(st.sampled_from(["Wait", "Wait [v2: slow]", "Run tests", "Run the tests", "Push", "…"]), max_size=7)
PUSH = Step("Push the image", "push")
GUARD = Step("Log in first", "guard", "auth [x3]", 2, "push", "auth")


@given(TEXTS, TEXTS)
def test_ids_stay_unique_and_every_step_is_accounted_for(before, after):
    old = carry_over([], [Draft(text) for text in before])
    assert carry_over(old, [Draft(step.marked) for step in old]) == old
    new = carry_over(old, [Draft(text) for text in after])
    assert len({step.id for step in new}) == len(after)
    found = compare(old, new)
    stayed = {each.id for each in found.changed + found.moved + found.kept}
    assert (len(stayed) + len(found.added), len(stayed) + len(found.removed)) == (len(new), len(old))


def test_a_guard_keeps_its_tie_until_its_step_goes():
    guard, push = carry_over([GUARD, PUSH], [Draft(GUARD.marked), Draft("Push the new image")])
    assert (guard, push.id) == (GUARD, "push")
    assert [step.text for step in carry_over([GUARD, PUSH], [Draft(GUARD.marked), Draft("Go")])] == ["Go"]
    mine, _ = carry_over([GUARD, PUSH], [Draft("Log in as ci first", "guard"), Draft("Go")])
    assert (mine.id, mine.guards) == ("guard", "")


def test_an_id_outweighs_wording_but_a_duplicate_or_foreign_one_does_not():
    assert carry_over([PUSH], [Draft("Upload it", "push")])[0].id == "push"
    copy, original, foreign = carry_over([PUSH], [Draft("Tag it", "push"), Draft(PUSH.text, "push"), Draft("Go", "x")])
    assert original == PUSH
    assert not {copy.id, foreign.id} & {"push", "x"}


def test_another_step_in_the_same_place_is_a_new_step():
    assert carry_over([Step("Run tests", "tests")], [Draft("Run migrations")])[0].id != "tests"
