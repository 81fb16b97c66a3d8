"""A team with something of everything, and for each route a request that succeeds there."""

from dataclasses import dataclass, field

from django.contrib.auth.models import User

from accounts.teams import add_member, ensure_agent, ensure_team
from memories import reflections
from memories.models import Memory
from tests.callers import Caller, ok, run_worker
from tests.erase.residue import states
from tests.procedures import helpers
from tests.transfer.exported import fill


@dataclass(frozen=True)
class Sound:
    """`at` fills the path's one parameter."""

    at: str | None = None
    query: dict = field(default_factory=dict)
    body: dict = field(default_factory=dict)


def populate():
    """Its admin, who is the server's too, and the sound requests by operation. Any other needs no input."""
    team = ensure_team("contract")
    ensure_agent(team, "bud")
    admin = Caller(add_member(team, User.objects.create_superuser("root"), "admin"))
    fill(admin)
    requests = _of_memories(admin) | _of_facts(admin) | _of_procedures(admin) | _of_the_rest(admin)
    requests |= _of_webhooks(admin)
    run_worker()
    return admin, {name: sound for names, sound in requests.items() for name in names.split()}


def _first(caller, path, **query):
    return ok(caller.get(path, **query))["results"][0]["id"]


def _of_memories(admin):
    new = {"content": "ERROR The gutter leaks above the door", "type": "world"}
    decision = {"choice": "Use slate", "context": "The roof leaks", "rationale": "It lasts"}
    decision["alternatives"] = [{"option": "Tin"}]
    outdated = admin.remember("The roof is thatched")["id"]
    decided = ok(admin.post("/decisions", **decision, refs=[_first(admin, "/memories")]))["id"]
    ok(admin.post(f"/memories/{outdated}/mark-updated", by=decided))
    forgotten = admin.remember("The ladder is in the shed")["id"]
    admin.delete(f"/memories/{forgotten}")
    ok(admin.post("/ingest", content="ok thanks"))
    return {
        "remember ingest score_attention": Sound(body=new),
        "remember_batch ingest_batch": Sound(body={"memories": [new]}),
        "upsert": Sound(body=new | {"external_id": "roof-1"}),
        "remember_conversation": Sound(body={"messages": [{"role": "user", "content": "Hello"}], "session": "s"}),
        "decide": Sound(body=decision | {"choice": "Use tiles"}),
        "get_memory forget list_alternatives get_chain erase_memory cut_secrets strengthen weaken": Sound(decided),
        "edit_memory supersede": Sound(decided, body=new),
        "move_memory": Sound(decided, body={"scope": "shared"}),
        "restore": Sound(forgotten),
        "mark_updated undo_update": Sound(outdated, body={"by": decided}),
        "rescue_discard": Sound(_first(admin, "/attention/discards")),
        "set_source_weight": Sound(body={"source": "mqtt", "weight": 0.5}),
        "recall": Sound(body={"query": "Why did the deploy fail last week?", "explain": True}),
        "search context": Sound(body={"query": "Mae deploy"}),
        "recall_batch": Sound(body={"queries": [{"query": "Porto"}]}),
        "hints": Sound(body={"context": "The deploy in Porto"}),
        "episodes_of_day": Sound(query={"date": "2001-01-01"}),
        "undo_upkeep_run": Sound(_first(admin, "/maintenance/runs")),
    }


def _of_facts(admin):
    source = admin.remember("Talk at the gate")
    [doubtful] = states(source, "gate", "colour", "green", doubtful=True)
    [decided] = states(source, "gate", "width", "2 m", doubtful=True)
    admin.post(f"/facts/review/{decided.uid}/reject")
    ok(admin.post("/facts", entity="gate", key="height", value="1 m", permanent=True))
    [contested] = states(source, "gate", "height", "3 m")
    mae, acme = (_first(admin, "/entities", name=name) for name in ("Mae", "Acme"))
    return {
        "get_entity erase_entity": Sound(mae),
        "add_alias": Sound(mae, body={"alias": "May"}),
        "remove_alias": Sound(mae, query={"alias": "Maisie"}),
        "merge_entity": Sound(mae, body={"into": acme}),
        "set_fact": Sound(body={"entity": "Mae", "key": "editor", "value": "nano"}),
        "get_fact retract_fact end_fact": Sound(_first(admin, "/facts", entity="Mae", key="editor")),
        "look_up_fact": Sound(query={"entity": "Mae", "key": "editor"}),
        "accept_statement reject_statement": Sound(str(doubtful.uid)),
        "get_conflict": Sound(str(contested.uid)),
        "undo_statement_decision": Sound(str(decided.uid)),
        "relate": Sound(body={"subject": "Mae", "predicate": "knows", "object": "Bo"}),
        "get_relation retract_relation end_relation": Sound(_first(admin, "/relations", predicate="works_at")),
        "get_graph": Sound(query={"entity": "Mae"}),
        "get_graph_path": Sound(query={"start": "Mae", "end": "Acme"}),
    }


