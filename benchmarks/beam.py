"""Recall@10, evidence quoted in context, updates and latency on BEAM's chats, through the HTTP API.

python -m benchmarks.beam PATH

docs/benchmarks.md has the method.
"""

import argparse
import re
import time
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

import httpx
import numpy as np

from benchmarks import assistant_chats, harness
from benchmarks.conversations import Conversation, Question

PARTS = ("load", "sleep", "recall", "context")
MAX_TOKENS = 2_000
# A turn counts as quoted with this many of its words in a row.
QUOTED_WORDS = 8
# Long turns are embedded at about 10,000 characters a second.
BATCH = 20

# By a figure's name, its value for one question. Those that end in "ms" are times, and the rest shares.
Figures = dict[str, float]


def main() -> None:
    parser = argparse.ArgumentParser(description="Recall and context on BEAM's chats with an assistant.")
    parser.add_argument("path", type=Path, help="the chats as memories and questions, in gzipped JSON")
    parser.add_argument("--chats", nargs="+", metavar="NAME", help="only these (default: all)")
    parser.add_argument("--skip", nargs="+", choices=PARTS, default=[], help="leave these parts out")
    parser.add_argument("--rerank", action="store_true", help="ask with `rerank`")
    harness.add_server_option(parser)
    options = parser.parse_args()
    if not options.path.is_file():
        parser.error(f"there is no file {options.path}")
    by_name = {chat.name: chat for chat in assistant_chats.read(options.path)}
    if unknown := set(options.chats or ()) - set(by_name):
        parser.error(f"there is no chat {min(unknown)}. The file has {', '.join(by_name)}")
    chats = [by_name[name] for name in options.chats or by_name]

    with harness.connected(options.url) as client:
        if "load" not in options.skip:
            print(f"Stored {sum(harness.load(client, chat, BATCH) for chat in chats):,} memories.")
        if "sleep" not in options.skip:
            print(f"Slept: {harness.sleep(client)}")
        for part, measure in (("recall", measure_recall), ("context", measure_context)):
            if part not in options.skip:
                asked = [(chat, question) for chat in chats for question in chat.questions]
                report([(each.category, measure(client, chat, each, rerank=options.rerank)) for chat, each in asked])


def measure_recall(client: httpx.Client, chat: Conversation, question: Question, *, rerank: bool) -> Figures:
    began = time.perf_counter()
    results = harness.ask(client, chat, question.text, rerank=rerank)
    milliseconds = (time.perf_counter() - began) * 1000
    found = [result["external_id"] for result in results]
    figures = {"recall@10": len(question.evidence.intersection(found)) / len(question.evidence), "ms": milliseconds}
    if outdated := question.outdated - question.evidence:
        figures["new above old"] = _place(question.evidence, found) < _place(outdated, found)
    return figures


def measure_context(client: httpx.Client, chat: Conversation, question: Question, *, rerank: bool) -> Figures:
    options = {"scopes": [harness.scope_of(chat)], "reinforce": False, "now": chat.now, "rerank": rerank}
    began = time.perf_counter()
    text = harness.post(client, "/context", query=question.text, max_tokens=MAX_TOKENS, **options)["text"]
    milliseconds = (time.perf_counter() - began) * 1000
    evidence = [memory["content"] for memory in chat.memories if memory["external_id"] in question.evidence]
    figures = {"quoted": sum(is_quoted(turn, text) for turn in evidence) / len(evidence), "ms": milliseconds}
    if values := _numbers(question.answer) - _numbers(question.text):
        figures["new value"] = values <= _numbers(text)
    return figures


def is_quoted(turn: str, text: str) -> bool:
    said, quoted = _words(turn), f" {' '.join(_words(text))} "
    starts = range(max(len(said) - QUOTED_WORDS, 0) + 1)
    return any(f" {' '.join(said[start : start + QUOTED_WORDS])} " in quoted for start in starts)


def report(outcomes: list[tuple[str, Figures]]) -> None:
    table: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for kind, figures in sorted(outcomes, key=lambda each: each[0]):
        for name, value in figures.items():
            table["all"][name].append(value)
            table[kind][name].append(value)
    median, slow = np.percentile(table["all"].pop("ms"), [50, 95])
    names = list(table["all"])
    print(f"\n{'':<26}" + "".join(f"{name:>16}" for name in names))
    for kind, row in table.items():
        cells = (f"{100 * np.mean(row[name]):.1f} of {len(row[name])}" if row[name] else "-" for name in names)
        print(f"{kind:<26}" + "".join(f"{cell:>16}" for cell in cells))
    print(f"{median:.0f} ms at the median, {slow:.0f} ms at p95", flush=True)


def _place(wanted: Collection[str], found: list[str]) -> int:
    return next((place for place, each in enumerate(found) if each in wanted), len(found))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _numbers(text: str) -> set[str]:
    """An update's answer is a sentence, whose value is nearly always a number. Ids and dates in a layout are none."""
    prose = re.sub(r"\[\w+\]|\d{4}-\d\d-\d\d(?:[ T]\d\d:\d\d)?", "", text)
    return {number.replace(",", "") for number in re.findall(r"\d+(?:[.,:]\d+)*", prose)}


if __name__ == "__main__":
    main()
