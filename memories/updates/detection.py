"""Change detection: which statements of two memories may be compared, and which of those pairs are changes."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet

from inference import judge
from language import sentences
from language.masking import masking
from language.terms import count_terms, words
from memories.models import Memory, Summary
from memories.updates import headings
from memories.updates.links import Found, Span
from memories.updates.statements import CUES, READ_CHARS, Statement, statements_in
from memories.updates.topics import Topic, fitted

# The judge's probability from which a link is sure. It is high, since talk has many close pairs to each change.
SURE_FROM = 0.8
# And from which it is worth showing both memories for.
UNSURE_FROM = 0.45
# In log odds. A statement below this is small talk, which neither changes nor is changed. Above that, news.
LEAST_STATES, NEWS_STATES = -1.5, -0.3
# In log odds: what it takes from a link that the earlier is a wish or a worry, or an assistant's offer or receipt.
SELDOM_CHANGED = 1.5
# What is left of a link's confidence where the later statement fits one about something else better.
RIVAL = 0.45
# How far two statements' kinds must agree, from 0 to 1, where nothing else ties them.
SAME_KIND = 0.6
# An assistant's longer turns are advice and explanation.
ASSISTANT_CHARS = 300
# The judge reads this many pairs for each statement. For a short piece of news, which may share no word with what it
# changes, it reads more.
MOST_JUDGED, MOST_JUDGED_FOR_NEWS = 3, 16
# A change is often told in two short sentences, so a turn up to this length is read whole.
WHOLE_CHARS = 160
# The confidence of a restatement that differs in nothing but its value, and the judge's probability that withdraws it.
PLAIN, PLAIN_DOUBTED_BELOW = 0.9, 0.15
# In these kinds one name replaces another. Elsewhere it may join it: "I love Paris", "I love Rome".
NAMED_KINDS = frozenset(["home", "job", "owner", "contact"])
# These belong to whoever speaks, even with no "I": "Moved to Porto".
PERSONAL_KINDS = frozenset(
    ["home", "job", "partner", "health", "diet", "pet", "car", "device", "preference", "instruction", "study"]
)
_THE_USER = count_terms("user customer client")
_WITH_ME = re.compile(r"\b(?:I|we|me|us)\b", re.I)
_NEWS = frozenset(["now", "swap", "end", "start", "amount", "correction", "negation"])
# Only a statement about the same thing changes these.
_FOR_LIFE = re.compile(r"allerg|anaphyla|\b(?:born|grew up|home ?town|originally|i(?:['’]?m| am) from)\b", re.I)
_NOT_PLAIN = frozenset(["musing", "unreal", "addition", "past", "passing", "same"])


@dataclass(frozen=True)
class Said:
    memory: Memory
    statement: Statement
    # With what stands around it, as the judge reads a later statement.
    passage: str
    topic: Topic

    @cached_property
    def own_name(self) -> frozenset[str]:
        return frozenset(term for term in self.statement.subject if not fitted().is_common(term))

    @cached_property
    def names_its_subject(self) -> bool:
        return self.statement.says_i or self.statement.says_we or bool(self.own_name)

    @cached_property
    def names_from_title(self) -> headings.Names:
        return () if self.names_its_subject else headings.names_of(self.memory)


@dataclass(frozen=True)
class Pair:
    earlier: Said
    later: Said

    @property
    def texts(self) -> tuple[str, str]:
        return self.earlier.statement.text, self.later.passage

    def found(self, confidence: float) -> Found:
        spans = self.earlier.statement.span, self.later.statement.span
        return Found(self.earlier.memory, self.later.memory, confidence, *spans)


def comparable() -> QuerySet[Memory]:
    """A summary only repeats its members."""
    summaries = Summary.objects.filter(memory=OuterRef("pk"))
    return Memory.objects.live().filter(~Exists(summaries)).defer("terms", "metadata").order_by("pk")


@masking()
def said_in(memory: Memory) -> list[Said]:
    """What it says of how things stand."""
    text = headings.without_label(memory)
    if memory.role == Memory.Role.TOOL or (memory.role == Memory.Role.ASSISTANT and len(text) > ASSISTANT_CHARS):
        return []
    return [Said(memory, *parts) for parts in _stated(text[:READ_CHARS])]


# The same memories are the neighbours of slice after slice.
@lru_cache(maxsize=1024)
def _stated(text: str) -> list[tuple[Statement, str, Topic]]:
    topics = ((each, fitted().topic(each)) for each in statements_in(text))
    return [(each, _passage(text, each), topic) for each, topic in topics if topic.states >= LEAST_STATES]


def tells_news(memory: Memory) -> bool:
    return any(said.topic.states > NEWS_STATES for said in said_in(memory))


def pairs_of(said: Said, others: Iterable[Said]) -> Iterator[Pair]:
    """Each in the order of time, where the later one's speaker is in a position to change the earlier."""
    for other in others:
        earlier, later = sorted([said, other], key=lambda each: (each.memory.occurred_at, each.memory.pk))
        old, new = earlier.memory, later.memory
        if old.pk == new.pk or (new.role == Memory.Role.ASSISTANT and old.role != new.role):
            continue
        # An assistant asks, offers and reports all day in like words. Only a value that it gave can go out of date.
        if old.role == Memory.Role.ASSISTANT and not (earlier.statement.values and _shared(Pair(earlier, later))):
            continue
        if _are_kept_apart_by_titles(earlier, later):
            continue
        earlier, later = _as_beside(earlier, later), _as_beside(later, earlier)
        if is_one_voice(old, new):
            pair = Pair(_as_said_by(earlier, new.speaker) or earlier, _as_said_by(later, old.speaker) or later)
            if not _is_of_two_people(pair):
                yield pair
        elif about_the_speaker := _as_said_by(earlier, new.speaker):
            yield Pair(about_the_speaker, later)
        elif about_the_speaker := _as_said_by(later, old.speaker):
            yield Pair(earlier, about_the_speaker)
        elif not _is_personal(earlier) and not (_is_personal(later) and later.topic.kind in PERSONAL_KINDS):
            yield Pair(earlier, later)


