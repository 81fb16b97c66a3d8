"""A team with something of everything, and moving its export about."""

import io
import json
from collections import Counter
from datetime import UTC

from memories import reflections
from memories.models import KeptCopy, Memory
from procedures.models import Procedure
from procedures.tasks import check_procedure
from tests.callers import ok
from tests.erase.residue import states, supersede
from tests.erase.test_residue import SUPPLIERS
from transfer.importer.records import Source
from transfer.restore import Options, recognises, restore_slice


def fill(caller):
    old = caller.remember("I live in Graz.", speaker="Mae", session="s1", role="user", occurred_at="2025-01-05")
    new = supersede(caller, old, "I live in Porto.", speaker="Mae", metadata={"é": [1]}, external_id="x1")
    cited = caller.remember("The deploy failed again, how awful!\u2028Really", refs=[new["id"]], tags=["ops"])
    ok(caller.patch(f"/memories/{cited['id']}", content="The deploy failed twice, how awful!\u2028Really"))
    caller.delete(f"/memories/{caller.remember('A slip of the pen')['id']}")
    caller.remember("Long ago we used floppy disks", occurred_at="2001-01-01", importance=1)
    caller.remember("The customer wants invoices by post", scope="./c42")
    caller.remember("Lunch is at noon", scope="shared")
    caller.remember_all(["Ana's cat is called Miso.", *SUPPLIERS])
    assert ok(caller.post("/maintenance/merge", dry_run=False))["clusters"]
    caller.sleep()
    caller.recall("deploy failed")
    for value, since in (("vim", "2024-01-01"), ("helix", "2025-01-01")):
        ok(caller.post("/facts", entity="Mae", key="editor", value=value, valid_from=since))
    states(cited, "Mae", "editor", "emacs")
    [doubtful] = states(cited, "deploy", "owner", "Bo", doubtful=True)
    assert caller.post(f"/facts/review/{doubtful.uid}/accept").status_code == 204
    ok(caller.post("/relations", subject="Mae", predicate="works_at", object="Acme"))
    ok(caller.post("/relations", subject="Mae", predicate="works_at", object="Initech", valid_to="2020-01-01"))
    [entity] = [each for each in ok(caller.get("/entities"))["results"] if each["name"] == "Mae"]
    ok(caller.post(f"/entities/{entity['id']}/aliases", alias="Maisie"))
    ok(caller.post("/procedures", slug="deploy", title="Deploy", steps=["Pull", "Deploy"]))
    ok(caller.post("/procedures/deploy/runs", outcome="success"))
    ok(caller.patch("/procedures/deploy", steps=["Pull", "Run tests", "Deploy"]))
    for _ in range(3):
        ok(caller.post("/procedures/deploy/runs", outcome="failure", step=2, error="Timed out", fix="Wait 60s"))
    caller.sleep()
    check_procedure(Procedure.objects.get(team=caller.principal.team).pk)
    ok(caller.post("/lexicon", term="k8s", related="kubernetes"))
    caller.post("/lexicon/remove", term="lunch", related="noon")
    ok(caller.post("/working-memory", kind="goal", content="Ship the release"))
    scope = Memory.objects.get(uid=new["id"]).scope
    thought = reflections.record(scope, reflections.ReflectionDraft("quiet_goal", "a", "Heard back?", 0.5))
    caller.post(f"/reflections/{thought.uid}/dismiss")
    KeptCopy.objects.create(memory=Memory.objects.get(uid=cited["id"]), team=caller.principal.team, revision=2)
    ok(caller.post("/working-memory/clear", session="s1"))
    for entry in ok(caller.get("/profile", speaker="Mae"))["entries"]:
        ok(caller.patch(f"/profile/entries/{entry['id']}", pinned=True))
    small, large = (
        caller.remember(text, occurred_at=at) for text, at in (("A small van", "2026-01-01"), ("A lorry", "2026-02-01"))
    )
    ok(caller.post(f"/memories/{small['id']}/mark-updated", by=large["id"]))
    caller.remember("Not slept on yet")


def export(caller, **query):
    response = caller.get("/export", **query)
    assert response.status_code == 200, response.content
    return b"".join(response.streaming_content)


def records(data, kind=None):
    found = [json.loads(line) for line in data.decode().splitlines()[1:]]
    return [each for each in found if kind in (None, each["record"])]


def with_records(data, found):
    """The same header, other lines, and counts that fit them."""
    found = [each for each in found if each["record"] != "end"]
    counts = Counter(each["record"] for each in found)
    lines = [json.dumps(each).encode() for each in [*found, {"record": "end", "counts": counts}]]
    return b"\n".join([data.splitlines()[0], *lines])


def restore(caller, data, scope=None, **options):
    """In the shortest slices, with the state passing through JSON as it does in a job."""
    source, state = Source("export.jsonl", len(data), lambda: io.BytesIO(data), UTC), {}
    assert recognises(source)
    while not restore_slice(caller.actor, source, state, options=Options(scope, **options), deadline=0):
        state = json.loads(json.dumps(state))
    return state
