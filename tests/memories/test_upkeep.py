from datetime import timedelta

import pytest
from django.utils import timezone

from accounts.models import AuditEvent, Receipt
from inference.embedding import ModelUnavailable
from memories.models import Link, Memory
from memories.upkeep import embeddings, plans, runs
from memories.upkeep.summaries import rebuild_summaries
from tests.callers import ok, refusal, run_worker
from tests.facts.helpers import draw, told, values

BACKUPS = [
    "The nightly Postgres backup failed because the zebra disk was full.",
    "Moved the database backups to a larger volume.",
    "Restoring last night's Postgres backup took 40 minutes.",
]
STRAYS = ["Ana's cat is called Miso.", "We chose React for the new dashboard.", "The TLS certificate expires in March."]


def ago(days):
    return (timezone.now() - timedelta(days=days)).isoformat()


def apply(caller, operation, **options):
    return ok(caller.post(f"/maintenance/{operation}", dry_run=False, **options))


def undo(caller, report):
    return caller.post(f"/maintenance/runs/{report['run']}/undo")


def ids(entries):
    return [entry["id"] for entry in entries]


def read(caller, id):
    return ok(caller.get(f"/memories/{id}"))


@pytest.fixture
def members(bud):
    bud.remember_all(STRAYS, tags=["misc"])
    return bud.remember_all(BACKUPS, tags=["backups"])


@pytest.fixture
def summary(bud, members):
    return apply(bud, "merge")["clusters"][0]["summary"]


def test_prune_takes_all_260_of_its_scope_and_none_of_another_and_is_undone_whole(bud):
    bud.remember_all([f"Note {n}" for n in range(260)], occurred_at=ago(200), scope="./a")
    bud.remember_all([f"Note {n}" for n in range(3)], occurred_at=ago(200), scope="./b")
    planned = ok(bud.post("/maintenance/prune", scope="./a"))
    assert (planned["dry_run"], planned["count"], len(bud.listed(scope="./a", limit=500))) == (True, 260, 260)
    done = apply(bud, "prune", scope="./a")
    assert (done["count"], done["pruned"]) == (260, planned["pruned"])
    assert (bud.listed(scope="./a"), len(bud.listed(scope="./b"))) == ([], 3)
    assert AuditEvent.objects.get(action="maintenance.prune").details["forgotten"] == 260
    assert ok(undo(bud, done)) == {"restored": 260, "summaries_forgotten": 0, "skipped": 0}
    assert bud.recalled("Note 77", scopes=["./a"])[0] == "Note 77"
    assert refusal(undo(bud, done), 409)["code"] == "already_undone"
    [run] = ok(bud.get("/maintenance/runs", scope="./a"))["results"]
    assert (run["id"], run["count"], bool(run["undone_at"])) == (done["run"], 260, True)


def test_prune_spares_the_young_and_the_prioritised(bud):
    bud.remember("young", occurred_at=ago(5))
    for priority in (0, 1, 2):
        bud.remember(f"old {priority}", occurred_at=ago(200), priority=priority)
    assert [each["preview"] for each in apply(bud, "prune")["pruned"]] == ["old 0"]
    assert apply(bud, "prune", older_than_days=1, max_priority=1)["count"] == 2
    assert bud.listed() == ["old 2"]


def test_undo_leaves_what_was_changed_since(bud):
    first, _ = bud.remember_all(["first", "second"], occurred_at=ago(200))
    done = apply(bud, "prune")
    ok(bud.post(f"/memories/{first['id']}/restore"))
    bud.delete(f"/memories/{first['id']}")
    assert ok(undo(bud, done)) == {"restored": 1, "summaries_forgotten": 0, "skipped": 1}
    assert bud.listed() == ["second"]


def test_what_changes_between_planning_and_applying_is_left_out(bud):
    first, _ = bud.remember_all(["first", "second"], occurred_at=ago(200))
    scope = bud.actor.scope_to_write()
    ready = runs.prepare(bud.actor, scope, plans.plan_prune(scope))
    ok(bud.patch(f"/memories/{first['id']}", priority=2))
    assert runs.commit(bud.actor, ready).plan.count == 1
    assert bud.listed() == ["first"]


def test_readers_look_writers_apply_and_strangers_see_nothing(bud, mae, outsider):
    bud.remember("old", occurred_at=ago(200))
    assert ok(bud.with_key(read_only=True).post("/maintenance/prune"))["count"] == 1
    refusal(bud.with_key(read_only=True).post("/maintenance/prune", dry_run=False), 403)
    refusal(mae.post("/maintenance/prune", scope="agent:bud"), 404)
    done = apply(bud, "prune")
    refusal(undo(outsider, done), 404)
    mae.grant("agent:bud")
    refusal(mae.post("/maintenance/merge", scope="agent:bud", dry_run=False), 403)
    refusal(undo(mae, done), 403)
    assert ok(undo(bud, done))["restored"] == 1


