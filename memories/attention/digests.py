"""The rolling digest: a memory whose lines each count one kind of text. A new one starts daily, or when full."""

import re
from datetime import datetime

from django.db.models import QuerySet

from accounts import audit
from accounts.access import Actor
from accounts.models import Scope
from core.text import shorten
from memories import edits, store
from memories.attention.kinds import template
from memories.models import Memory

TAG = "attention-digest"
ENTRIES = 40
ENTRY_CHARS = 300
_COUNT = re.compile(r"^\d+× ")


def of_scope(scope: Scope) -> QuerySet[Memory]:
    return Memory.objects.filter(scope=scope, tags__contains=[TAG]).select_for_update(no_key=True)


def entry_text(line: str) -> str:
    return _COUNT.sub("", line)


def add(actor: Actor, scope: Scope, text: str, count: int, now: datetime) -> Memory:
    """The caller holds the scope's lock."""
    day = now.astimezone(actor.team.zone).date().isoformat()
    text = shorten(text, ENTRY_CHARS)
    entry = f"{count}× {text}"
    digest = of_scope(scope).filter(state=Memory.State.ACTIVE, metadata__contains={"digest_of": day}).last()
    if digest:
        pieces = template(text)
        heading, *entries = digest.content.splitlines()
        others = [line for line in entries if template(entry_text(line)) != pieces]
        if len(others) < ENTRIES:
            rewrite(digest, [heading, *others, entry], now)
            audit.record(actor, "memory.edit", memory=digest.uid, fields=["content"])
            return digest
    fields = {
        "content": f"Digest of {day}\n{entry}",
        "type": Memory.Type.EXPERIENCE,
        "tags": [TAG],
        "importance": 3,
        "metadata": {"digest_of": day},
        "scope": scope.name,
    }
    return store.commit(actor, store.prepare(actor, [fields], embed=False), queue_vectors=False)[0].memory


def rewrite(digest: Memory, lines: list[str], now: datetime) -> None:
    """A digest may change many times a second, so its vectors are left to the worker's next round."""
    edits.rewrite(digest, {"content": "\n".join(lines), "updated_at": now}, queue_vectors=False)
