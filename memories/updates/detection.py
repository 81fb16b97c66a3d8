"""Change detection: which statements of two memories may be compared, and which of those pairs are changes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from django.db.models import Exists, OuterRef, QuerySet

from language.masking import masking
from memories.models import Memory, Summary
from memories.updates import features
from memories.updates.classifier import Meanings, fitted
from memories.updates.features import Scored
from memories.updates.links import Found, Span
from memories.updates.statements import statements_in

# From here a link is worth showing both memories for.
UNSURE = 0.2
# In log odds. A statement below this is small talk, which neither changes nor is changed.
LEAST_STATES = -2.6
# An assistant's longer turns are advice and explanation.
ASSISTANT_CHARS = 300
REVISED_TERMS = 2
# The pairs of one statement that their words make likeliest are embedded, if they reach this.
MOST_EMBEDDED = 8
WORTH_EMBEDDING = 0.01
# What is left of a link's confidence where the later statement fits one about something else better.
RIVAL_SHARE = 0.55
LONG_CHARS = 120
# The confidence of a restatement that differs in nothing but its value.
PLAIN = 0.9
# In these kinds one name replaces another. Elsewhere it may join it: "I love Paris", "I love Rome".
NAMED_KINDS = frozenset(["home", "job", "owner", "contact"])
# These belong to whoever speaks, even with no "I": "Moved to Porto".
PERSONAL_KINDS = frozenset(
    ["home", "job", "partner", "health", "diet", "pet", "car", "device", "preference", "instruction", "study"]
)


@dataclass(frozen=True)
class Said:
    memory: Memory
    scored: Scored


@dataclass(frozen=True)
class Pair:
    earlier: Said
    later: Said

    def found(self, confidence: float) -> Found:
        spans = self.earlier.scored.statement.span, self.later.scored.statement.span
        return Found(self.earlier.memory, self.later.memory, confidence, *spans)


def comparable() -> QuerySet[Memory]:
    """A summary only repeats its members."""
    summaries = Summary.objects.filter(memory=OuterRef("pk"))
    return Memory.objects.live().filter(~Exists(summaries)).defer("terms", "metadata").order_by("pk")


@masking()
def said_in(memory: Memory) -> list[Said]:
    """What it says of how things stand."""
    is_advice = memory.role == Memory.Role.ASSISTANT and len(memory.content) > ASSISTANT_CHARS
    if is_advice or memory.role == Memory.Role.TOOL:
        return []
    scored = map(fitted().score, statements_in(memory.content))
    return [Said(memory, each) for each in scored if each.states >= LEAST_STATES]


def pairs_of(said: Said, others: Iterable[Said]) -> Iterator[Pair]:
    """Each in the order of time, where the later one's speaker is in a position to change the earlier."""
    for other in others:
        earlier, later = sorted([said, other], key=lambda each: (each.memory.occurred_at, each.memory.pk))
        old, new = earlier.memory, later.memory
        if old.pk == new.pk or (new.role == Memory.Role.ASSISTANT and old.role != new.role):
            continue
        if old.role == Memory.Role.ASSISTANT and not _revises(earlier.scored, later.scored):
            continue
        if _is_one_voice(old, new):
            yield Pair(_as_said_by(earlier, new) or earlier, _as_said_by(later, old) or later)
        elif about_the_speaker := _as_said_by(earlier, new):
            yield Pair(about_the_speaker, later)
        elif about_the_speaker := _as_said_by(later, old):
            yield Pair(earlier, about_the_speaker)
        elif not _is_personal(earlier.scored) and not (_is_personal(later.scored) and _has_personal_kind(later.scored)):
            yield Pair(earlier, later)


def is_same_but_for_a_value(pair: Pair) -> bool:
    """As "The standup is at 10" after "The standup is at 9:30". That needs no classifier."""
    old, new = pair.earlier.scored.statement, pair.later.scored.statement
    names = fitted().kind_of(pair.earlier.scored) in NAMED_KINDS
    is_other_value = any(new.values.get(sort, values) - values for sort, values in old.values.items())
    return (
        is_other_value
        and old.subject == new.subject
        and (bool(old.subject) or old.says_i or old.says_we)
        and not (old.is_event or old.cues & {"musing", "unreal", "addition", "past", "passing"})
        and old.template(names=names) == new.template(names=names)
    )


