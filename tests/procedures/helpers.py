"""A procedure that fails, for the tests of evolution."""

from tests.callers import ok

STEPS = ["Build the image", "Run the migrations", "Switch the traffic"]
FIX = "Stop the report job before migrating"


def create(caller, **fields):
    return ok(caller.post("/procedures", **{"slug": "ship", "title": "Ship the API", "steps": STEPS, **fields}))


def fail(caller, times=3, **fields):
    run = {"outcome": "failure", "step": 2, "error": "lock wait timed out", "fix": FIX, **fields}
    for _ in range(times):
        ok(caller.post("/procedures/ship/runs", **run))


def succeed(caller, times):
    for _ in range(times):
        ok(caller.post("/procedures/ship/runs", outcome="success"))


def evolve(caller, **options):
    return ok(caller.post("/procedures/ship/evolve", **options))


def standing(caller):
    return ok(caller.get("/procedures/ship"))


def proposals(caller, **query):
    return ok(caller.get("/procedures/proposals", **query))["results"]


def decide(caller, proposal, decision):
    return caller.post(f"/procedures/proposals/{proposal['id']}/{decision}")
