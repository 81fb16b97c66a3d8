"""Quotes from memories: the passages that answer, each with the turn that it needs and with whatever changed it."""

import heapq
import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime, tzinfo
from itertools import chain, count, islice

from context.layout import Entry, Passage, Quote
from context.passages import WHOLE_TOKENS, Matcher, SplitText, is_specific
from core.text import shorten
from language.small_talk import is_pleasantry, may_answer
from memories.attention.kinds import template
from memories.lookup import live_memories
from memories.models import Memory
from memories.recall.query import QueryVector
from memories.recall.types import Answer
from memories.updates.links import Span, Successor, rejected, successors
from memories.vectors.chunks import nearest_chunk

# Of a value that keeps changing, so many steps are followed.
LONGEST_CHAIN = 12
# In terms. A turn this short is no use without the question before it, and no question without such an answer.
REPLY_TERMS = 7
BARE_REPLY_TERMS = 3
AFTERTHOUGHT_TERMS = 5
# With fewer, a turn is quoted only for a name, a number or a word of the query.
TELLING_TERMS, TELLING_ANSWER_TERMS = 3, 8
# A turn that is only a question is quoted for its answer, where that is no essay.
QUESTION_TERMS, ANSWER_TERMS = 12, 60
# The best few memories are worth a search by meaning for their passage, and reading on to their ends.
BEST_FEW = 3
BEST_WHOLE_TOKENS = 130
FOLLOWING_TURNS = 4
SEARCHED_CHARS = range(700, 50_000)
# Values that differ only in their numbers are looked for in texts up to this length.
REMARK_CHARS = 300
# A clause with this share of a passage stands for all of it.
MOST_OF_A_PASSAGE = 0.7
# Of a speaker's name, and of a title.
LABEL_CHARS = 120

_DIGIT = re.compile(r"\d")


