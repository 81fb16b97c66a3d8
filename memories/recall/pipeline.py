"""A recall from start to end: the scopes, the search, the memories themselves, and their use."""

from collections.abc import Sequence
from dataclasses import replace

from accounts.access import Actor
from core.errors import NotFound, located
from core.metrics import RECALL
from inference.embedding import ModelUnavailable
from memories import uses
from memories.filters import NEWEST_FIRST
from memories.lookup import FOR_DISPLAY
from memories.models import Memory
from memories.recall import reranking
from memories.recall.asking import NO_RERANK, Answer, Ask, Hit
from memories.recall.search import Search


def recall(actor: Actor, ask: Ask) -> Answer:
    answer = _answer(actor, ask)
    _use(actor, ask, answer)
    return answer


def recall_batch(actor: Actor, asks: Sequence[Ask]) -> list[Answer]:
    """If one query is refused, none counts as a use."""
    answers = []
    for index, ask in enumerate(asks):
        with located(f"queries[{index}]"):
            answers.append(_answer(actor, ask))
    for ask, answer in zip(asks, answers, strict=True):
        _use(actor, ask, answer)
    return answers


@RECALL.time()
def _answer(actor: Actor, ask: Ask) -> Answer:
    scope_ids = actor.scopes_to_read(ask.scopes)
    if not scope_ids:
        answer = Answer([])
    elif ask.query.strip():
        search = Search(actor, replace(ask, n=max(ask.n, reranking.POOL)) if ask.rerank else ask, scope_ids)
        ranked = search.run()
        read = FOR_DISPLAY.where("t.id = ANY(%s::bigint[])", [[each.id for each in ranked]])
        # One may have been moved or forgotten meanwhile.
        found = {memory.pk: memory for memory in read if memory.is_live and memory.scope_id in scope_ids}
        hits = [
            Hit(found[each.id], each.score, each.signals, search.activations.get(each.id))
            for each in ranked
            if each.id in found
        ]
        search.watch.lap("results")
        if ask.rerank:
            hits = _reranked(hits, search)[: ask.n]
        answer = Answer(hits, search.degraded, search.reading)
    else:
        memories = Memory.objects.filter(team=actor.team, scope__in=scope_ids).for_display()
        newest = memories.filter(ask.filters.condition()).order_by(*NEWEST_FIRST)
        answer = Answer([Hit(memory) for memory in newest[: ask.n]])
    if ask.strict and not answer.hits:
        raise NotFound("No memory matches. Try other words, fewer filters or other scopes.", code="no_results")
    return answer


def _reranked(hits: list[Hit], search: Search) -> list[Hit]:
    try:
        hits = reranking.rerank(hits, search.query, search.probe)
    except ModelUnavailable:
        search.degraded.append(NO_RERANK)
    search.watch.lap("rerank")
    return hits


def _use(actor: Actor, ask: Ask, answer: Answer) -> None:
    # With no query it is browsing.
    if ask.reinforce and ask.query.strip():
        uses.reinforce(actor, [hit.memory for hit in answer.hits])
