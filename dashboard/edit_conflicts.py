"""Optimistic locking for forms. A conflict keeps the form open, shows what changed, and lets a second try through."""

import hashlib
from collections.abc import Callable, Collection, Iterable

from accounts.models import Level
from core.errors import Conflict
from core.text import clean
from dashboard.page_request import PageRequest
from language.masking import masking
from memories import edits, lifecycle
from memories.lineage import live_version
from memories.lookup import find_memory
from memories.models import Memory

MANY_LINES = ("content", "metadata")
CHANGED = "Somebody changed this while you were editing. Send it again to replace what it now holds:"


class EditConflict(Conflict):
    """The form shows what each field `holds` now, and sends `resend` next time, so that a second try goes through."""

    def __init__(self, holds: dict[str, str], resend: dict[str, str], message: str = CHANGED) -> None:
        super().__init__(message)
        self.holds, self.resend = holds, resend


def marks(fields: dict[str, str]) -> str:
    """For a form's `opened_with`."""
    return " ".join(mark(name, text) for name, text in fields.items())


def mark(name: str, text: str) -> str:
    # A browser rewrites line ends in a box, and drops them from a field of one line.
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\n", "\n" if name in MANY_LINES else "")
    return hashlib.blake2b(f"{name}={text}".encode(), digest_size=8).hexdigest()


def is_untouched(visit: PageRequest, name: str) -> bool:
    """Whether a field was sent as the form opened with it."""
    sent = visit.request.POST
    return mark(name, clean(sent.get(name, ""))) in sent.get("opened_with", "").split()


def require_seen(visit: PageRequest, held: dict[str, str], replaced: Iterable[str], message: str = CHANGED) -> None:
    """Under the lock: refuses to replace a field that holds what the sender has neither seen nor typed."""
    sent = visit.request.POST
    if "opened_with" not in sent:
        return
    seen = {*sent["opened_with"].split(), *sent.get("warned_of", "").split()}
    seen |= {mark(name, sent[name]) for name in held if name in sent}
    at_stake = {name: held[name] for name in replaced if name in held}
    if unseen := {name: text for name, text in at_stake.items() if mark(name, text) not in seen}:
        raise EditConflict(unseen, {"warned_of": marks(at_stake)}, message)


def version_addressed(visit: PageRequest, opened: Memory) -> Memory:
    """The memory that the form was opened on, or on a second try the one that has superseded it."""
    visit.actor.require(Level.WRITE, opened.scope)
    successor = visit.request.POST.get("successor")
    return find_memory(visit.actor, successor, Level.WRITE) if successor else opened


def lock_as_seen(
    visit: PageRequest, memory: Memory, held_by: Callable[[Memory], dict[str, str]], replaced: Collection[str]
) -> None:
    """Lock a memory until the transaction ends, provided that it is in force and holds what the sender saw."""
    # The form was shown masked, and so is a conflict.
    standing, held_by = edits.lock_memory(memory), masking()(held_by)
    if standing.is_live:
        require_seen(visit, held_by(standing), replaced)
    elif (current := live_version(standing)) is None:
        if visit.request.POST.get("restores") != str(standing.uid):
            why = "Somebody forgot this while you were editing. Send it again to restore it, with your changes."
            raise EditConflict({}, {"restores": str(standing.uid)}, why)
        require_seen(visit, held_by(standing), replaced)
        lifecycle.restore(visit.actor, standing)
    elif visit.actor.may(Level.WRITE, current.scope_id):
        holds = {name: text for name, text in held_by(current).items() if name == "content" or name in replaced}
        where = "" if current.scope_id == standing.scope_id else f" in {current.scope.name}"
        why = (
            "Somebody superseded this while you were editing. "
            f"Send it again to correct the version in force{where}, which says:"
        )
        raise EditConflict(holds, {"successor": str(current.uid), "warned_of": marks(holds)}, why)
    else:
        edits.require_current(visit.actor, standing)
