"""The context builder: gathers what an agent should know before it answers."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cache
from itertools import chain, zip_longest

from django.utils import timezone

from accounts.access import Actor
from context import entries
from context.layout import Entry, Stream, count_tokens, lay_out
from context.memory_quotes import Quoter, without_repeats
from context.passages import Matcher
from context.profile.entries import Profile, read_profile
from core import limits
from facts.current_search import permanent_facts, search_current
from facts.doubts import questioned
from facts.models import Fact
from facts.search import FactResults
from language.masking import masking
from language.small_talk import (
    QUESTION_MARKS,
    asks_about_oneself,
    is_follow_up,
    is_pleasantry,
    needs_nothing,
    without_pointers,
)
from memories import reflections, uses, working_memory
from memories.models import Memory, Reflection, Slot
from memories.recall import RecallRequest, recall
from memories.recall.corpus import ANSWERING_ROLES
from memories.recall.query import distinct_words
from memories.recall.types import Answer
from memories.updates.detection import tells_news
from procedures.search import ProcedureResults, search_in_use

DEFAULT_TOKENS = 2_000
# No entry costs less, which bounds how many are worth fetching.
TOKENS_PER_ENTRY = 15
# More than the default budget holds. It must not depend on the budget, or the order would.
MEMORIES = 40
# So many of the latest are looked through for what the profile lacks.
NEWEST = 100
MATCHING_FACTS = 8
REFLECTIONS = 3
# A prompt is better short than padded: a memory must score this share of the best one.
LEAST_SHARE_OF_BEST = 0.5
# A follow-up is searched for together with the ends of this many turns before it.
LEAD_TURNS, LEAD_CHARS = 3, 240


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
    speaker: str | None = None,
    max_tokens: int = DEFAULT_TOKENS,
    scopes: Sequence[str] | None = None,
    reinforce: bool = True,
    now: datetime | None = None,
    rerank: bool = False,
) -> Context:
    scope_ids, zone, most = actor.scopes_to_read(scopes), actor.team.zone, max_tokens // TOKENS_PER_ENTRY + 1
    moment, turns = now or timezone.now(), working_memory.latest_turns(actor, scope_ids, session)
    about_oneself = asks_about_oneself(query)
    queries, n = ([""], NEWEST) if about_oneself else (_queries(query, turns), MEMORIES)
    subject = queries[-1].strip() if queries else ""

    @cache
    def meanwhile() -> tuple[Profile, list[Slot], list[Fact], list[Reflection], ProcedureResults]:
        """What does not need the query's vector. It is read while the model makes that."""
        return (
            read_profile(actor, scope_ids, speaker=speaker, session=session, now=now),
            working_memory.slots_in_mind(actor, scope_ids, session, most),
            permanent_facts(scope_ids, moment, most),
            reflections.most_useful(actor, scope_ids, REFLECTIONS),
            search_in_use(scope_ids, subject, 1) if subject else ProcedureResults(),
        )

    request = RecallRequest(n=n, reinforce=False, now=now, no_filler=True, rerank=rerank, scope_ids=scope_ids)
    answers = [recall(actor, replace(request, query=each), meanwhile) for each in queries]
    profile, slots, lasting, thoughts, fitting = meanwhile()
    found = _worth_quoting(answers, turns)
    if about_oneself:
        found = [memory for memory in found if memory.role not in ANSWERING_ROLES and tells_news(memory)]
    matching = FactResults()
    if subject:
        matching = search_current(actor.team.pk, scope_ids, subject, answers[-1].vector, MATCHING_FACTS, moment)
    facts = [*matching.facts, *lasting]

    matcher = Matcher(distinct_words(subject), answers[-1].explanation.terms if answers else ())
    quoter, doubts = Quoter(scope_ids, zone, now, matcher, turns), questioned(facts, now)
    quoter.load([*found, *turns], answers, [each.memory_id or 0 for each in profile.entries], doubts.values())

    def further() -> Iterator[Memory]:
        """For a budget that has held all of those."""
        if answers and not about_oneself and len(answers[0].hits) > MEMORIES // 2:
            again = replace(request, query=queries[0], n=limits.RECALL_RESULTS, rerank=False, vector=answers[0].vector)
            wider = [recall(actor, again)]
            rest = [memory for memory in _worth_quoting(wider, turns) if memory not in found]
            quoter.load(rest, wider)
            yield from rest

    # Where not all permanent facts fit, those that match the query come first.
    permanent = [fact for fact in facts if fact.permanent]
    in_profile = {each.id for each in profile.entries}
    others = [fact for fact in facts if not fact.permanent and fact.uid not in in_profile]
    streams = [
        Stream(entries.of_facts(permanent, doubts, quoter, zone), 0.4),
        Stream(quoter.ranked(chain(found, further()), answers[0].vector if answers else None), 0.6),
        Stream(entries.of_profile(profile, permanent, matcher, quoter, zone), 3 if about_oneself else 0.3),
        Stream(quoter.latest_turns(), 0.2),
        Stream(entries.of_slots(slots, zone), 0.12),
        Stream(entries.of_facts(others, doubts, quoter, zone), 0.08),
        Stream(entries.of_procedures(fitting.procedures, zone), 0.2),
        Stream(entries.of_known_failures(fitting, zone), 0.4 if fitting.known_failures else 0.15),
        Stream(entries.of_reflections(thoughts, zone), 0.04),
    ]
    layout = lay_out(streams, max_tokens)
    if reinforce and subject:
        quoted = {entry.id for entry in layout.entries if entry.kind == "memory"}
        uses.reinforce(actor, [memory for memory in quoter.memories.values() if str(memory.uid) in quoted])
    degraded = chain(*(answer.degraded for answer in answers), matching.degraded, fitting.degraded)
    cited = list({entry.id: entry for entry in layout.entries}.values())
    return Context(layout.text, count_tokens(layout.text), cited, layout.truncated, list(dict.fromkeys(degraded)))


def _queries(message: str, turns: Sequence[Memory]) -> list[str]:
    """What to search for. A pleasantry asks for nothing, and a follow-up for what the turns before it were about."""
    if not message.strip():
        return [""]
    before = [turn.content.strip() for turn in turns if turn.content.strip() != message.strip()]
    asked = bool(before) and before[0].endswith(QUESTION_MARKS) and not is_pleasantry(before[0])
    if needs_nothing(message, answers_a_question=asked):
        return []
    lead = [text[-LEAD_CHARS:] for text in before if not is_pleasantry(text)][:LEAD_TURNS]
    if not lead or not is_follow_up(message, answers_a_question=asked):
        return [message]
    own = without_pointers(message)
    together = "\n".join([*reversed(lead), own]).strip()
    return [message, together] if len(distinct_words(own)) > 1 else [together]


def _worth_quoting(answers: Sequence[Answer], turns: Sequence[Memory]) -> list[Memory]:
    said, lists = {turn.fingerprint for turn in turns}, []
    for answer in answers:
        # The question itself is often the latest turn, and would set a mark that nothing else can reach.
        others = [hit for hit in answer.hits if hit.memory.fingerprint not in said]
        least = LEAST_SHARE_OF_BEST * max((hit.score or 0 for hit in others), default=0)
        lists.append([hit.memory for hit in others if (hit.score or 0) >= least])
    return without_repeats([memory for row in zip_longest(*lists) for memory in row if memory])