def is_restatement(pair: Pair) -> bool:
    """As "The standup is at 10" after "The standup is at 9:30". That needs no model."""
    old, new = pair.earlier.statement, pair.later.statement
    is_about_one = old.subject == new.subject and (bool(old.subject) or old.says_i or old.says_we)
    if not is_about_one or old.is_event or new.is_event or (old.cues | new.cues) & _NOT_PLAIN:
        return False
    has_one = pair.earlier.topic.kind in NAMED_KINDS
    names = has_one or "now" in new.tokens or (bool(old.subject) and "is" in old.tokens)
    sorts = old.values.keys() & new.values.keys() - ({"name"} if not names else set())
    shorter, longer = sorted((each.template(names=names) for each in (old, new)), key=len)
    # Where one lives or works is often followed by more: "as a nurse".
    is_alike = shorter == longer or (has_one and shorter[-1] == "name" and longer[: len(shorter)] == shorter)
    return is_alike and any(new.values[sort] - old.values[sort] for sort in sorts)


def likeliest(said: Said, pairs: Iterable[Pair], nearness: Mapping[int, float]) -> list[Pair]:
    """Of a statement's pairs, those worth the judge's time. `nearness` is by its neighbours' ids, from 0 to 1."""

    def affinity(pair: Pair) -> float:
        near = max(nearness.get(each.memory.pk, 0) for each in (pair.earlier, pair.later))
        return near + _same_kind(pair) + min(_shared(pair), 2) / 2 + min(pair.earlier.topic.states, 2) / 3

    is_news = said.topic.states > NEWS_STATES and len(said.memory.content) <= WHOLE_CHARS
    return sorted(filter(_has_grounds, pairs), key=affinity, reverse=True)[
        : MOST_JUDGED_FOR_NEWS if is_news else MOST_JUDGED
    ]


def judged(pairs: Sequence[Pair]) -> list[Found]:
    """Those that are changes, or may be. Raises ModelUnavailable."""
    texts = list(dict.fromkeys(pair.texts for pair in pairs))
    answers = dict(zip(texts, judge.changes(texts), strict=True))
    chances = [_with_prior(answers[pair.texts], pair) for pair in pairs]
    found: list[Found] = []
    surest: dict[tuple[int, Span], Said] = {}
    for chance, pair in sorted(zip(chances, pairs, strict=True), key=lambda each: -each[0]):
        # A statement changes one thing, however often that was mentioned.
        changed = surest.setdefault((pair.later.memory.pk, pair.later.statement.span), pair.earlier)
        is_rival = changed.topic.kind != pair.earlier.topic.kind and not _shared(Pair(changed, pair.earlier))
        if is_rival and pair.earlier.topic.kind != pair.later.topic.kind and not _shared(pair):
            continue
        # Links count as sure from a half.
        confidence = float(np.interp(chance, [UNSURE_FROM, SURE_FROM, 1], [0.2, 0.5, 1])) * (RIVAL if is_rival else 1)
        if chance >= PLAIN_DOUBTED_BELOW and is_restatement(pair):
            found.append(pair.found(max(confidence, PLAIN)))
        elif chance >= (SURE_FROM if is_rival else UNSURE_FROM):
            found.append(pair.found(confidence))
    return found


