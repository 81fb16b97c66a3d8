"""Versioning: superseding a memory with a new version. Of all the versions of one memory, at most one is live."""

from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from typing import Any

import regex
from django.db import transaction

from accounts import audit
from accounts.access import Actor, open_scopes
from accounts.models import Level
from core.text import fold
from language.masking import keep_secrets
from language.negations import FOREIGN_NEGATIONS, NEGATIONS
from language.terms import stems
from memories import decisions, store
from memories.edits import lock_memory, require_current, require_free_external_id
from memories.models import LIVE_STATES, Link, Memory
from memories.states import change_state
from memories.vectors import embed_now

# Not `language.terms`, which drops the very words and signs that tell "on" from "off" and "A+" from "A-".
_WORD = regex.compile(r"n['’]t\b|(?:(?<!\w)[-+])?\w+?(?=n['’]t\b|\b)(?:[.,:]\d+)*(?:[-+#]+(?!\w))?|\p{S}")

INHERITED = (
    *("type", "title", "tags", "priority", "confidence", "importance", "emotion", "valence", "arousal"),
    *("source", "speaker", "role", "session", "metadata"),
)


def _stems(text: str) -> frozenset[str]:
    return frozenset(stems(text.split()))


_FILLERS = _stems("the an of for about and in at is are s")
# These name a topic and claim nothing, so the text need not hold them.
_LABELS = _stems(
    """address amount budget choice city color colour config configuration contact cost date day deadline decision
    detail diet email employer fact hours id info information job language limit location name note number overview
    owner phone place plan policy port preference price rule schedule setting setup size status summary time title
    url venue version"""
)
# With one of these, a text can hold every word of a title and say the opposite.
_REVERSALS = _stems(
    f"""{" ".join(NEGATIONS)} {FOREIGN_NEGATIONS} anymore instead rather except unless but however
    was were had used former formerly previous previously old until from now actually false wrong untrue incorrect
    move change switch replace leave left quit stop end cancel postpone delay reschedule drop remove revoke reverse
    revert withdraw reject deny refuse fail expire close retire deprecate abandon disable off over"""
)


def still_fits(title: str, old: str, new: str) -> bool:
    """Whether the new text bears out all that the title says."""
    was, now = _words(_gist(old)), _words(_gist(new))
    if was == now:
        return True
    said = _words(title)
    if _REVERSALS.intersection(was) != _REVERSALS.intersection(now):
        # Only a topic outlives a reversal: "Office address", where the office has moved.
        if not said or said[-1] not in _LABELS:
            return False
        # The topic is what both texts open with.
        now = [word for word, _ in takewhile(lambda pair: pair[0] == pair[1], zip(was, now, strict=False))]
    # "Lives in Graz" is not borne out by "lives in Linz and works in Graz".
    phrases = {pair for pair in pairwise(said) if pair[1] not in _LABELS} & set(pairwise(was))
    return set(said) - _LABELS <= set(now) and phrases <= set(pairwise(now))


def _gist(text: str) -> str:
    """A revised decision goes on naming the old choice, among its alternatives."""
    return decision.choice if (decision := decisions.read(text)) else text


def _words(text: str) -> list[str]:
    typed = ("not" if word in ("n't", "n’t") else word for word in _WORD.findall(fold(text)))
    return [word for word in stems(typed) if word not in _FILLERS]


@dataclass(frozen=True)
class PreparedVersion:
    old: Memory
    changes: store.Fields
    new: store.Prepared
    # The one that the caller last read, if they said.
    revision: int | None


def supersede(actor: Actor, memory: Memory, **changes: Any) -> Memory:
    return commit_supersede(actor, prepare_supersede(actor, memory, changes))


def prepare_supersede(actor: Actor, memory: Memory, changes: store.Fields) -> PreparedVersion:
    """`changes` holds whatever is not to be inherited, and perhaps the `revision` that was read."""
    actor.require(Level.WRITE, memory.scope)
    changes = dict(changes)
    revision = changes.pop("revision", None)
    new = _draft(actor, memory, changes)
    return PreparedVersion(memory, changes, replace(new, embedded=embed_now([new.drafts[0].memory])), revision)


@transaction.atomic
def commit_supersede(actor: Actor, planned: PreparedVersion) -> Memory:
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
    if old.title and "title" not in changes and not still_fits(old.title, old.content, content):
        changes = {**changes, "title": ""}
    # Once more, since the title may have been all that showed the content to be a secret.
    fields = {**inheritance(old), "content": old.content, "scope": old.scope.name, **keep_secrets(old, dict(changes))}
    return store.prepare(actor, [fields], embed=False)


def inheritance(old: Memory) -> dict[str, Any]:
    # What was estimated from the old words says nothing about the new ones.
    return {name: getattr(old, name) for name in INHERITED if name not in old.emotion_estimated}