@pytest.mark.parametrize("operation", ["merge", "curate", "prune"])
def test_an_empty_scope_has_nothing_to_do_and_bad_input_is_refused(bud, operation):
    assert ok(bud.post(f"/maintenance/{operation}", scope="./new"))["count"] == 0
    assert apply(bud, operation, scope="./new")["run"] is None
    for body in [{"scope": "*"}, {"min_cluster": 1}, {"older_than_days": -1}, {"older_than_days": 1e30}]:
        assert refusal(bud.post(f"/maintenance/{operation}", **body))["fields"].keys() == body.keys()
    refusal(bud.post("/maintenance/runs/nonsense/undo"), 404)


def test_merge_summarises_related_memories_once_and_can_be_undone(bud, members):
    [planned] = ok(bud.post("/maintenance/merge"))["clusters"]
    assert ids(planned["members"]) == ids(members)
    assert ok(bud.post("/maintenance/merge", min_cluster=4))["count"] == 0
    done = apply(bud, "merge")
    made = read(bud, done["clusters"][0]["summary"])
    assert (made["content"], made["tags"]) == (planned["content"], ["backups"])
    assert Link.objects.filter(source__uid=made["id"], kind="merged_from").count() == 3
    assert {BACKUPS[0], made["content"]} <= set(bud.recalled("zebra disk"))
    assert apply(bud, "merge")["count"] == 0
    assert ok(undo(bud, done))["summaries_forgotten"] == 1
    assert len(bud.listed()) == 6
    assert apply(bud, "merge")["count"] == 1


def test_a_repeated_request_gets_the_same_run_from_a_receipt_without_words(bud, members):
    first, again = (
        ok(bud.send("POST", "/maintenance/merge", {"dry_run": False}, {"Idempotency-Key": "k"})) for _ in range(2)
    )
    assert first == again
    assert first["count"] == 1
    assert "zebra" not in str(Receipt.objects.get().outcome)


@pytest.mark.parametrize(
    ("method", "suffix", "body"),
    [
        ("DELETE", "", None),
        ("PATCH", "", {"content": "The backup works."}),
        ("POST", "/supersede", {"content": "The backup works."}),
        ("POST", "/move", {"scope": "./elsewhere"}),
    ],
)
def test_a_members_words_leave_the_summary_at_once(bud, members, summary, method, suffix, body):
    assert bud.send(method, f"/memories/{members[0]['id']}{suffix}", body).status_code < 300
    assert not any("zebra" in content for content in bud.recalled("zebra disk"))
    run_worker()
    assert read(bud, summary)["content"] in bud.recalled("larger volume")


def test_a_summary_is_reworded_by_superseding_so_that_no_rewrite_loses_the_words(bud, members, summary):
    assert "Supersede" in refusal(bud.patch(f"/memories/{summary}", content="Backups are fine."))["message"]
    own = ok(bud.post(f"/memories/{summary}/supersede", content="Backups are fine."))
    bud.delete(f"/memories/{members[0]['id']}")
    assert bud.memory(own)["content"] == "Backups are fine."


def test_a_summary_retires_without_members_and_returns_with_them(bud, members, summary):
    for member in members[1:]:
        bud.delete(f"/memories/{member['id']}")
    assert read(bud, summary)["state"] == "forgotten"
    ok(bud.post(f"/memories/{members[1]['id']}/restore"))
    assert read(bud, summary)["state"] == "active"
    assert BACKUPS[1] in read(bud, summary)["content"]


def test_a_deleted_members_words_leave_even_a_forgotten_summary(bud, members, summary):
    bud.delete(f"/memories/{summary}")
    member = Memory.objects.get(uid=members[0]["id"])
    Memory.objects.filter(pk=member.pk).delete()
    assert rebuild_summaries([member.pk]) == 1
    assert rebuild_summaries([member.pk]) == 0
    assert "zebra" not in read(bud, summary)["content"]
    assert read(bud, summary)["state"] == "forgotten"


