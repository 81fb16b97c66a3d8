"""Any number of memories and questions, recombined from a LoCoMo file. The same seed gives the same ones."""

import itertools
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from benchmarks import conversations

MEMORIES_PER_PAIR = 500
SPAN = timedelta(days=3 * 365)
SHARE_OF_NOTES = 0.1
# The other sentences of a turn come from anywhere in the file.
SHARE_ON_TOPIC = 0.7
SHARE_WITH_RARE_WORD = 0.5
RARE_WORDS = 500_000
WARM_UP_QUESTIONS = 40
TAGS = ("work", "family", "health", "travel", "money", "plans")
# Stand for the two people of a conversation until names are put in.
FIRST, SECOND = "\x01", "\x02"
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]

Pair = tuple[str, str]


@dataclass(frozen=True, slots=True)
class Text:
    content: str
    speaker: str
    session: str
    occurred_at: datetime
    tags: list[str]
    # What it was made of, as places in `Material.sentences`.
    sentences: list[int]

    def body(self) -> dict[str, object]:
        spoken = {"speaker": self.speaker, "session": self.session} if self.speaker else {}
        return {"content": self.content, "type": self.type, "occurred_at": self.occurred_at.isoformat(), **spoken}

    @property
    def type(self) -> str:
        return "interaction" if self.speaker else "world"


@dataclass(frozen=True)
class Topic:
    """One session of the file: when it was, and the sentences of each of its two people."""

    began: datetime
    sentences: tuple[list[int], list[int]]


class Material:
    """The file's years are moved forward, in the questions too, so that the store reaches up to `until`."""

    def __init__(self, path: Path, until: datetime) -> None:
        self.until = until
        self.conversations = conversations.read(path)
        last = max(datetime.fromisoformat(each.now) for each in self.conversations)
        self._years = (until - last).days // 366
        self.sentences: list[str] = []
        self._topics: list[list[Topic]] = []
        self._questions: list[tuple[int, str]] = []
        for conversation in self.conversations:
            self._take(conversation)
        random.Random(0).shuffle(self._questions)

    def _take(self, conversation: conversations.Conversation) -> None:
        people = list(dict.fromkeys(turn["speaker"] for turn in conversation.memories))[:2]

        def template(text: str) -> str:
            for name, mark in zip(people, (FIRST, SECOND), strict=False):
                text = re.sub(rf"\b{re.escape(name)}\b", mark, text)
            return re.sub(r"\b20[12]\d\b", lambda year: str(int(year[0]) + self._years), text)

        said: dict[str, tuple[list[int], list[int]]] = defaultdict(lambda: ([], []))
        began: dict[str, datetime] = {}
        for turn in conversation.memories:
            moved = datetime.fromisoformat(turn["occurred_at"]) + timedelta(days=round(365.25 * self._years))
            began.setdefault(turn["session"], moved)
            for sentence in re.split(r"(?<=[.!?])\s+(?=\S)", turn["content"].strip()):
                said[turn["session"]][turn["speaker"] != people[0]].append(len(self.sentences))
                self.sentences.append(template(sentence))
        self._questions += [(len(self._topics), template(question.text)) for question in conversation.questions]
        self._topics.append([Topic(began[session], sides) for session, sides in said.items() if all(sides)])

    def pairs(self, size: int) -> list[Pair]:
        """Who talks in a scope of this size. Each pair takes after one of the file's conversations, in turn."""
        count = max(size // MEMORIES_PER_PAIR, len(self._topics))
        return [(_name(2 * number), _name(2 * number + 1)) for number in range(count)]

    def texts(self, size: int, seed: str) -> Iterator[Text]:
        """Without end, and no two alike."""
        chance, pairs, seen = random.Random(seed), self.pairs(size), set()
        for session in itertools.count():
            number = chance.randrange(len(pairs))
            topic = chance.choice(self._topics[number % len(self._topics)])
            # Half of the sessions keep their day, so that a question that names one has something to find.
            moment = topic.began if chance.random() < 0.5 else self.until - timedelta(days=1) - SPAN * chance.random()
            are_notes = chance.random() < SHARE_OF_NOTES
            tags = [chance.choice(TAGS)] if are_notes else []
            for turn in range(chance.randint(8, 36)):
                content, sentences = self._compose(chance, topic.sentences[turn % 2], pairs[number])
                while hash(content) in seen:
                    content, sentences = self._compose(chance, topic.sentences[turn % 2], pairs[number])
                seen.add(hash(content))
                moment += timedelta(seconds=chance.randint(5, 90))
                speaker, name = ("", "") if are_notes else (pairs[number][turn % 2], f"{seed}-{session}")
                yield Text(content, speaker, name, moment, tags, sentences)

    def _compose(self, chance: random.Random, on_topic: list[int], pair: Pair) -> tuple[str, list[int]]:
        sentences = [
            chance.choice(on_topic) if chance.random() < SHARE_ON_TOPIC else chance.randrange(len(self.sentences))
            for _ in range(chance.choice((1, 2, 2, 3, 3, 4)))
        ]
        words = named(" ".join(self.sentences[each] for each in sentences), pair).split(" ")
        while chance.random() < SHARE_WITH_RARE_WORD:
            # A rank whose logarithm is uniform follows Zipf's law.
            words.insert(chance.randrange(len(words)), _word(int(RARE_WORDS ** chance.random())) + "x")
        return " ".join(words), sentences

    def questions(self, size: int, seed: str, *, warm_up: bool = False) -> Iterator[str]:
        """Without end, about the people in a scope of this size. Those for warming up are never among the others."""
        chance, pairs = random.Random(seed), self.pairs(size)
        held_back = min(WARM_UP_QUESTIONS, len(self._questions) // 2)
        chosen = self._questions[:held_back] if warm_up else self._questions[held_back:]
        for conversation, question in itertools.cycle(chance.sample(chosen, len(chosen))):
            yield named(question, chance.choice(pairs[conversation :: len(self._topics)]))


def named(template: str, pair: Pair) -> str:
    return template.replace(FIRST, pair[0]).replace(SECOND, pair[1])


def _name(number: int) -> str:
    # A prime step, so that neighbours share no syllables.
    return (_word(len(_SYLLABLES) + number * 1_009 % 300_000) + "n").capitalize()


def _word(number: int) -> str:
    rest, last = divmod(number, len(_SYLLABLES))
    return (_word(rest) if rest else "") + _SYLLABLES[last]
