"""The context builder: gathers what an agent should know before it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from django.utils import timezone

from accounts.access import Actor
from context import entries
from context.layout import Entry, Section, count_tokens, lay_out
from context.search import Results, search
from core import limits
from facts.models import Fact
from language import excerpts
from language.masking import masking
from language.terms import words
from memories import reflections, uses, working_memory
from memories.models import Memory
from memories.recall import Hit, RecallRequest, recall
from memories.working_memory.buffer import TURNS

DEFAULT_TOKENS = 2_000
# About what a short entry costs, which says how many are worth fetching.
TOKENS_PER_ENTRY = 15
MATCHING_FACTS = 8
REFLECTIONS = 3
# A prompt is better short than padded: a memory must score this share of the best one.
LEAST_SHARE_OF_BEST = 0.5


@dataclass(frozen=True)
class Context:
    text: str
    tokens: int
    sources: list[Entry]
    truncated: bool
    degraded: list[str]


@masking()
def build_context(
    actor: Actor,
    query: str = "",
    *,
    session: str | None = None,
    max_tokens: int = DEFAULT_TOKENS,
    scopes: Sequence[str] | None = None,
    reinforce: bool = True,
    now: datetime | None = None,
    rerank: bool = False,
) -> Context:
    scope_ids, most = actor.scopes_to_read(scopes), max_tokens // TOKENS_PER_ENTRY + 1
    turns = list(working_memory.latest_turns(actor, scope_ids, session).for_display()[:TURNS])
    slots = working_memory.slots_in_mind(actor, scope_ids, session).select_related("scope")[:most]
    holding = Fact.objects.filter(team=actor.team, scope__in=scope_ids).known().holding(now or timezone.now())
    permanent = holding.filter(permanent=True).select_related("scope", "slot__entity", "slot__object").order_by("pk")
    n = min(most // 4 + 3 + len(turns), limits.RECALL_RESULTS)
    if query.strip():
        found = search(actor, query, n=n, scopes=scopes, now=now, no_filler=True, rerank=rerank)
    else:
        found = Results(
            recall(actor, RecallRequest(n=n, scopes=scopes)).hits, facts=[], relations=[], procedures=[], degraded=[]
        )
    memories = _worth_quoting(found.memories, turns)
    matching = [*found.facts[:MATCHING_FACTS], *found.relations[:MATCHING_FACTS]]
    # Where not all permanent facts fit, those that match the query go first.
    always = [*(fact for fact in matching if fact.permanent), *permanent[:most]]

    layout = lay_out(
        [
            Section("Permanent facts", [entries.of_fact(fact) for fact in always], 0.35),
            Section("In mind", [entries.of_slot(slot) for slot in slots], 0.1),
            Section("Latest turns", [entries.of_turn(turn) for turn in turns], 0.15, shown_reversed=True),
            Section("Facts", [entries.of_fact(fact) for fact in matching], 0.1),
            Section("Memories", entries.of_memories(memories, actor.team.zone, query), 0.2),
            Section("Procedure", [entries.of_procedure(each) for each in found.procedures[:1]], 0.05),
            Section(
                "Reflections",
                [entries.of_reflection(each) for each in reflections.waiting(actor, scope_ids)[:REFLECTIONS]],
                0.05,
            ),
        ],
        max_tokens,
        excerpts.stems_of(words(query)),
    )
    if reinforce and query.strip():
        quoted = {entry.id for entry in layout.entries}
        uses.reinforce(actor, [memory for memory in memories if str(memory.uid) in quoted])
    return Context(layout.text, count_tokens(layout.text), layout.entries, layout.truncated, found.degraded)


def _worth_quoting(hits: Sequence[Hit], turns: Sequence[Memory]) -> list[Memory]:
    said = {(turn.speaker, turn.content) for turn in turns}
    # The question itself is often the latest turn, and would set a mark that nothing else can reach.
    others = [hit for hit in hits if (hit.memory.speaker, hit.memory.content) not in said]
    least = LEAST_SHARE_OF_BEST * max((hit.score or 0 for hit in others), default=0)
    return [hit.memory for hit in others if (hit.score or 0) >= least]
