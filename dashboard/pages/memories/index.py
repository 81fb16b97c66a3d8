"""The list: a timeline by day, or the answers to a search, beside a histogram of the same memories."""

from dataclasses import dataclass
from typing import Any

from django.db.models import Q
from django.http import HttpResponse

from core import limits
from core.errors import Invalid
from dashboard.errors import in_plain_words
from dashboard.page_request import PAGE_ROWS, PageRequest
from dashboard.pages.memories import tag_filter
from dashboard.pages.memories.histogram import PRIORITIES, breakdown, this_minute
from dashboard.pages.memories.updates import add_marks
from dashboard.reasons import add_reasons
from dashboard.views import page
from memories.filters import NEWEST_FIRST, Filters
from memories.lineage import live_version_ids
from memories.models import LIVE_STATES, Memory
from memories.models.episodes import MemoryQuerySet
from memories.recall import RecallRequest, recall
from memories.recall.types import NO_VECTORS, VECTORS_PENDING, Hit
from memories.upkeep.histogram import histogram
from web.fields import Choice, Input, Moment, Text, Whole

TABS = {"": "Current", "archived": "Archive", "superseded": "Superseded", "forgotten": "Forgotten"}
# How each filter reads once it is set.
FILTERS = {
    "type": "Type",
    "tag": "Tag",
    "session": "Session",
    "speaker": "Speaker",
    "agent": "Stored by",
    "emotion": "Emotion",
    "since": "From",
    "until": "To",
    "min_importance": "Importance from",
    "priority": "Priority",
}
CAVEATS = {
    NO_VECTORS: "The embedding model is not ready, so this search matched words only, not meaning.",
    VECTORS_PENDING: "Some memories are still being indexed. Until then they are found by their words only.",
}
# Each word is another pass over the text.
MATCHED_WORDS = 20
# Recall ranks a long tail for an agent to sift. A person takes whatever is listed for a match. Without this
# cut, five one-word searches of conversations listed 226 turns, of which 65 held the word. With it, 67 and the same 65.
PLAUSIBLE_FROM = {"reply": 0.7, "keywords": 0.5, "exact": 0.5, "lexicon": 0.01}


class MemoryListQuery(Input):
    q = Text(limits.QUERY_CHARS, required=False, allow_blank=True)
    state = Choice([state for state in TABS if state], required=False)
    type = Choice(Memory.Type.values, required=False)
    tag = Text(limits.TAG_CHARS, required=False)
    session = Text(limits.NAME_CHARS, required=False)
    speaker = Text(limits.NAME_CHARS, required=False)
    agent = Text(limits.NAME_CHARS, required=False)
    emotion = Text(limits.NAME_CHARS, required=False)
    since = Moment(required=False)
    until = Moment(end_of_day=True, required=False)
    min_importance = Whole(1, 10, required=False)
    priority = Whole(-1, 2, required=False)


@dataclass(frozen=True)
class MemoryListFilters(Filters):
    agent: str | None = None
    priority: int | None = None

    def condition(self) -> Q:
        lookups = {"author__name__iexact": self.agent, "priority": self.priority}
        return super().condition() & Q(**{lookup: value for lookup, value in lookups.items() if value is not None})


@page
def memories(visit: PageRequest) -> HttpResponse:
    sent = visit.request.GET
    try:
        outcome = _outcome(visit, visit.query(MemoryListQuery))
    except Invalid as problem:
        outcome = {"problem": in_plain_words(problem)}
    add_marks(outcome.get("rows", []))
    counts = outcome.get("counts", {})
    state = sent.get("state", "") if sent.get("state") in TABS else ""
    retired = [memory.pk for memory in outcome.get("rows", []) if not memory.is_live]
    return visit.render(
        "memories/list.html",
        sent=sent,
        state=state,
        replaced=live_version_ids(retired) if retired else {},
        suggested_tags=tag_filter.suggestions(visit, [state] if state else LIVE_STATES),
        tabs=[(state, label, counts.get(state)) for state, label in TABS.items()],
        chosen=[(label, sent[name], visit.here(**{name: None})) for name, label in FILTERS.items() if sent.get(name)],
        types=Memory.Type.values,
        priorities=PRIORITIES,
        **outcome,
    )


def _outcome(visit: PageRequest, query: dict[str, Any]) -> dict[str, Any]:
    states = [query["state"]] if "state" in query else LIVE_STATES
    query = query | {
        "types": [query["type"]] if "type" in query else [],
        "tags": tag_filter.spellings(visit, query["tag"]) if "tag" in query else [],
    }
    filters = MemoryListFilters.among(query, states=states)
    in_reach = Memory.objects.filter(team=visit.team, scope__in=visit.scope_ids)
    words = query.get("q", "").strip()
    if words and states[0] in LIVE_STATES:
        return _recalled(visit, words, filters, in_reach)
    in_any_state = in_reach.filter(MemoryListFilters.among(query, states=Memory.State.values).condition())
    rows = in_any_state.filter(state__in=states)
    # What is retired is in no index, so it is searched by its letters.
    for word in words.split()[:MATCHED_WORDS]:
        rows = rows.filter(Q(content__icontains=word) | Q(title__icontains=word))
    now = this_minute()
    counted = histogram(rows if words else in_any_state, now, states)
    by_state = counted["by_state"]
    listing = visit.page(rows.for_display(), NEWEST_FIRST)
    return {
        "words": words,
        "rows": listing.rows,
        "listing": listing,
        "total": counted["total"],
        "counts": {} if words else by_state | {"": sum(by_state[state] for state in LIVE_STATES)},
        "breakdown": breakdown(visit, filters, now, counted, rows),
    }


def _recalled(visit: PageRequest, words: str, filters: Filters, in_reach: MemoryQuerySet) -> dict[str, Any]:
    # A person looking around is not an agent using a memory, so nothing is reinforced.
    request = RecallRequest(words, limits.RECALL_RESULTS, visit.scopes, filters, reinforce=False, no_filler=True)
    answer = recall(visit.actor, request)
    if visit.request.GET.get("why"):
        add_reasons(answer.hits)
    rows = [hit.memory for hit in answer.hits if _is_plausible(hit)]
    found = in_reach.filter(pk__in=[memory.pk for memory in rows])
    listing, now = visit.page_of_ranked(rows), this_minute()
    return {
        "words": words,
        "is_ranked": True,
        "is_cut": len(answer.hits) == request.n and any(map(_is_plausible, answer.hits[-PAGE_ROWS:])),
        "rows": listing.rows,
        "listing": listing,
        "total": len(rows),
        "caveats": [CAVEATS.get(lack, f"This search had to do without {lack}.") for lack in answer.degraded],
        "breakdown": breakdown(visit, filters, now, histogram(found, now), found),
    }


def _is_plausible(hit: Hit) -> bool:
    """By what it says or replies to. Its score would also count the turns that merely stood near it."""
    values = {name: signal.value for name, signal in hit.signals.items()}
    return hit.score is None or any(values.get(name, 0) >= least for name, least in PLAUSIBLE_FROM.items())
