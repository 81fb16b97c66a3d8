import json

import pytest
from django.db import connection
from django.utils import timezone
from django_q.models import Task

from accounts import jobs
from accounts.models import Key, Level, Scope
from procedures.evolution import drafts, outcomes
from procedures.models import Procedure
from tests.callers import lose_tasks, ok, refusal, run_worker
from tests.dashboard.browser import Reader
from tests.erase.residue import current_facts, erase_subject, exists, residue, states, supersede
from tests.erase.test_residue import SUPPLIERS, fill
from tests.transfer.uploads import upload

MARTA = "Marta Zorblatt"


def preview(caller, name=MARTA, **options):
    return ok(caller.post("/subjects/erase", name=name, **options))


def give_alias(caller, alias, scope):
    [entity] = ok(caller.get("/entities", name=MARTA, scope=scope))["results"]
    ok(caller.post(f"/entities/{entity['id']}/aliases", alias=alias))


def failing_procedure(caller, slug, **place):
    steps = ["Open the file", f"Ring {MARTA} about the refill", "Close the file"]
    ok(
        caller.post(
            "/procedures", slug=slug, title=f"Refill for {MARTA}", steps=steps, tags=["marta-zorblatt"], **place
        )
    )
    errors = [f"{MARTA} did not answer", f"No answer from {MARTA}", f"{'The line was busy. ' * 3}Then {MARTA} hung up"]
    for error in [*errors * 2, f"Kept waiting a long while at the front desk by that {MARTA} again"]:
        run = {"outcome": "failure", "step": 2, "error": error, "fix": f"Text {MARTA} first"}
        ok(caller.post(f"/procedures/{slug}/runs", **run, **place))


def test_a_person_is_in_no_table_afterwards(ana, bud, mae, monkeypatch):
    monkeypatch.setattr("erase.purge.BATCH_MEMORIES", 3)
    monkeypatch.setattr("erase.tasks.SLICE_SECONDS", 0)
    for value in ("asthma", "diabetes"):
        ok(bud.post("/facts", entity=MARTA, key="diagnosis", value=value, scope="shared"))
    give_alias(bud, "Zorby", "shared")
    ok(bud.post("/relations", subject="Ines", predicate="treats", object=MARTA, scope="shared"))
    ok(bud.post("/facts", entity="Ines", key="patient", value=f"Mrs {MARTA}", scope="shared"))
    ok(bud.post("/facts", entity="Ines", key=f"opinion of {MARTA}", value="kind", scope="shared"))
    ok(bud.post("/facts", entity="Ines", key="city", value="Graz", scope="shared"))
    ok(mae.post("/facts", entity=f"{MARTA}'s son", key="age", value="9"))
    fields = {
        "speaker": MARTA,
        "title": MARTA,
        "source": MARTA,
        "tags": ["marta-zorblatt"],
        "session": "marta_zorblatt",
    }
    fields |= {"external_id": "crm:marta.zorblatt", "metadata": {"to": [{"name": "MARTA\nZORBLATT"}]}}
    for name, value in fields.items():
        mae.remember(f"Only in the {name}", scope="./clinic", **{name: value})
    supersede(bud, bud.remember("Márta Zorblatt's nurse is Ines."), "Tom has taken over.")
    bud.delete(f"/memories/{bud.remember('Zorby called.')['id']}")
    bud.remember("Prefers mornings.", scope="./marta-zorblatt/orders")
    for _ in range(4):
        ok(bud.post("/ingest", content=f"heartbeat ok for {MARTA}", source="mqtt"))
    ok(bud.post("/working-memory", kind="task", content=f"Ring {MARTA} today"))
    ok(bud.post("/working-memory", content="Sounds tired", session=MARTA))
    ok(mae.post("/working-memory/clear", scope="./clinic", session="marta_zorblatt"))
    ok(bud.post("/lexicon", term=MARTA, related="patient"))
    ok(ana.post("/attention/sources", source="marta-zorblatt", weight=0.9))
    failing_procedure(bud, "ring-marta-zorblatt", scope="shared")
    ok(bud.post("/procedures/ring-marta-zorblatt/evolve"))
    failing_procedure(mae, "refill")
    ok(mae.post("/procedures/refill/evolve"))
    bud.with_key(label=f"For {MARTA}", pinned_scopes=["agent:bud/marta-zorblatt"])
    Scope.objects.filter(name="shared").update(description=f"Ask {MARTA}")
    rows = [{"id": name, "memory": "Orders gaskets", "user_id": name} for name in ("marta_zorblatt", "lou")]
    ok(upload(bud, f"{MARTA}.json", json.dumps({"results": rows}), format="mem0", dry_run=True))
    now = timezone.now()
    Task.objects.create(id="t", name="t", func="f", result=f"No {MARTA}", started=now, stopped=now, success=False)
    ana.sleep()
    ok(ana.get("/facts", q=MARTA))
    before = timezone.now().isoformat()

    planned = preview(ana)
    assert (planned["aliases"], planned["withheld"], planned["whole_team"]) == (["Zorby"], [], True)
    assert planned["counts"].items() >= {"procedures": 2, "sub_scopes": 1, "working_memory": 2}.items()
    assert residue("Zorblatt")
    asked = {"name": MARTA, "dry_run": False}
    job = ok(ana.send("POST", "/subjects/erase", asked, {"Idempotency-Key": MARTA}))["job"]
    run_worker()

    assert ok(ana.get(f"/jobs/{job['id']}"))["result"]["counts"] == planned["counts"]
    ana.sleep()
    for word in ("Zorblatt", "Marta", "Zorb", "diabetes", "asthma", "mornings", "tired"):
        assert residue(word) == set(), word
    known = ana.get("/facts", known_at=before, history=True).text
    assert "Graz" in known and "Zorblatt" not in known
    assert b"Zorblatt" not in b"".join(ana.get("/export"))
    audit_page = Reader(ana).see("/settings/audit")
    assert "Zorblatt" not in audit_page and "erased a person" in audit_page
    assert "Tom has taken over." in bud.listed()
    assert ok(bud.get("/procedures/ring-erased"))["steps"][1] == "Ring [erased] about the refill"
    assert len(ok(mae.get("/procedures/refill/runs"))["results"]) == 7
    assert "Ring [erased] today" in json.dumps(ok(bud.get("/working-memory")))
    assert Key.objects.get(label="For [erased]").pinned_scopes == ["erased:0"]
    connection.check_constraints()


