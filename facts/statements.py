"""Statements: what a caller or a memory says about an entity. Extraction gives them, and
`facts.assertions` takes them.
"""

from dataclasses import dataclass, field
from datetime import datetime


@dataclass(frozen=True)
class Statement:
    entity: str
    # A fact's key, which has one value at a time. In a relation it is the predicate, which can have many objects.
    key: str
    value: str
    is_relation: bool = False
    # It says that this value no longer holds: "I don't live in Graz any more".
    ends: bool = False
    # Held for review instead of asserted.
    doubtful: bool = False
    category: str = ""
    confidence: float | None = None
    permanent: bool | None = None
    # By default the time of its memory, or now.
    valid_from: datetime | None = None
    valid_to: datetime | None = None
    # The words that it was extracted from.
    evidence: str = field(default="", compare=False)
    # The other memory that says who "she" or what "that" is: its id and revision.
    referent: tuple[int, int] | None = None
