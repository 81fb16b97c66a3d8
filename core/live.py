"""Live events, which tell browsers that something changed. An event holds ids, never content.

It is a NOTIFY in the writer's transaction, so it goes out on commit and not at all on a rollback. Postgres sends equal
events of one transaction once.
"""

from enum import StrEnum
from typing import NamedTuple, Self

from core.database import execute

CHANNEL = "brainkeep_live"


class Kind(StrEnum):
    # Something in the scope `subject`, or in its sub-scope `part`.
    SCOPE = "scope"
    # A job or a key of the principal `subject`.
    OWN = "own"
    AUDIT = "audit"
    # A setting that every member sees.
    TEAM = "team"
    # Somebody's rights in the team may have changed.
    ACCESS = "access"
    # The sessions of the user `subject` may have ended, in whatever team.
    USER = "user"


class Event(NamedTuple):
    kind: Kind
    team: int
    subject: int = 0
    part: str = ""

    @property
    def payload(self) -> str:
        return f"{self.kind}:{self.team}:{self.subject}:{self.part}"

    @classmethod
    def parse(cls, payload: str) -> Self:
        kind, team, subject, part = payload.split(":")
        return cls(Kind(kind), int(team), int(subject), part)


def publish(*events: Event) -> None:
    if events:
        execute("SELECT pg_notify(%s, each) FROM unnest(%s::text[]) each", [CHANNEL, [e.payload for e in events]])
