"""Keeping a form from silently overwriting what somebody else changed after it was opened."""

import hashlib
from collections.abc import Iterable

from brainkeep.dashboard.visit import Visit
from core.errors import Conflict

MANY_LINES = ("content", "metadata")


class ChangedMeanwhile(Conflict):
    """The form shows what each field `holds` now, and sends `resend` next time, so that a second try goes through."""

    def __init__(self, holds: dict[str, str], resend: dict[str, str]) -> None:
        super().__init__("Somebody changed this while you were editing. Send it again to replace what it now holds:")
        self.holds, self.resend = holds, resend


def marks(fields: dict[str, str]) -> str:
    """For a form's `opened_with`."""
    return " ".join(mark(name, text) for name, text in fields.items())


def mark(name: str, text: str) -> str:
    # A browser rewrites line ends in a box, and drops them from a field of one line.
    text = text.replace("\r\n", "\n").replace("\r", "\n").replace("\n", "\n" if name in MANY_LINES else "")
    return hashlib.blake2b(f"{name}={text}".encode(), digest_size=8).hexdigest()


def require_seen(visit: Visit, held: dict[str, str], replaced: Iterable[str]) -> None:
    """Refuses to replace a field that holds what the sender has been neither shown nor has typed."""
    sent = visit.request.POST
    if "opened_with" not in sent:
        return
    seen = {*sent["opened_with"].split(), *sent.get("warned_of", "").split()}
    seen |= {mark(name, sent[name]) for name in held if name in sent}
    at_stake = {name: held[name] for name in replaced if name in held}
    if unseen := {name: text for name, text in at_stake.items() if mark(name, text) not in seen}:
        raise ChangedMeanwhile(unseen, {"warned_of": marks(at_stake)})
