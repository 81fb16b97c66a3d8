"""The updates stage: of two memories of which one changes the other, the one that the query wants comes first.

That is the later one, unless the query is about the past. Likewise a person's choice in review comes before what they
decided against. The winner is lifted to just above the loser, and fetched if the search missed it. No score falls.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from language import past
from language.masking import masking
from language.sentences import spans
from language.terms import count_terms, words
from memories.lookup import live_memories
from memories.models import Memory
from memories.recall.corpus import Corpus
from memories.recall.query import Query
from memories.recall.ranking import Contributions, Scores, contribution
from memories.recall.types import Hit
from memories.updates.links import Change, Span, chains, overlap
from memories.updates.verdicts import verdicts

SIGNAL = "update"
MEANING = "It goes before a memory that it changes, was changed by, or was chosen over"
JUST_ABOVE = 0.0001
# Only a good result brings another along: one of the first few, or one with this share of the best score.
FIRST_FEW = 3
GOOD_SHARE = 0.6
# Where no word tells which sentence the query means, it is taken to mean one that is this much of its memory.
MAIN_SHARE = 0.25


@dataclass(frozen=True)
class Precedence:
    """For a query about this sentence of the loser, the winner goes first."""

    loser: int
    winner: int
    loser_span: Span
    winner_span: Span | None = None
    # Of several winners, the surer goes first.
    sureness: float = 1.0


@masking()
def reorder(hits: list[Hit], query: Query, corpus: Corpus, scores: Scores) -> list[Hit]:
    """The hits, best first again, and perhaps more of them."""
    memories = {hit.memory.pk: hit.memory for hit in hits}
    changes = chains(memories, query.now, backwards=query.asks_about_past or bool(query.periods))
    chosen = list(_choices(memories, query))
    if not changes and not chosen:
        return hits
    linked = {id for each in changes for id in (each.earlier_id, each.later_id)} | {each.winner for each in chosen}
    memories |= live_memories(list(linked - set(memories)), corpus.scope_ids)
    changes = [each for each in changes if each.earlier_id in memories and each.later_id in memories]
    overruled = {(each.winner, each.loser) for each in chosen}
    rules = [each for each in _by_time(changes, memories, query) if (each.loser, each.winner) not in overruled]
    rules = _in_play([*rules, *(each for each in chosen if each.winner in memories)], hits, memories, query)
    needed = _needed_scores(rules, hits)
    found = [_as_hit(memories[id], scores) for id in _missing(rules, needed, hits, corpus)]
    lifted = [_lifted(hit, needed[hit.memory.pk]) for hit in (*hits, *found)]
    return sorted(lifted, key=lambda hit: (hit.score, hit.memory.occurred_at, hit.memory.pk), reverse=True)


def _choices(memories: Mapping[int, Memory], query: Query) -> Iterator[Precedence]:
    decided = verdicts(memories)
    losers = {verdict.memory_id for verdict in decided}
    for verdict in decided:
        # A value that was replaced did hold once.
        if not verdict.is_rejected and (query.asks_about_past or query.periods):
            continue
        # A value that was set by hand may have no source, and still be what another result says.
        value, scope_id = count_terms(verdict.choice).keys(), memories[verdict.memory_id].scope_id
        rivals = (each for each in memories.values() if each.scope_id == scope_id and each.pk not in losers)
        saying = verdict.choice_ids or [
            each.pk for each in rivals if value and value <= count_terms(each.content).keys()
        ]
        # Of the sources that the search missed, one is enough.
        winners = [id for id in saying if id in memories] or sorted(saying)[-1:]
        yield from (Precedence(verdict.memory_id, winner, verdict.span) for winner in winners)


def _by_time(changes: Sequence[Change], memories: Mapping[int, Memory], query: Query) -> list[Precedence]:
    forwards, backwards = _directions(changes, memories, query)
    return [
        *(
            Precedence(each.earlier_id, each.later_id, each.earlier_span, each.later_span, each.sureness)
            for each in forwards
        ),
        *(
            Precedence(each.later_id, each.earlier_id, each.later_span, each.earlier_span, each.sureness)
            for each in backwards
        ),
    ]


def _directions(
    changes: Sequence[Change], memories: Mapping[int, Memory], query: Query
) -> tuple[Sequence[Change], Sequence[Change]]:
    """The changes whose later memory wins, and those whose earlier one does. The rest are left to their scores."""

    def names(one: int, span: Span, other: int, other_span: Span) -> bool:
        own = _names(_sentence(memories[one], span)) - count_terms(_sentence(memories[other], other_span)).keys()
        return not own.isdisjoint(query.weights)

    # "What time is the Monday standup?" names a day, and asks about now.
    periods = [] if past.is_in_present_tense(query.text) else query.periods
    if periods and (end := max(each.end for each in periods)) <= query.now:
        start = min(each.start for each in periods)
        later = {each: memories[each.later_id] for each in changes}
        # It may have been told some time after it happened.
        since = {each: min(one.occurred_at, one.about_from or one.occurred_at) for each, one in later.items()}
        before = [each for each in changes if later[each].occurred_at < start]
        return before, [each for each in changes if since[each] >= end]
    if past.asks_about_origin(query.text):
        return [], changes
    if query.asks_about_past:
        # "Before Porto" means the value before that one, and a bare "before" the one before the last.
        named = [each for each in changes if names(each.later_id, each.later_span, each.earlier_id, each.earlier_span)]
        changed = {each.earlier_id for each in changes}
        undone = named or [each for each in changes if each.later_id not in changed]
        wanted = {each.earlier_id for each in undone}
        return [each for each in changes if each.later_id in wanted and each not in undone], undone
    if past.is_in_past_tense(query.text):
        # "What did I do at Orlo?" asks about the old value by its name.
        changes = [
            each for each in changes if not names(each.earlier_id, each.earlier_span, each.later_id, each.later_span)
        ]
    return changes, []


def _sentence(memory: Memory, span: Span) -> str:
    return memory.content[span[0] : span[1]]


def _names(sentence: str) -> set[str]:
    """The terms of its capitalised words, but for the first word, which is mostly what it is about."""
    return {word.term for word in words(sentence.strip().partition(" ")[2]) if word.typed[0].isupper()}


def _in_play(
    rules: Sequence[Precedence], hits: Sequence[Hit], memories: Mapping[int, Memory], query: Query
) -> list[Precedence]:
    """Those about the sentence by which a hit was found, and those that go on from the sentences that they lead to."""
    found, by_loser = {hit.memory.pk for hit in hits}, defaultdict(list)
    for rule in rules:
        by_loser[rule.loser].append(rule)
    playing = [rule for rule in rules if rule.loser in found and _is_asked_about(rule, memories, query)]
    seen = set(playing)
    for rule in playing:
        for following in by_loser[rule.winner]:
            if following not in seen and rule.winner_span and overlap(rule.winner_span, following.loser_span):
                seen.add(following)
                playing.append(following)
    return playing


def _is_asked_about(rule: Precedence, memories: Mapping[int, Memory], query: Query) -> bool:
    """Whether the query is about this sentence of the loser, rather than about another."""
    text, (start, end) = memories[rule.loser].content, rule.loser_span

    def shared(part: str) -> float:
        return sum(query.weights.get(term, 0) for term in count_terms(part))

    rest = f"{text[:start]}\n\n{text[end:]}"
    elsewhere = max(shared(rest[first:last]) for first, last in spans(rest)) if shared(rest) else 0
    successor = _sentence(memories[rule.winner], rule.winner_span) if rule.winner_span else ""
    here = shared(f"{text[start:end]} {successor}")
    return here >= elsewhere if here or elsewhere else end - start >= MAIN_SHARE * len(text)


def _needed_scores(rules: Sequence[Precedence], hits: Sequence[Hit]) -> dict[int, float]:
    """The least that each hit and each winner must score."""
    needed = {hit.memory.pk: hit.score or 0 for hit in hits}
    # No chain is longer than this, and rules that contradict each other must not go round for ever.
    for _ in rules:
        before = dict(needed)
        for rule in rules:
            if rule.loser in needed:
                least = needed[rule.loser] + JUST_ABOVE * rule.sureness
                needed[rule.winner] = max(needed.get(rule.winner, least), least)
        if needed == before:
            break
    return needed


def _missing(
    rules: Sequence[Precedence], needed: Mapping[int, float], hits: Sequence[Hit], corpus: Corpus
) -> Collection[int]:
    """The winners to fetch: of each chain that starts at a good hit, the last that passes the filters."""
    found = {hit.memory.pk for hit in hits}
    good = min(hits[:FIRST_FEW][-1].score or 0, GOOD_SHARE * (hits[0].score or 0))
    absent = {id for id, score in needed.items() if id not in found and score >= good}
    if absent and corpus.is_narrowed:
        absent = set(corpus.eligible.filter(pk__in=absent).values_list("pk", flat=True))
    return absent - {rule.loser for rule in rules if rule.winner in absent or rule.winner in found}


def _as_hit(memory: Memory, scores: Scores) -> Hit:
    row = next((row for row, each in enumerate(scores.candidates) if each.id == memory.pk), None)
    if row is not None:
        own = round(float(scores.totals[row]), 6)
        return Hit(memory, own, Contributions(scores, row), scores.activations.get(memory.pk))
    return Hit(
        memory, 0.0, {name: replace(each, value=0.0, part=0.0) for name, each in Contributions(scores, 0).items()}
    )


def _lifted(hit: Hit, needed: float) -> Hit:
    added = contribution(needed - (hit.score or 0), 1.0, lambda: MEANING)
    if added.part <= 0:
        return hit
    return replace(hit, score=round((hit.score or 0) + added.part, 6), signals={**hit.signals, SIGNAL: added})