def test_what_was_derived_goes_and_the_rest_of_a_summary_stays(bud):
    fill(bud, "./a")
    erase_subject(bud, "zorvex")
    assert residue("Zorvex") == set()
    assert set(SUPPLIERS[1:]) < set(bud.listed(scope="./a"))


def test_other_people_and_other_teams_stay(bud, outsider):
    others = ["Martan Zorblatt called.", "Marta Zorblattsson called.", "Marta Klein called.", "Hans Zorblatt called."]
    ok(bud.post("/facts", entity=MARTA, key="city", value="Graz"))
    ok(bud.post("/facts", entity="Marta Zorblattsson", key="city", value="Linz"))
    give_alias(bud, "Marta", "agent:bud")
    bud.remember_all([*others, "Marta called."])
    bud.remember("Marta is my cat.", scope="./lou")
    outsider.remember(f"{MARTA} called.")
    assert preview(bud, known_aliases=False)["memories"] == 0
    assert preview(bud, aliases=["Hans Zorblatt"])["memories"] == 2
    assert erase_subject(bud, MARTA)["memories"] == 1
    assert set(bud.listed(scope="*")) == {*others, "Marta is my cat."}
    assert (current_facts(), len(outsider.listed())) == ({("Marta Zorblattsson", "city", "Linz")}, 1)


def test_it_says_what_it_may_not_erase_and_nothing_of_what_it_cannot_read(bud, mae):
    mine, theirs = (caller.remember(f"{MARTA} rang {caller.principal}", scope="shared") for caller in (bud, mae))
    states(theirs, MARTA, "phone", "555")
    ok(bud.post("/facts", entity=MARTA, key="city", value="Graz", scope="shared"))
    bud.remember("Hers", scope="./marta-zorblatt")
    mae.remember("Hers too", scope="./marta-zorblatt")
    bud.grant("agent:mae/marta-zorblatt", Level.READ)
    seen = preview(bud)
    hidden = mae.remember(f"{MARTA} is ill")
    ok(mae.post("/facts", entity=MARTA, key="illness", value="flu"))
    give_alias(mae, "Patient Zero", "agent:mae")
    ok(mae.post("/working-memory", content=f"Ring {MARTA}", scope="shared"))
    assert preview(bud) == seen
    result = erase_subject(bud, MARTA)
    assert result["withheld"] == [
        {"scope": "agent:mae/[erased]", "counts": {"memories": 1, "sub_scopes": 1}},
        {"scope": "shared", "counts": {"entities": 1, "facts": 1, "memories": 1}},
    ]
    assert (result["whole_team"], result["withheld_counts"]) == (False, seen["withheld_counts"])
    assert [exists(mae, each) for each in (mine, theirs, hidden)] == [False, True, True]
    assert {key for _, key, _ in current_facts()} == {"phone", "illness"}


