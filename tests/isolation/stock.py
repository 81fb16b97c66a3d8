"""One record of every kind, each with a marker word in it. Stocks differ in little else, so a search would find all."""

from oauth2_provider.models import Application

from accounts import invitations
from accounts.models import Scope, Team
from context.models import ProfileEntry
from facts.models import Entity
from memories import reflections
from memories.models import Discard, Memory, Reflection, Slot, UpkeepRun
from sleep.models import SleepRun
from tests.callers import ok, run_worker
from tests.erase.residue import states, supersede
from tests.oauth.assistant import CALLBACK
from tests.transfer.uploads import upload

SUPPLIERS = [
    "{} supplies the gaskets and the seals.",
    "The gaskets for the pump are supplied by {} every month.",
    "Our gasket supplier {} delivers the seals on Mondays.",
]


def stock(caller, scope, word):
    """Fills the scope, and returns the names and ids by which a request can ask for each record."""
    row = Scope.objects.get(team=caller.principal.team, name=scope)
    names = {"scope": scope, "scope_pk": row.pk, "sub": f"{caller.principal.handle}/{word}-gmbh", "word": word}
    caller.remember(f"{word} ordered gaskets.", scope=names["sub"])
    names |= _memories(caller, scope, word) | _facts(caller, scope, word) | _procedures(caller, scope, word)
    names |= _the_rest(caller, row, word, Memory.objects.get(uid=names["memory"]))
    _allow_oauth(caller.principal.team)
    settle(caller)
    return names


def settle(caller):
    """Leaves no work waiting. A search brings the index of facts up to date, whoever asks."""
    run_worker()
    ok(caller.post("/search", query="gaskets", scopes=["*"], reinforce=False))
    run_worker()


def team_stock(admin, word):
    """What a team has beside its scopes. The caller is one of its admins."""
    ok(admin.post("/attention/sources", source=f"{word}-feed", weight=0.3))
    invitations.invite(admin.actor, "editor", 7, label=word)
    hook = {"owner": admin.principal.handle, "url": f"https://{word}.invalid/", "events": ["health.dropped"]}
    webhook = ok(admin.post("/webhooks", **hook))["id"]
    hooked = {"webhook": webhook, "delivery": ok(admin.post(f"/webhooks/{webhook}/test"))["id"]}
    key = admin.with_key(label=word).actor.key
    invitation = invitations.waiting(admin.actor.team).get().pk
    return {"invitation": invitation, "prefix": key.prefix, "key_pk": key.pk, **hooked}


def _allow_oauth(team):
    Team.objects.filter(pk=team.pk).update(allows_oauth=True)
    Application.objects.get_or_create(
        client_id="assistant", redirect_uris=CALLBACK, authorization_grant_type=Application.GRANT_AUTHORIZATION_CODE
    )


def _memories(caller, scope, word):
    def remember(content, **fields):
        return caller.remember(content, scope=scope, **fields)

    caller.remember_all([text.format(word) for text in SUPPLIERS], scope=scope)
    ok(caller.post("/maintenance/merge", scope=scope, dry_run=False))
    labels = {"title": word, "tags": [word, "parts"], "speaker": word, "session": "call", "metadata": {"by": word}}
    old = remember(f"{word} sells gaskets at 4 euros.", **labels)
    memory = supersede(caller, old, f"{word} sells gaskets at 5 euros.", importance=9, emotion="relieved", **labels)
    other = remember(f"The pump of {word} leaks.", refs=[memory["id"]], external_id="pump-1")
    forgotten = remember(f"{word} once sold valves.")
    caller.delete(f"/memories/{forgotten['id']}")
    copy, kept = (remember(f"{word} is in Graz.", occurred_at=day) for day in ("2024-01-01", "2024-03-01"))
    why = {"context": word, "rationale": word, "alternatives": [{"option": f"Not {word}"}]}
    decision = ok(caller.post("/decisions", choice=f"Buy gaskets from {word}", scope=scope, **why))
    ok(caller.post(f"/memories/{memory['id']}/mark-updated", by=decision["id"]))
    found = {"memory": memory, "other": other, "forgotten": forgotten, "copy": copy, "kept": kept, "decision": decision}
    return {name: each["id"] for name, each in found.items()} | {"short": memory["id"][:8]}


