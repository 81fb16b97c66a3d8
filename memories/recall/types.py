"""What goes into a recall, and what comes out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from accounts.access import Actor
from language.periods import Period
from memories.filters import Filters
from memories.models import Memory
from memories.recall.expansion import Expansion
from memories.recall.query import QueryVector
from memories.recall.ranking import Contribution, Scores
from memories.recall.signals import Activation

MODES = ("hybrid", "keywords", "vectors")

# Values of `degraded`: the model is away, or some memories in these scopes are still waiting for it.
NO_VECTORS = "vectors"
VECTORS_PENDING = "vectors_pending"
# The reranking model is away.
NO_RERANK = "rerank"


@dataclass(frozen=True)
class RecallRequest:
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
    # For a caller that has embedded the query already. It is used as it is, whatever typos the words have.
    vector: QueryVector | None = None
    # For a caller that has turned `scopes` into the ids that the actor may read.
    scope_ids: list[int] | None = None

    def scopes_of(self, actor: Actor) -> list[int]:
        return actor.scopes_to_read(self.scopes) if self.scope_ids is None else self.scope_ids


@dataclass(frozen=True)
class Hit:
    memory: Memory
    score: float | None = None
    signals: Mapping[str, Contribution] = field(default_factory=dict)
    activation: Activation | None = None


@dataclass(frozen=True)
class QueryExplanation:
    """How the query was understood."""

    terms: Sequence[str] = ()
    periods: Sequence[Period] = ()
    asks_about_past: bool = False
    cues: Sequence[str] = ()
    unrelated: bool = False
    expansions: Sequence[Expansion] = ()
    corrections: Mapping[str, str] = field(default_factory=dict)
    timings_ms: Mapping[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Answer:
    hits: list[Hit]
    degraded: list[str] = field(default_factory=list)
    explanation: QueryExplanation = field(default_factory=QueryExplanation)
    # Every candidate, returned or not, with its neighbours and its signals' values. None where nothing was scored.
    scores: Scores | None = None
    # None where the query was not embedded.
    vector: QueryVector | None = None
