from procedures.models import Procedure
from procedures.tasks import evolve_due
from tests.callers import ok, refusal, run_worker
from tests.procedures.helpers import STEPS, create, decide, evolve, fail, proposals, standing, succeed


def proposed(caller, **fields):
    create(caller, **fields)
    fail(caller)
    run_worker()
    [proposal] = proposals(caller)
    return proposal


def test_manual_does_nothing_until_the_policy_changes(bud, django_assert_max_num_queries):
    create(bud, policy="manual")
    fail(bud)
    run_worker()
    with django_assert_max_num_queries(3):
        evolve_due()
    assert (standing(bud)["version"], proposals(bud)) == (1, [])
    ok(bud.patch("/procedures/ship", policy="propose"))
    evolve_due()
    assert len(proposals(bud)) == 1
    assert not Procedure.objects.exclude(check_at=None).exists()


def test_one_proposal_waits_and_later_failures_stay_new_after_its_approval(bud):
    proposal = proposed(bud)
    fail(bud, step=3, error="403 Forbidden", fix="Renew the role")
    evolve_due()
    assert (proposals(bud), standing(bud)["version"]) == ([proposal], 1)
    assert ok(decide(bud, proposal, "approve"))["version"] == ok(decide(bud, proposal, "approve"))["version"] == 2
    assert (standing(bud)["steps"], standing(bud)["new_failures"]) == (proposal["steps"], 3)
    evolve_due()
    assert "enew the role" in proposals(bud)[0]["difference"]["added"][0]["new_text"]


def test_a_rejected_proposal_is_not_made_again_for_the_same_failures(bud):
    proposal = proposed(bud)
    assert ok(decide(bud, proposal, "reject"))["state"] == "rejected"
    evolve_due()
    assert (proposals(bud), standing(bud)["should_evolve"]) == ([], False)
    refusal(decide(bud, proposal, "approve"), 409)


def test_a_proposal_goes_stale_when_the_procedure_changes(bud):
    proposal = proposed(bud)
    ok(bud.patch("/procedures/ship", title="Ship it"))
    assert refusal(decide(bud, proposal, "approve"), 409)["code"] == "stale_proposal"
    evolve_due()
    assert [(each["state"], each["base_version"]) for each in proposals(bud, state="all")] == [
        ("waiting", 2),
        ("stale", 1),
    ]


def test_deciding_needs_the_manage_right(bud, ana, outsider):
    proposal = proposed(bud, scope="shared")
    for decision in ("approve", "reject"):
        refusal(decide(bud, proposal, decision), 403)
        refusal(decide(outsider, proposal, decision), 404)
    assert proposals(outsider) == []
    refusal(decide(ana, {"id": "nonsense"}, "approve"), 404)
    assert ok(decide(ana, proposal, "approve"))["settled_by"] == "member:ana"


def test_a_private_proposal_is_hidden_from_teammates(bud, mae):
    proposal = proposed(bud)
    assert ok(bud.get(f"/procedures/proposals/{proposal['id']}")) == proposal
    refusal(mae.get(f"/procedures/proposals/{proposal['id']}"), 404)
    assert proposals(mae, scope="*") == []


def test_automatic_applies_rolls_back_what_is_clearly_worse_and_does_not_bring_it_back(bud):
    create(bud, policy="automatic")
    succeed(bud, 17)
    fail(bud)
    run_worker()
    worse = standing(bud)
    assert worse["version"] == 2
    fail(bud, step=1, error="No space left on device", fix="")
    run_worker()
    assert standing(bud)["version"] == 2
    fail(bud, 2, step=1, error="No space left on device", fix="")
    evolve_due()
    assert (standing(bud)["version"], standing(bud)["steps"]) == (3, STEPS)
    fail(bud, 6)
    run_worker()
    evolve_due()
    assert standing(bud)["version"] == 3
    assert len(proposals(bud)[0]["steps"]) == len(worse["steps"])


def test_a_persons_edit_and_an_evolution_under_another_policy_are_never_rolled_back(bud):
    create(bud)
    succeed(bud, 17)
    fail(bud)
    evolve(bud)
    fail(bud, 5, step=None, error="", fix="")
    evolve_due()
    assert standing(bud)["version"] == 2
    succeed(bud, 30)
    ok(bud.patch("/procedures/ship", steps=["Push the button"], policy="automatic"))
    fail(bud, 6, step=1)
    evolve_due()
    assert "Push the button" in standing(bud)["steps"]