def _has_grounds(pair: Pair) -> bool:
    """Of the many pairs of two plain statements, the judge takes some for changes. Something must tie them."""
    old, new = pair.earlier.statement, pair.later.statement
    shared = old.terms & count_terms(pair.later.passage).keys()
    if _FOR_LIFE.search(old.text):
        return bool(shared) and (is_restatement(pair) or bool(_FOR_LIFE.search(new.text)) or bool(new.cues & _NEWS))
    is_news = bool(new.cues & _NEWS) or new.is_event
    has_other_value = any(new.values.get(sort, own) - own for sort, own in old.values.items() if sort != "name")
    return is_news or has_other_value or bool(shared - old.subject) or _same_kind(pair) >= SAME_KIND


def _same_kind(pair: Pair) -> float:
    return float(np.sqrt(pair.earlier.topic.kinds * pair.later.topic.kinds).sum())


def _with_prior(chance: float, pair: Pair) -> float:
    """The judge sees one pair, and not how seldom a wish or a passing remark is changed."""
    old = pair.earlier
    is_doubtful = bool(old.statement.cues & {"musing", "unreal"}) or old.memory.role == Memory.Role.ASSISTANT
    odds = chance * math.exp(min(old.topic.states, 0) + min(pair.later.topic.states, 0) - SELDOM_CHANGED * is_doubtful)
    return odds / (odds + 1 - chance)


def _passage(text: str, statement: Statement) -> str:
    if len(text) <= WHOLE_CHARS:
        return text.lstrip()
    first, last = statement.span
    start, end = next(span for span in sentences.spans(text) if span[1] > first)
    return text[start : max(end, last)] if end - start <= WHOLE_CHARS else statement.text


def _shared(pair: Pair) -> float:
    return sum(pair.earlier.topic.rarity[term] for term in pair.earlier.statement.terms & pair.later.statement.terms)


def is_one_voice(one: Memory, other: Memory) -> bool:
    if (one.role == Memory.Role.ASSISTANT) != (other.role == Memory.Role.ASSISTANT):
        return False
    if one.speaker and other.speaker:
        return one.speaker.casefold() == other.speaker.casefold()
    return one.author_id == other.author_id


def _are_kept_apart_by_titles(one: Said, other: Said) -> bool:
    if one.names_its_subject and other.names_its_subject:
        return False
    if headings.stand_side_by_side(one.memory, other.memory):
        return True
    leaning = [(note, said) for note, said in ((one, other), (other, one)) if note.names_from_title]
    return bool(leaning) and not any(_is_about_its_title(note, said) for note, said in leaning)


def _is_about_its_title(note: Said, said: Said) -> bool:
    titled = note.names_from_title
    if names := (said.own_name,) if said.own_name else said.names_from_title:
        return headings.are_one(titled, names)
    speaker = frozenset() if said.statement.subject else frozenset(count_terms(said.memory.speaker))
    # "The standup" is the same one until something says whose.
    is_the_same = note.statement.tokens[0] == "the" and not said.statement.says_i
    is_spoken_by_them = bool(speaker) and headings.are_one(titled, (speaker,))
    return is_the_same or is_spoken_by_them or headings.are_in(titled, said.passage)


def _is_of_two_people(pair: Pair) -> bool:
    """What the speaker says of themselves does not change "Malik works at Orlo" or "My mum lives in Graz"."""
    old, new = pair.earlier.statement, pair.later.statement
    kind = pair.earlier.topic.kind
    is_of_another = old.has_bare_subject and not old.says_i and kind in PERSONAL_KINDS
    is_of_a_relative = any(map(CUES["relative"].fullmatch, old.tokens[:3])) and not _WITH_ME.search(old.text)
    is_of_another |= is_of_a_relative and kind in ("home", "job")
    is_of_oneself = (new.says_i or new.says_we) and not new.subject and "relative" not in new.cues
    return is_of_another and is_of_oneself and old.subject.isdisjoint({*count_terms(pair.later.passage), *_THE_USER})


def _as_beside(said: Said, note: Said) -> Said:
    """The judge takes "Lives in Oslo" for the speaker's. So beside that note of Tomas, "Tomas moved" is "I moved"."""
    names = said.own_name & frozenset[str]().union(*note.names_from_title)
    typed = dict.fromkeys(word.typed for word in words(said.statement.text) if word.term in names) if names else ()
    return _as_said_by(said, " ".join(typed)) or said


def _as_said_by(said: Said, speaker: str) -> Said | None:
    own = said.statement.as_said_by(speaker)
    return Said(said.memory, own, own.text, fitted().topic(own)) if own else None


def _is_personal(said: Said) -> bool:
    statement = said.statement
    return statement.says_i or (said.topic.kind in PERSONAL_KINDS and (statement.says_we or not statement.subject))