def _of_procedures(admin):
    helpers.create(admin, policy="propose")
    helpers.fail(admin)
    run_worker()
    ok(admin.post("/procedures", slug="old", title="Old", steps=["Wait"]))
    admin.delete("/procedures/old")
    return {
        "create_procedure": Sound(body={"slug": "sow", "title": "Sow", "steps": ["Dig", {"text": "Sow"}]}),
        "get_procedure erase_procedure retire_procedure procedure_history list_runs": Sound("deploy"),
        "edit_procedure": Sound("deploy", body={"steps": ["Pull", "Pray"]}),
        "compare_versions": Sound("deploy", query={"old": 1, "new": 2}),
        "evolve_procedure": Sound("ship"),
        "restore_procedure": Sound("old"),
        "roll_back_procedure": Sound("deploy", body={"version": 1}),
        "record_run": Sound("deploy", body={"outcome": "failure", "step": 1, "error": "Timed out"}),
        "share_procedure": Sound("deploy", body={"to": "shared"}),
        "get_proposal approve_proposal reject_proposal": Sound(_first(admin, "/procedures/proposals", slug="ship")),
    }


def _of_webhooks(admin):
    new = {"owner": "agent:bud", "url": "https://receiver.invalid/", "events": ["job.finished"]}
    webhook = ok(admin.post("/webhooks", **new))["id"]
    return {
        "create_webhook": Sound(body=new),
        "delete_webhook rotate_webhook_secret test_webhook list_deliveries": Sound(webhook),
        "switch_webhook": Sound(webhook, body={"active": False}),
        "resend_delivery": Sound(ok(admin.post(f"/webhooks/{webhook}/test"))["id"]),
    }


def _of_the_rest(admin):
    scope = Memory.objects.filter(team=admin.principal.team, scope__name=admin.principal.handle).first().scope
    thought = str(reflections.record(scope, reflections.ReflectionDraft("quiet_goal", "b", "Any news?", 0.5)).uid)
    link = ok(admin.post("/lexicon", term="pg", related="postgres"))["id"]
    admin.post("/lexicon/remove", term="pg", related="page")
    entry = ok(admin.post("/facts", entity="Ines", key="diet", value="vegan"))["id"]
    [slot] = ok(admin.get("/working-memory"))["slots"]
    return {
        "get_job": Sound(ok(admin.post("/sleep", dry_run=True))["job"]["id"]),
        "start_import": Sound(body={"file": b"note\nThe pond froze\n"}),
        "add_lexicon_link remove_lexicon_pair": Sound(body={"term": "pg", "related": "postgres"}),
        "unblock_lexicon_pair": Sound(body={"term": "pg", "related": "page"}),
        "get_lexicon_link remove_lexicon_link": Sound(link),
        "pin_lexicon_link": Sound(link, body={"pinned": True}),
        "get_reflection acknowledge_reflection dismiss_reflection": Sound(thought),
        "acknowledge_reflections": Sound(body={"ids": [thought]}),
        "get_profile": Sound(query={"speaker": "Ines"}),
        "mark_profile_entry": Sound(entry, body={"pinned": True}),
        "remove_profile_entry": Sound(entry),
        "correct_profile_entry": Sound(entry, body={"text": "vegetarian"}),
        "erase_scope": Sound(body={"scope": "./c42", "dry_run": False}),
        "erase_subject": Sound(body={"name": "Mae"}),
        "get_retention": Sound(query={"scope": "./c42"}),
        "set_retention": Sound(body={"scope": "./c42", "days": 30, "dry_run": False}),
        "add_slot": Sound(body={"content": "Call the roofer", "kind": "task"}),
        "remove_slot promote_slot": Sound(slot["id"]),
        "load_working_memory": Sound(body={"markdown": ok(admin.get("/working-memory/dump"))["markdown"]}),
    }
