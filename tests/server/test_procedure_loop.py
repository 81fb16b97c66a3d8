from testkit.database import copy_migrated_database
from testkit.server import wait_until
from tests.callers import ok
from tests.procedures.helpers import FIX, STEPS


def test_a_failing_procedure_is_mended_through_the_worker_and_its_history_shows_it(server):
    copy_migrated_database(server.home)
    server.start()
    with server.client(server.create_key("acme", "bud")) as api:
        ok(api.post("/procedures", json={"slug": "ship", "title": "Ship the API", "steps": STEPS}))
        for error in ("the migration timed out", "context deadline exceeded", "statement timeout"):
            failure = {"outcome": "failure", "step": 2, "error": error, "fix": FIX}
            run = ok(api.post("/procedures/ship/runs", json=failure))
        assert run["should_evolve"]

        wait_until(lambda: ok(api.get("/procedures/proposals"))["results"])
        [proposal] = ok(api.get("/procedures/proposals"))["results"]
        assert proposal["by"] is None
        assert [(each["name"], each["count"]) for each in proposal["patterns"]["error_clusters"]] == [("timeout", 3)]
        ok(api.post(f"/procedures/proposals/{proposal['id']}/approve"))

        run = ok(api.post("/procedures/ship/runs", json={"outcome": "success"}))
        assert (run["version"], run["should_evolve"]) == (2, False)
        history = ok(api.get("/procedures/ship/history"))
        assert [each.get("outcome") or each["steps"] for each in history["results"]] == [
            "success",
            proposal["steps"],
            *["failure"] * 3,
            STEPS,
        ]
        assert [each["rate"] for each in history["versions"]] == [0, 1]
