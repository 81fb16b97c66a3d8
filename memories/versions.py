"""Superseding a memory with a new version. Of all the versions of one memory, at most one is live."""

from dataclasses import dataclass, replace
from typing import Any

from django.db import transaction

from accounts import audit
from accounts.access import Actor, open_scopes
from accounts.models import Level
from core.errors import Conflict
from memories import store
from memories.editing import lock_memory, require_free_external_id
from memories.lineage import live_version
from memories.models import LIVE_STATES, Link, Memory
from memories.states import change_state
from memories.vectors import embed_now

INHERITED = (
    *("type", "title", "tags", "priority", "confidence", "importance", "emotion", "valence", "arousal"),
    *("source", "speaker", "role", "session", "metadata"),
)


@dataclass(frozen=True)
class Succession:
    old: Memory
    changes: store.Fields
    new: store.Prepared


def supersede(actor: Actor, memory: Memory, **changes: Any) -> Memory:
    return commit_supersede(actor, prepare_supersede(actor, memory, changes))


def prepare_supersede(actor: Actor, memory: Memory, changes: store.Fields) -> Succession:
    """`changes` holds the new `content`, and whatever else is not to be inherited."""
    actor.require(Level.WRITE, memory.scope)
    _require_live(actor, memory)
    new = _draft(actor, memory, changes)
    return Succession(memory, changes, replace(new, embedded=embed_now([new.drafts[0].memory])))


@transaction.atomic
def commit_supersede(actor: Actor, planned: Succession) -> Memory:
    new = planned.new
    # Lock the old row first, or two agents could both replace it.
    open_scopes([planned.old.scope, new.drafts[0].memory.scope])
    old = lock_memory(planned.old)
    _require_live(actor, old)
    if inheritance(old) != inheritance(planned.old):
        # It was edited while the model ran. The worker makes the vectors anew.
        new = _draft(actor, old, planned.changes)
    [draft] = new.drafts
    require_free_external_id(draft.memory)
    if "refs" not in planned.changes:
        cited = old.links.filter(kind=Link.Kind.CITES).order_by("pk").values_list("target", flat=True)
        draft = replace(draft, cited_ids=list(cited))
    store.commit(actor, replace(new, drafts=[replace(draft, may_repeat=True)]))
    change_state([old.pk], Memory.State.SUPERSEDED, only_from=LIVE_STATES)
    Link.objects.create(team=actor.team, source=draft.memory, target=old, kind=Link.Kind.SUPERSEDES)
    audit.record(actor, "memory.supersede", memory=old.uid, by=draft.memory.uid)
    return draft.memory


def _draft(actor: Actor, old: Memory, changes: store.Fields) -> store.Prepared:
    return store.prepare(actor, [{**inheritance(old), "scope": old.scope.name, **changes}], embed=False)


def inheritance(old: Memory) -> dict[str, Any]:
    # What was estimated from the old words says nothing about the new ones.
    return {name: getattr(old, name) for name in INHERITED if name not in old.emotion_estimated}


def _require_live(actor: Actor, memory: Memory) -> None:
    if memory.is_live:
        return
    said = f"Memory {memory.uid} is {memory.state}."
    if (current := live_version(memory)) is None:
        raise Conflict(f"{said} Restore it first, or store a new memory.", code=memory.state)
    if not actor.may(Level.READ, current.scope_id):
        raise Conflict(f"{said} The version in force is in a scope that you may not see.", code=memory.state)
    advice = f"Read {current.uid}, the version in force, and supersede that one if it is still wrong."
    raise Conflict(f"{said} {advice}", code=memory.state, current=str(current.uid))