class Quoter:
    """It loads in bulk what its memories need, and reads their text only once the budget reaches them."""

    def __init__(
        self, scope_ids: Collection[int], zone: tzinfo, now: datetime | None, matcher: Matcher, turns: Sequence[Memory]
    ) -> None:
        self._scope_ids, self._zone, self._now, self._matcher = set(scope_ids), zone, now, matcher
        self._turns = turns
        self.memories: dict[int, Memory] = {}
        self._successors: dict[int, list[Successor]] = {}
        self._rejected: set[int] = set()
        self._texts: dict[int, SplitText] = {}
        self._entries: dict[int, Entry] = {}
        # By memory: the turn before or after that it needs, the short turns that follow it, and a remark on its date.
        self._questions: dict[int, int] = {}
        self._replies: dict[int, int] = {}
        self._following: dict[int, list[int]] = {}
        self._remarks: dict[int, str] = {}

    def load(
        self,
        memories: Iterable[Memory],
        answers: Iterable[Answer] = (),
        source_ids: Collection[int] = (),
        changes: Iterable[Successor] = (),
    ) -> None:
        """Before anything of these is quoted. Of `source_ids`, only the changed ones are read."""
        new = {memory.pk: memory for memory in memories if memory.pk not in self.memories}
        self.memories |= new
        wanted = self._pair_turns(new, answers) | {change.id for change in changes}
        ids = {*new, *wanted, *source_ids}
        self._rejected |= rejected(ids)
        for _ in range(LONGEST_CHAIN):
            found = successors(ids - self._successors.keys(), self._now)
            self._successors |= {pk: found.get(pk, []) for pk in ids - self._successors.keys()}
            ids = {each.id for later in found.values() for each in later}
            wanted |= ids | found.keys()
        if missing := wanted - self.memories.keys():
            self.memories |= live_memories(list(missing), self._scope_ids)
        self._mark_last_values(list(new.values()))

    def latest_turns(self) -> Iterator[Quote]:
        """Newest first, and then more of the long ones."""
        for turn in self._turns:
            text = self._text(turn)
            best, _ = next(text.excerpts(self._matcher))
            yield self._quote(turn, [*best, *(text.last_question() if turn is self._turns[0] else ())])
        for turn in self._turns[:2]:
            yield from (self._quote(turn, numbers) for numbers, _ in self._text(turn).excerpts(self._matcher))

    def ranked(self, memories: Iterable[Memory], vector: QueryVector | None) -> Iterator[Quote]:
        """The best passage of each in turn. In between comes more of the better ones, ever more rarely."""
        more: list[tuple[float, int, int, Iterator[Quote]]] = []

        def due(by: float) -> Iterator[Quote]:
            while more and more[0][0] <= by:
                _, place, done, quotes = heapq.heappop(more)
                if quote := next(quotes, None):
                    yield quote
                    heapq.heappush(more, (_turn_of(place, done + 1), place, done + 1, quotes))

        places = count()
        for memory in memories:
            if self._says_something(memory):
                place = next(places)
                yield from due(place)
                quotes = self._quotes_of(memory, vector if place < BEST_FEW else None, to_its_end=place < BEST_FEW)
                yield next(quotes)
                heapq.heappush(more, (_turn_of(place, 1), place, 1, quotes))
        yield from due(float("inf"))

    def derived(self, quote: Quote, memory_id: int | None, span: Span) -> Quote:
        """A profile's entry that rests on this part of a memory. If that has changed, with the change."""
        if memory_id is None or not (change := self._change_of(memory_id, span)):
            return [] if memory_id in self._rejected else quote
        return self.with_change(quote, change)

    def with_change(self, quote: Quote, change: Successor | None) -> Quote:
        if change is None or change.id not in self.memories:
            return quote
        note = _outdated(change, change.earlier_span)
        return [*self._later(change, LONGEST_CHAIN), *quote[:-1], replace(quote[-1], note=note)]

    def _quotes_of(self, memory: Memory, vector: QueryVector | None, *, to_its_end: bool) -> Iterator[Quote]:
        text, near = self._text(memory), None
        if vector and len(text.text) in SEARCHED_CHARS and self._matcher.share_in(text.text) < 0.5:
            chunk = nearest_chunk(memory, vector.encoder, vector.params)
            near = chunk[0] if chunk else None
        excerpts = text.excerpts(self._matcher, near, BEST_WHOLE_TOKENS if to_its_end else WHOLE_TOKENS)
        yield [*self._question_before(memory), *self._quote(memory, next(excerpts)[0]), *self._reply_to(memory)]
        for turn in self._exchange_around(memory) if to_its_end else ():
            yield self._quote(turn, next(self._text(turn).excerpts(self._matcher, None, BEST_WHOLE_TOKENS))[0])
        for numbers, matches in excerpts:
            if not (matches or to_its_end):
                return
            yield self._quote(memory, numbers)

    def _quote(self, memory: Memory, numbers: Iterable[int], steps: int = LONGEST_CHAIN) -> Quote:
        """What changed a passage comes before it, so that no budget can hold the one without the other."""
        text, entry = self._text(memory), self._entry(memory)
        quote: list[Passage] = []
        for number in numbers:
            span, note = text.spans[number], ""
            if change := self._change_of(memory.pk, (span.start, span.end), sure_only=steps < LONGEST_CHAIN):
                quote += self._later(change, steps)
                note = _outdated(change, (span.start, span.end))
            quote.append(Passage(entry, text[number], number, note, text.is_glued(number)))
        return quote

    def _later(self, change: Successor, steps: int) -> Quote:
        later = self.memories[change.id]
        text = self._text(later)
        numbers = list(range(len(text.spans))) if text.is_short else text.within(*change.later_span)
        return self._quote(later, numbers, steps - 1) if steps else []

    def _change_of(self, memory_id: int, span: Span, *, sure_only: bool = False) -> Successor | None:
        """A guess is followed from what the query found, but not on from there."""
        known = (each for each in self._successors.get(memory_id, ()) if each.id in self.memories)
        changes = (each for each in known if each.is_sure or not sure_only)
        return next(
            (each for each in changes if each.earlier_span[0] < span[1] and span[0] < each.earlier_span[1]), None
        )

    def _question_before(self, memory: Memory) -> Quote:
        asking = self.memories.get(self._questions.get(memory.pk, 0))
        if asking is None or not may_answer(memory.content):
            return []
        return self._quote(asking, self._text(asking).last_question())

    def _reply_to(self, memory: Memory) -> Quote:
        reply = self.memories.get(self._replies.get(memory.pk, 0))
        if reply is None or not may_answer(reply.content):
            return []
        best, _ = next(self._text(reply).excerpts(self._matcher))
        return [*self._quote(memory, self._text(memory).last_question()), *self._quote(reply, best)]

    def _exchange_around(self, memory: Memory) -> list[Memory]:
        """What was said next, which tells how the matter ended."""
        turns = (self.memories.get(pk) for pk in self._following.get(memory.pk, ()))
        return [turn for turn in turns if turn and self._is_telling(turn)]

    def _is_telling(self, turn: Memory) -> bool:
        """Unlike "will do" and "Congratulations on the new role!", which only keep a conversation going."""
        text = turn.content
        if not text.strip() or is_pleasantry(text):
            return False
        least = TELLING_ANSWER_TERMS if turn.role == Memory.Role.ASSISTANT else TELLING_TERMS
        return turn.length >= least or not text.isascii() or is_specific(text) or bool(self._matcher.stems_in(text))

    def _says_something(self, memory: Memory) -> bool:
        # A memory that held only an earlier context has no text.
        if not memory.content.strip():
            return False
        is_telling = self._is_telling(memory) if memory.session and memory.role else not is_pleasantry(memory.content)
        return bool(memory.title or is_telling or self._question_before(memory))

    def _pair_turns(self, ids: Collection[int], answers: Iterable[Answer]) -> set[int]:
        """Note which of these need the turn before or after them. Returns those turns."""
        for answer in answers:
            turns = {each.id: each for each in answer.scores.candidates} if answer.scores else {}
            for pk in islice((pk for pk in ids if pk in turns), 2 * BEST_FEW):
                self._following[pk], turn = [], turns[pk]
                while turn.after in turns and len(self._following[pk]) < FOLLOWING_TURNS:
                    if (turn := turns[turn.after]).length > ANSWER_TERMS:
                        break
                    self._following[pk].append(turn.id)
            for turn in (turns[pk] for pk in ids if pk in turns):
                before, after = turns.get(turn.before), turns.get(turn.after)
                if before and before.voice != turn.voice and turn.length <= REPLY_TERMS and not turn.is_question:
                    self._questions[turn.id] = before.id
                longest = ANSWER_TERMS if turn.length <= QUESTION_TERMS else REPLY_TERMS
                if (after and after.voice != turn.voice and turn.is_question and after.length <= longest) or (
                    after and after.voice == turn.voice and after.length <= AFTERTHOUGHT_TERMS
                ):
                    self._replies[turn.id] = after.id
        return {*self._questions.values(), *self._replies.values(), *chain(*self._following.values())}

    def _mark_last_values(self, memories: Sequence[Memory]) -> None:
        """Of texts that differ only in their numbers, in any language, a date cannot tell which came last."""
        alike = defaultdict(list)
        for memory in sorted(memories, key=_moment):
            if (
                memory.length < REMARK_CHARS // 5
                and len(text := memory.content) <= REMARK_CHARS
                and _DIGIT.search(text)
            ):
                alike[memory.scope_id, memory.speaker, *template(text)].append((memory.pk, text))
        for group in (each for each in alike.values() if len({text for _, text in each}) > 1):
            self._remarks |= {pk: "said last" if text == group[-1][1] else "said earlier" for pk, text in group}

    def _text(self, memory: Memory) -> SplitText:
        if memory.pk not in self._texts:
            self._texts[memory.pk] = SplitText(memory.content)
        return self._texts[memory.pk]

    def _entry(self, memory: Memory) -> Entry:
        if memory.pk not in self._entries:
            is_turn = any(turn.pk == memory.pk for turn in self._turns)
            remark = "rejected in review" if memory.pk in self._rejected else self._remarks.get(memory.pk, "")
            labels = (shorten(memory.speaker or memory.role, LABEL_CHARS), shorten(memory.title, LABEL_CHARS))
            who = " ".join(f"{label}:" for label in labels if label)
            self._entries[memory.pk] = Entry(
                heading="Latest turns" if is_turn else "Memories",
                kind="turn" if is_turn else "memory",
                id=str(memory.uid),
                scope=memory.scope.name,
                day=memory.occurred_at.astimezone(self._zone).date(),
                lead=f"({remark}) {who}" if remark else who,
                # Notes that follow each other stand together too.
                group=(memory.scope_id, memory.session) if memory.session else None,
                order=_moment(memory),
                passages=len(self._text(memory).spans),
            )
        return self._entries[memory.pk]


def without_repeats(memories: Sequence[Memory]) -> list[Memory]:
    """What was said several times is quoted once, from the last time."""
    latest = {_gist(memory): memory for memory in sorted(memories, key=_moment)}
    return list(dict.fromkeys(latest[_gist(memory)] for memory in memories))


def _gist(memory: Memory) -> object:
    # Saying "yes" twice is two answers.
    if memory.session and memory.length <= BARE_REPLY_TERMS:
        return memory.pk
    return memory.scope_id, memory.title, memory.fingerprint


def _turn_of(place: int, done: int) -> float:
    """After how many memories the one in this place gets its next excerpt."""
    return (place + 1) * (done + 1) ** 1.5 / 1.5


def _outdated(change: Successor, span: Span) -> str:
    start, end = change.earlier_span
    is_whole = end - start >= MOST_OF_A_PASSAGE * (span[1] - span[0])
    verdict = "may have changed" if not change.is_sure else "OUTDATED" if is_whole else "partly OUTDATED"
    return f"({verdict}: see the later [{str(change.uid)[:8]}])"


def _moment(memory: Memory) -> tuple[datetime, int]:
    return memory.occurred_at, memory.pk