def test_named_scopes_and_pins_narrow_it(bud):
    for scope in (".", "./a", "./b"):
        bud.remember(f"{MARTA} in {scope}", scope=scope)
    assert preview(bud)["memories"] == 3
    erase_subject(bud, MARTA, scopes=["./a"])
    erase_subject(bud.with_key(pinned_scopes=["agent:bud/b"]), MARTA)
    assert bud.listed(scope="*") == [f"{MARTA} in ."]


def test_a_key_that_is_pinned_to_her_sub_scope_can_erase_her(bud):
    pinned = bud.with_key(pinned_scopes=["agent:bud/marta-zorblatt"], label=MARTA)
    pinned.remember("Prefers mornings.")
    assert erase_subject(pinned, MARTA)["memories"] == 1
    assert residue("Zorblatt") == set()


def test_bad_requests_are_refused(bud, vic):
    for name in ("", " ", "*", "M", "%_"):
        assert "name" in refusal(bud.post("/subjects/erase", name=name, dry_run=False))["fields"]
    assert "aliases" in refusal(bud.post("/subjects/erase", name=MARTA, aliases=["."]))["fields"]
    refusal(bud.post("/subjects/erase", name=MARTA, scopes=["member:vic"]), 404)
    refusal(vic.post("/subjects/erase", name=MARTA), 403)


def test_an_account_keeps_its_name_and_the_answer_says_so(ana, mae):
    assert preview(ana, "Mae")["names_kept"] == ["agent:mae"]


@pytest.mark.parametrize("how", ["revoked", "crashing"])
def test_a_job_that_fails_does_not_keep_the_name(bud, ana, how, monkeypatch):
    job = ok(bud.post("/subjects/erase", name=MARTA, dry_run=False))["job"]
    if how == "revoked":
        Key.objects.filter(principal=bud.principal).update(revoked_at=timezone.now())
    else:
        monkeypatch.setattr("erase.subject_purge.blank_name", None)
    for _ in range(jobs.MOST_ATTEMPTS + 1):
        jobs.run_slice(job["id"])
    assert ok(ana.get(f"/jobs/{job['id']}"))["state"] == "failed"
    assert residue("Zorblatt") == set()


def test_an_import_under_way_ends_first_and_keeps_the_rest(bud):
    job = ok(upload(bud, f"{MARTA}.csv", f"content\n{MARTA} called.\nLou called.\n"))["job"]
    lose_tasks()
    assert erase_subject(bud, MARTA)["memories"] == 1
    assert (ok(bud.get(f"/jobs/{job['id']}"))["state"], bud.listed()) == ("done", ["Lou called."])
    assert residue("Zorblatt") == set()


def test_an_evolution_drafted_before_does_not_bring_the_name_back(bud):
    failing_procedure(bud, "refill")
    draft = drafts.draft(Procedure.objects.get(), in_request=True)
    erase_subject(bud, MARTA)
    assert not outcomes.evolve(bud.actor, Procedure.objects.get(), draft).changed
    assert residue("Zorblatt") == set()


def test_the_preview_counts_what_holds_only_a_part_of_the_name(bud, mae):
    name, doubtful = "Søren O'Dwyer", "Mr O'Dwyer has gout"
    for text in ("Søren K. O'Dwyer signed", "O'Dwyer, Søren: room 4", "/S%C3%B8ren%20O%27%44wyer.pdf", doubtful):
        bud.remember(text)
    mae.remember("Ms O'Dwyer rang")
    found = preview(bud, name)
    assert (found["memories"], found["name_parts"]) == (3, [{"part": "O'Dwyer", "records": 1}])
    assert preview(bud, name, aliases=["O'Dwyer"])["name_parts"] == []
    erase_subject(bud, name)
    assert bud.listed() == [doubtful]


def test_the_dashboard_tells_of_parts_of_the_name(ana, bud):
    bud.remember("ask ms zorblatt")
    page = Reader(ana).client.post("/data/erase-subject/preview", {"name": MARTA}).content.decode()
    assert "Zorblatt</bdi>” is in 1 other record." in page
