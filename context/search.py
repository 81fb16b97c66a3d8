"""Search: one query over memories, facts, relations and procedures."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from accounts.access import Actor
from facts.current_search import search_current
from facts.models import Fact
from memories.filters import Filters
from memories.recall import Hit, RecallRequest, recall
from procedures.models import KnownFailure, Procedure
from procedures.search import search_in_use, search_known_failures


@dataclass(frozen=True)
class Results:
    """Each kind best first. Scores of different kinds cannot be compared, so the kinds are not mixed."""

    memories: list[Hit]
    facts: list[Fact]
    relations: list[Fact]
    procedures: list[Procedure]
    known_failures: list[KnownFailure]
    degraded: list[str]


def search(
    actor: Actor,
    query: str,
    *,
    n: int = 10,
    scopes: Sequence[str] | None = None,
    reinforce: bool = False,
    now: datetime | None = None,
    rerank: bool = False,
) -> Results:
    """Up to `n` of each kind. Facts and relations are those that hold now, and procedures those in use."""
    scope_ids, moment = actor.scopes_to_read(scopes), now or timezone.now()
    recalled = recall(actor, RecallRequest(query, n, reinforce=reinforce, now=now, rerank=rerank, scope_ids=scope_ids))
    facts, relations = (
        search_current(actor.team.pk, scope_ids, query, recalled.vector, n, moment, relations=relations)
        for relations in (False, True)
    )
    procedures = search_in_use(scope_ids, query, n)
    degraded = list(dict.fromkeys([*recalled.degraded, *facts.degraded, *relations.degraded, *procedures.degraded]))
    return Results(
        recalled.hits, facts.facts, relations.facts, procedures.procedures, procedures.known_failures, degraded
    )


def known_failures_for(actor: Actor, request: RecallRequest) -> list[KnownFailure]:
    """What a recall brings beside memories, so that an error finds its fix. A filter asks for memories alone."""
    if request.filters != Filters(request.filters.states, tag_mode=request.filters.tag_mode) or not request.query:
        return []
    return search_known_failures(request.scopes_of(actor), request.query)