def _facts(caller, scope, word):
    fact = ok(caller.post("/facts", entity="Ines", key="city", value=f"{word} Bay", category=word, scope=scope))
    relation = ok(caller.post("/relations", subject="Ines", predicate="buys_from", object=word, scope=scope))
    told = caller.remember(f"A note on Ines and {word}.", scope=scope)
    states(told, "Ines", "city", f"{word} Hill")
    states(told, "Ines", "pet", f"{word} the cat", confidence=0.3)
    [decided] = states(told, "Ines", "car", f"{word} van", doubtful=True)
    caller.post(f"/facts/review/{decided.uid}/reject")
    entities = Entity.objects.filter(team=caller.principal.team, scope__name=scope)
    entity, other = (entities.get(name=name).uid for name in ("Ines", word))
    ok(caller.post(f"/entities/{entity}/aliases", alias=f"{word} Nessa"))
    [conflict] = ok(caller.get("/facts/conflicts", scope=scope))["results"]
    ids = {"fact": fact["id"], "relation": relation["id"], "conflict": conflict["id"], "decided": str(decided.uid)}
    return ids | {"entity": str(entity), "other_entity": str(other)}


def _procedures(caller, scope, word):
    steps = [f"Call {word}", "Order the gaskets", "Pay"]
    fields = {"title": f"Order gaskets from {word}", "tags": [word], "policy": "propose", "scope": scope}
    procedure = ok(caller.post("/procedures", slug="order", steps=steps[:2], **fields))
    ok(caller.patch("/procedures/order", steps=steps, reason=word, scope=scope))
    failure = {"outcome": "failure", "step": 2, "error": f"{word} is closed", "fix": f"Ring {word} before noon"}
    for _ in range(3):
        ok(caller.post("/procedures/order/runs", scope=scope, **failure))
    caller.sleep(scope=scope)
    [proposal] = ok(caller.get("/procedures/proposals", scope=scope))["results"]
    retired = ok(caller.post("/procedures", slug="orders", steps=steps, **fields))
    caller.delete("/procedures/orders", scope=scope)
    return {"procedure": procedure["id"], "retired": retired["id"], "proposal": proposal["id"]}


def _the_rest(caller, scope, word, memory):
    place = {"scope": scope.name}
    for key in "ab":
        reflections.record(
            scope, reflections.ReflectionDraft("quiet_goal", key, f"Heard from {word}? ({key})", 0.5, [memory])
        )
    reflection, other = Reflection.objects.filter(scope=scope, kind="quiet_goal").order_by("pk")
    ok(caller.post("/working-memory", kind="note", content=f"Ask {word} about gaskets", **place))
    ok(caller.post("/ingest", content=f"{word} heartbeat ok", source=word, **place))
    ok(caller.post("/ingest", content=f"{word} heartbeat ok", source=word, **place))
    link = ok(caller.post("/lexicon", term="gaskets", related=word, **place))
    caller.post("/lexicon/remove", term="gaskets", related="seals", **place)
    job = ok(upload(caller, f"{word}.csv", f"content\n{word} ships gaskets.\n", scope=f"./{word}-gmbh"))["job"]
    turn = caller.remember(f"I am allergic to {word}.", speaker="Ines", role="user", **place)
    sentence = ProfileEntry.of_sentence(Memory.objects.get(uid=turn["id"]), 0, len(turn["content"]), kind="health")
    sentence.pinned = True
    sentence.save()
    return {
        "entry": str(sentence.uid),
        "reflection": str(reflection.uid),
        "other_reflection": str(other.uid),
        "slot": str(Slot.objects.get(scope=scope).uid),
        "discard": str(Discard.objects.filter(scope=scope).latest("pk").uid),
        "link": link["id"],
        "job": job["id"],
        "upkeep": str(UpkeepRun.objects.get(scope=scope).uid),
        "sleep_pk": SleepRun.objects.filter(scope=scope).latest("pk").pk,
    }
