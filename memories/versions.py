"""Superseding a memory with a new version. Of all the versions of one memory, at most one is live."""

from dataclasses import dataclass, replace
from typing import Any

from django.db import transaction

from accounts import audit
from accounts.access import Actor, open_scopes
from accounts.models import Level
from core.masking import keep_secrets
from memories import store, titles
from memories.editing import lock_memory, require_current, require_free_external_id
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
    # The one that the caller last read, if they said.
    revision: int | None


def supersede(actor: Actor, memory: Memory, **changes: Any) -> Memory:
    return commit_supersede(actor, prepare_supersede(actor, memory, changes))


def prepare_supersede(actor: Actor, memory: Memory, changes: store.Fields) -> Succession:
    """`changes` holds whatever is not to be inherited, and perhaps the `revision` that was read."""
    actor.require(Level.WRITE, memory.scope)
    changes = dict(changes)
    revision = changes.pop("revision", None)
    new = _draft(actor, memory, changes)
    return Succession(memory, changes, replace(new, embedded=embed_now([new.drafts[0].memory])), revision)


@transaction.atomic
def commit_supersede(actor: Actor, planned: Succession) -> Memory:
    new = planned.new
    # Lock the old row first, or two agents could both replace it.
    open_scopes([planned.old.scope, new.drafts[0].memory.scope])
    old = lock_memory(planned.old)
    require_current(actor, old, planned.revision)
    if (old.content, inheritance(old)) != (planned.old.content, inheritance(planned.old)):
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
    content = keep_secrets(old, dict(changes)).get("content", old.content)
    if old.title and "title" not in changes and not titles.still_fits(old.title, old.content, content):
        changes = {**changes, "title": ""}
    # Once more, since the title may have been all that showed the content to be a secret.
    fields = {**inheritance(old), "content": old.content, "scope": old.scope.name, **keep_secrets(old, dict(changes))}
    return store.prepare(actor, [fields], embed=False)


def inheritance(old: Memory) -> dict[str, Any]:
    # What was estimated from the old words says nothing about the new ones.
    return {name: getattr(old, name) for name in INHERITED if name not in old.emotion_estimated}