def test_without_the_model_merge_goes_by_tags_and_words_and_says_so(bud, members, monkeypatch):
    def away():
        raise ModelUnavailable("away")

    monkeypatch.setattr(embeddings, "current_encoder", away)
    report = ok(bud.post("/maintenance/curate"))
    assert report["degraded"]
    assert [ids(cluster["members"]) for cluster in report["clusters"]] == [ids(members)]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The web server listens on port 80.", "The web server listens on port 8080."),
        ("The staging server is reachable from outside.", "The staging server is not reachable from outside."),
        ("The build cache does work on Windows.", "The build cache doesn't work on Windows."),
        ("Priya voted for the proposal.", "Priya voted against the proposal."),
        ("Transfer 500 euros to savings.", "Transfer 500 euros from savings."),
        ("The invoice was paid by Acme.", "The invoice was paid to Acme."),
        ("The user prefers dark mode.", "The user prefers light mode."),
        ("Ana owes Bob the deposit money.", "Bob owes Ana the deposit money."),
        ("Verbose logging is switched on.", "Verbose logging is switched off."),
        ("Keep the freezer at 18 degrees.", "Keep the freezer at -18 degrees."),
        ("The deploy job runs on web-a.", "The deploy job runs on web-b."),
        ("We agreed to go with plan A.", "We agreed to go with plan B."),
        ("The weekly release review is led by Ana.", "The weekly release review is led by Ana and Bob."),
        ("Her blood group is A+.", "Her blood group is A-."),
        (
            "Der Kunde ist mit dem neuen Angebot einverstanden.",
            "Der Kunde ist mit dem neuen Angebot nicht einverstanden.",
        ),
        ("他同意这个方案。", "他不同意这个方案。"),
        ("My password is Fake9Pass1", "My password is Fake9Pass2"),
        ("Él llegó.", "El llego."),
        ("Das ist ihr Geld.", "Das ist Ihr Geld."),
        ("The laser draws 5 mW.", "the laser draws 5 MW"),
        ("The files are in /data/A", "the files are in /data/a"),
        ("Ana works at Acme.", "Ana worked at Acme."),
        ("The service is written in C.", "The service is written in C++."),
        ("Let's eat, grandma.", "Let's eat grandma."),
        ("The deal is off.", "The deal is off?"),
        ("if late:\n  warn()\n  stop()", "if late:\n  warn()\nstop()"),
        ("Backups run every night.", "Backups run automatically every night."),
        ({"content": "The audit is tomorrow.", "occurred_at": ago(3)}, "The audit is tomorrow."),
        ({"content": "I like tea.", "speaker": "Ana"}, {"content": "I like tea.", "speaker": "Bob"}),
        ({"content": "Sounds good.", "session": "s"}, {"content": "Sounds good.", "session": "s"}),
        (
            {"content": "Disk full.", "type": "anomaly", "occurred_at": ago(2)},
            {"content": "Disk full.", "type": "anomaly"},
        ),
    ],
)
def test_these_are_not_duplicates(bud, one, other):
    bud.remember_all([one, other])
    assert ok(bud.post("/maintenance/curate"))["duplicates"] == []


@pytest.mark.parametrize(
    ("copy", "kept"),
    [
        ("the web server listens on port 80", {"content": "The web server listens on port 80.", "priority": 1}),
        ("ana doesn't drink  coffee", "Ana doesn’t drink coffee!"),
        ("der kunde ist einverstanden", "Der Kunde ist einverstanden."),
        ("他同意这个方案", "他同意这个方案。"),
    ],
)
def test_curate_keeps_the_best_copy(bud, copy, kept):
    stored = bud.remember_all([copy, kept])
    [found] = apply(bud, "curate")["duplicates"]
    assert [found["id"], found["kept"]["id"]] == ids(stored)
    assert bud.listed() == [stored[1]["content"]]


def test_a_value_that_returned_is_no_copy_of_its_first_time(bud):
    bud.remember("The table is for 4.", occurred_at=ago(3), priority=1)
    bud.remember("The table is for 5.", occurred_at=ago(2))
    bud.remember("The table is for 4.", occurred_at=ago(1))
    assert ok(bud.post("/maintenance/curate"))["duplicates"] == []


def reasons(report):
    return {each["id"]: each["reason"] for each in report["spared"]}


@pytest.mark.parametrize("operation", ["prune", "curate"])
def test_what_matters_is_spared_unless_asked_for(bud, operation):
    vital, used, _ = bud.remember_all([{"content": "vital", "importance": 7}, "walrus", "dusty"], occurred_at=ago(200))
    source = told(bud, "Ulm", occurred_at=ago(200))
    bud.recall("walrus", n=1)
    done = apply(bud, operation, older_than_days=0)
    assert (done["count"], done["facts"], values(bud)) == (1, [], ["Ulm"])
    assert reasons(done) == {vital["id"]: "important", used["id"]: "recently_used", source["id"]: "fact_source"}
    asked = {"max_importance": 10, "include_used": True, "include_fact_sources": True}
    planned = ok(bud.post(f"/maintenance/{operation}", **asked))
    assert planned["facts"] == [{"entity": "Ines", "key": "city", "value": "Ulm", "current": True}]
    done = ok(bud.send("POST", f"/maintenance/{operation}", {"dry_run": False, **asked}, {"Idempotency-Key": "k"}))
    assert (done["facts"], bud.listed(), values(bud)) == (planned["facts"], [], [])
    assert "Ulm" not in str(Receipt.objects.get().outcome)


