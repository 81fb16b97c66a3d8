"""Whether 1,000 tokens of context hold all that an answer needs, after a year of messy support chats.

    python -m benchmarks.support [--customers travel meals] [--show]

The data is invented and model-labelled. It is a development set: a figure tuned on it says little about other chats.

Each file in data/support is one customer:

    @ Name                           who speaks as the user
    # 2025-01-14 18:02               a session starts
    U: text, or A: text              a turn of the user or the assistant
    ? kind | message | a & b ~ c     a next message, whose context must hold the phrase a, and either b or c

Turns that come after the first question are the current session of the question below them. Phrases match whatever
their case and spacing. A message with no phrases needs nothing: it counts in no share, and only its tokens are shown.
"""

import argparse
import time
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import mean
from typing import Any

import httpx

from benchmarks import harness
from benchmarks.conversations import Conversation

DATA = Path(__file__).parent / "data" / "support"
NOW = datetime(2026, 1, 10, 12, tzinfo=UTC)
MAX_TOKENS = 1000
TURN_GAP = timedelta(seconds=30)


@dataclass(frozen=True)
class Question:
    kind: str
    text: str
    # Each need is met by any one of its phrases.
    needs: list[list[str]]
    current_turns: list[str]

    def missing_from(self, text: str) -> list[str]:
        return [" ~ ".join(need) for need in self.needs if not any(holds(text, phrase) for phrase in need)]


@dataclass(frozen=True)
class Customer:
    speaker: str
    chat: Conversation
    questions: list[Question]


@dataclass(frozen=True)
class Result:
    question: Question
    context: str
    tokens: int

    @property
    def missing(self) -> list[str]:
        return self.question.missing_from(self.context)


def holds(text: str, phrase: str) -> bool:
    return " ".join(phrase.casefold().split()) in " ".join(text.casefold().split())


def as_memories(turns: list[str], speaker: str, session: str, start: datetime) -> list[dict[str, Any]]:
    return [
        {"content": turn[3:], "type": "interaction", "session": session}
        | {"occurred_at": (start + number * TURN_GAP).isoformat()}
        | ({"role": "user", "speaker": speaker} if turn.startswith("U") else {"role": "assistant"})
        for number, turn in enumerate(turns)
    ]


def read(path: Path) -> Customer:
    """Stops at a line that it cannot read, and at a phrase that no turn of the year holds."""
    speaker = ""
    sessions: dict[datetime, list[str]] = {}
    turns: list[str] = []
    questions: list[Question] = []
    for line in filter(None, path.read_text(encoding="utf-8").splitlines()):
        if line.startswith("@ "):
            speaker = line[2:]
        elif line.startswith("# "):
            turns = sessions[datetime.fromisoformat(line[2:]).replace(tzinfo=UTC)] = []
        elif line.startswith(("U: ", "A: ")):
            turns.append(line)
        elif line.startswith("? "):
            kind, text, phrases = (part.strip() for part in line[2:].split("|"))
            needs = [need.split(" ~ ") for need in phrases.split(" & ") if need]
            questions.append(Question(kind, text, needs, turns if questions else []))
            turns = []
        else:
            raise SystemExit(f"{path.name} has a line of no known form: {line}")
    memories = [
        memory
        for start, said in sessions.items()
        for memory in as_memories(said, speaker, f"chat-{start:%Y%m%d}", start)
    ]
    for phrase in (phrase for question in questions for need in question.needs for phrase in need):
        if not any(holds(memory["content"], phrase) for memory in memories):
            raise SystemExit(f"No turn in {path.name} holds the phrase {phrase!r}.")
    return Customer(speaker, Conversation(f"support-{path.stem}", memories, [], NOW.isoformat()), questions)


def ask(client: httpx.Client, customer: Customer, question: Question) -> Result:
    """The current session's turns are forgotten afterwards, so that no other question sees them."""
    scope, session = harness.scope_of(customer.chat), f"today-{customer.questions.index(question)}"
    turns = as_memories(question.current_turns, customer.speaker, session, NOW - len(question.current_turns) * TURN_GAP)
    stored = [harness.post(client, "/memories", scope=scope, **turn) for turn in turns]
    options = {"scopes": [scope], "max_tokens": MAX_TOKENS, "reinforce": False, "now": customer.chat.now}
    answer = harness.post(client, "/context", query=question.text, session=session, **options)
    for memory in stored:
        client.delete(f"/memories/{memory['id']}").raise_for_status()
    return Result(question, answer["text"], answer["tokens"])


def report(groups: dict[str, list[Result]]) -> None:
    print(f"\n{'':18}{'complete':>16}{'mean tokens':>13}")
    for name, results in groups.items():
        complete = [not result.missing for result in results if result.question.needs]
        tokens = mean(result.tokens for result in results if result.question.needs or not complete)
        share = f"{sum(complete)}/{len(complete)} {mean(complete):6.1%}" if complete else "-"
        print(f"{name:18}{share:>16}{tokens:13.0f}")


def main() -> None:
    names = sorted(path.stem for path in DATA.glob("*.txt"))
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--customers", nargs="+", choices=names, default=names, help="default: all")
    parser.add_argument("--show", action="store_true", help="print each context that lacks a phrase or needs none")
    harness.add_server_option(parser)
    options = parser.parse_args()
    customers = {name: read(DATA / f"{name}.txt") for name in options.customers}

    started = time.monotonic()
    with harness.connected(options.url) as client:
        for customer in customers.values():
            harness.load(client, customer.chat)
        harness.sleep(client)
        by_customer = {
            name: [ask(client, customer, question) for question in customer.questions]
            for name, customer in customers.items()
        }

    by_kind: dict[str, list[Result]] = {}
    for name, results in by_customer.items():
        for result in results:
            question = result.question
            by_kind.setdefault(question.kind, []).append(result)
            if options.show and (result.missing or not question.needs):
                print(f"=== {name}, {question.kind}: {question.text}\nMissing: {result.missing}\n{result.context}\n")
    report(by_kind)
    report(by_customer | {"all": [result for results in by_customer.values() for result in results]})
    print(f"\nTook {time.monotonic() - started:.0f} s.")


if __name__ == "__main__":
    main()
