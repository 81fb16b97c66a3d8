"""What goes into a recall, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from language.periods import Period
from memories.filters import Filters
from memories.models import Memory
from memories.recall.ties import Activation

MODES = ("hybrid", "keywords", "vectors")

# Values of `degraded`: the model is away, or some memories in these scopes are still waiting for it.
NO_VECTORS = "vectors"
VECTORS_PENDING = "vectors_pending"
# The reranking model is away.
NO_RERANK = "rerank"


@dataclass(frozen=True)
class Ask:
    query: str = ""
    n: int = 10
    scopes: Sequence[str] | None = None
    filters: Filters = field(default_factory=Filters)
    strict: bool = False
    reinforce: bool = True
    explain: bool = False
    now: datetime | None = None
    mode: str = "hybrid"
    # Fewer than `n` results rather than weak ones. In hybrid mode only.
    no_filler: bool = False
    rerank: bool = False


@dataclass(frozen=True)
class Signal:
    value: float
    weight: float
    part: float


@dataclass(frozen=True)
class Hit:
    memory: Memory
    score: float | None = None
    signals: dict[str, Signal] = field(default_factory=dict)
    activation: Activation | None = None


@dataclass(frozen=True)
class Expansion:
    """A word or phrase of the query, and what the lexicon links to it."""

    term: str
    related: str
    strength: float


@dataclass(frozen=True)
class Reading:
    """How the query was understood."""

    terms: Sequence[str] = ()
    periods: Sequence[Period] = ()
    cues: Sequence[str] = ()
    unrelated: bool = False
    expansions: Sequence[Expansion] = ()
    corrections: Mapping[str, str] = field(default_factory=dict)
    timings_ms: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Answer:
    hits: list[Hit]
    degraded: list[str] = field(default_factory=list)
    reading: Reading = field(default_factory=Reading)