def by_words(pairs: Sequence[Pair]) -> list[Found]:
    rows = [features.of_words(pair.earlier.scored, pair.later.scored) for pair in pairs]
    chances = fitted().probabilities("plain", rows)
    return [pair.found(_at_least_plain(chance, pair)) for pair, chance in zip(pairs, chances, strict=True)]


def by_meaning(candidates: Iterable[Sequence[Pair]], meanings: Meanings) -> list[Found]:
    """Of the candidate pairs of each of several statements. This runs the embedding model."""
    likely = []
    for pairs in candidates:
        rows = [features.of_words(pair.earlier.scored, pair.later.scored) for pair in pairs]
        chances = fitted().probabilities("plain", rows, capped=False)
        likely += [pairs[at] for at in (-chances).argsort()[:MOST_EMBEDDED] if chances[at] >= WORTH_EMBEDDING]
        likely += filter(is_same_but_for_a_value, pairs)
    meanings.embed([said.scored.statement for pair in likely for said in (pair.earlier, pair.later)])
    meaning = cache(meanings.of)

    def rescored(said: Said) -> Said:
        return Said(said.memory, fitted().rescore(said.scored, meaning(said.scored.statement)))

    likely = [Pair(rescored(pair.earlier), rescored(pair.later)) for pair in likely]
    rows = [
        features.of_words(old, new) + features.of_meaning(old, new, meaning(old.statement), meaning(new.statement))
        for old, new in ((pair.earlier.scored, pair.later.scored) for pair in likely)
    ]
    chances = fitted().probabilities("full", rows)
    linked = sorted(zip(chances, likely, strict=True), key=lambda each: -each[0])
    best: dict[tuple[int, Span], tuple[float, Scored]] = {}
    found = []
    for chance, pair in linked:
        key = (pair.later.memory.pk, pair.later.scored.statement.span)
        surest, changed = best.setdefault(key, (chance, pair.earlier.scored))
        # A statement changes one thing, however often that was mentioned.
        kinds = {fitted().kind_of(changed), fitted().kind_of(pair.later.scored)}
        is_rival = chance < surest and fitted().kind_of(pair.earlier.scored) not in kinds
        chance *= (RIVAL_SHARE if is_rival else 1) * (features.UNSURE_AT_MOST if _is_loose(pair) else 1)
        found.append(pair.found(_at_least_plain(chance, pair)))
    return [each for each in found if each.confidence >= UNSURE]


def _revises(old: Scored, new: Scored) -> bool:
    """An assistant reports changes all day, in like words. Only another value changes its own statement."""
    shared = old.statement.terms & new.statement.terms
    return len(shared) >= REVISED_TERMS and features.has_another_value(old, new)


def _is_loose(pair: Pair) -> bool:
    """Long turns on a subject have many close statements. Being sure takes a new value or a personal attribute."""
    old, new = pair.earlier.scored, pair.later.scored
    if min(len(pair.earlier.memory.content), len(pair.later.memory.content)) < LONG_CHARS:
        return False
    if features.has_another_value(old, new) and new.changes > 0:
        return False
    return not (_has_personal_kind(old) and old.kinds @ new.kinds > 0.5 and new.changes > 0)


def _at_least_plain(chance: float, pair: Pair) -> float:
    return max(chance, PLAIN) if is_same_but_for_a_value(pair) else chance


def _is_one_voice(one: Memory, other: Memory) -> bool:
    if (one.role == Memory.Role.ASSISTANT) != (other.role == Memory.Role.ASSISTANT):
        return False
    if one.speaker and other.speaker:
        return one.speaker.casefold() == other.speaker.casefold()
    return one.author_id == other.author_id


def _as_said_by(said: Said, memory: Memory) -> Said | None:
    own = said.scored.statement.as_said_by(memory.speaker)
    return Said(said.memory, fitted().score(own)) if own else None


def _is_personal(scored: Scored) -> bool:
    statement = scored.statement
    return statement.says_i or (_has_personal_kind(scored) and (statement.says_we or not statement.subject))


def _has_personal_kind(scored: Scored) -> bool:
    return fitted().kind_of(scored) in PERSONAL_KINDS