def test_of_a_facts_sources_the_latest_stays_and_lost_history_is_announced(bud):
    *_, latest = (told(bud, city, occurred_at=ago(days)) for city, days in [("Kiel", 400), ("Ulm", 300), ("Ulm", 200)])
    done = apply(bud, "prune")
    assert (done["count"], list(reasons(done)), values(bud)) == (2, [latest["id"]], ["Ulm"])
    assert [(fact["value"], fact["current"]) for fact in done["facts"]] == [("Kiel", False)]


@pytest.mark.parametrize("asked", [False, True])
@pytest.mark.parametrize(("value", "ends", "current"), [("Ulm", False, ["Ulm"]), ("Kiel", True, [])])
def test_an_outdated_value_never_comes_back(bud, asked, value, ends, current):
    draw(bud.remember("First note", occurred_at=ago(400), importance=9), "Kiel")
    told(bud, value, occurred_at=ago(200), ends=ends)
    assert (apply(bud, "prune", include_fact_sources=asked)["count"], values(bud)) == (0, current)


def test_a_memory_spared_for_one_fact_does_not_revive_another(bud):
    first = told(bud, "Kiel", occurred_at=ago(400))
    told(bud, "Kiel", occurred_at=ago(200), ends=True)
    draw(first, "nuts", key="allergy")
    assert (apply(bud, "prune")["count"], values(bud)) == (0, ["nuts"])


def test_an_update_that_sleep_has_yet_to_read_is_spared(bud):
    bud.remember("I live in Kiel.", speaker="Ines", occurred_at=ago(400), priority=1)
    bud.remember("I moved to Ulm.", speaker="Ines", occurred_at=ago(200))
    assert apply(bud, "prune")["count"] == 0


def test_a_recall_between_planning_and_applying_spares_the_memory(bud):
    bud.remember("walrus", occurred_at=ago(200))
    scope = bud.actor.scope_to_write()
    ready = runs.prepare(bud.actor, scope, plans.plan_prune(scope))
    bud.recall("walrus")
    assert runs.commit(bud.actor, ready).run is None


def test_stale_is_old_unused_and_unimportant(bud):
    old = [{"content": "pinned", "priority": 2}, {"content": "vital", "importance": 9}, "walrus", "dusty"]
    bud.remember_all(old, occurred_at=ago(200))
    assert bud.recalled("walrus", n=1) == ["walrus"]
    done = apply(bud, "curate")
    assert [each["preview"] for each in done["stale"]] == ["dusty"]
    assert ok(undo(bud, done))["restored"] == 1


def test_histogram_counts_what_the_caller_reads(bud, mae):
    mae.remember("not bud's")
    bud.remember("new", type="decision", priority=2)
    bud.remember("older", occurred_at=ago(10))
    bud.remember("oldest", occurred_at=ago(400))
    apply(bud, "prune")
    counts = ok(bud.get("/memories/histogram"))
    assert counts.pop("total") == 2
    assert {name: {key: n for key, n in each.items() if n} for name, each in counts.items()} == {
        "by_type": {"world": 1, "decision": 1},
        "by_priority": {"0": 1, "2": 1},
        "by_age": {"under_1d": 1, "7d_to_30d": 1},
        "by_state": {"active": 2, "forgotten": 1},
    }


def test_very_short_memories_are_not_related_by_their_shortness(bud):
    bud.remember_all(["a cat", "a dog", "cow", "pig"])
    assert ok(bud.post("/maintenance/merge"))["clusters"] == []


def test_large_scope_is_tidied_in_parts_that_stay_put(bud, monkeypatch):
    monkeypatch.setattr("core.limits.UPKEEP_MEMORIES", 3)
    older, newer = (ids(bud.remember_all(texts, tags=["db"], occurred_at=ago(100))) for texts in (BACKUPS, STRAYS))
    newest = apply(bud, "merge")
    assert (newest["parts"], newest["count"]) == (2, 0)
    assert [ids(cluster["members"]) for cluster in apply(bud, "merge", part=2)["clusters"]] == [older]
    assert ids(apply(bud, "curate")["stale"]) == newer
    assert [ids(apply(bud, "prune", part=part)["pruned"]) for part in (1, 2, 3)] == [[], older, []]


def test_long_memories_make_smaller_parts(bud, monkeypatch):
    monkeypatch.setattr("core.limits.UPKEEP_MEMORIES", 3)
    bud.remember_all([f"{word} " * 800 for word in ("apple", "lemon")])
    assert ok(bud.post("/maintenance/merge"))["parts"] == 2
