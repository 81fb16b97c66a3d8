"""Recall@10 and latency on a LoCoMo file, through the HTTP API. docs/benchmarks.md has the method.

python -m benchmarks.locomo PATH
"""

import argparse
import time
from dataclasses import dataclass
from pathlib import Path

import httpx
import numpy as np

from benchmarks import conversations, harness
from benchmarks.conversations import CATEGORIES, SHAPES, Conversation

MODES = ("hybrid", "keywords", "vectors")


@dataclass(frozen=True)
class Outcome:
    category: str
    share_found: float
    is_empty: bool
    milliseconds: float


def main() -> None:
    parser = argparse.ArgumentParser(description="Recall@10 and latency on a LoCoMo file.")
    parser.add_argument("path", type=Path, help="locomo10.json, or a part of it in the same format")
    parser.add_argument("--shape", choices=SHAPES, default="turns", help="reshape the conversations first")
    parser.add_argument("--mode", choices=MODES, action="append", help="only this ranking (default: all three)")
    parser.add_argument("--sleep", action="store_true", help="run a sleep cycle first, which archives old turns")
    parser.add_argument("--rerank", action="store_true", help="ask with `rerank`")
    harness.add_server_option(parser)
    options = parser.parse_args()
    if not options.path.is_file():
        parser.error(f"there is no file {options.path}")
    data = [SHAPES[options.shape](conversation) for conversation in conversations.read(options.path)]

    with harness.connected(options.url) as client:
        began = time.perf_counter()
        stored = sum(harness.load(client, conversation) for conversation in data)
        print(f"Stored {stored:,} memories at {stored / (time.perf_counter() - began):.0f} a second.")
        if options.sleep:
            print(f"Slept: {harness.sleep(client)}")
        print(f"Asking {sum(len(each.questions) for each in data):,} questions of {len(data)} conversations.\n")
        _row("ranking", "recall@10", *CATEGORIES.values(), "any evidence", "empty", "p50 ms", "p95 ms")
        for mode in options.mode or MODES:
            _report(mode, measure(client, data, mode, rerank=options.rerank))


def measure(client: httpx.Client, data: list[Conversation], mode: str, *, rerank: bool = False) -> list[Outcome]:
    outcomes = []
    for conversation in data:
        for question in conversation.questions:
            began = time.perf_counter()
            results = harness.ask(client, conversation, question.text, mode=mode, rerank=rerank)
            milliseconds = (time.perf_counter() - began) * 1000
            found = question.evidence & {result["external_id"] for result in results}
            outcomes.append(Outcome(question.category, len(found) / len(question.evidence), not results, milliseconds))
    return outcomes


def _report(mode: str, outcomes: list[Outcome]) -> None:
    _row(
        mode,
        _percent([each.share_found for each in outcomes]),
        *(_percent([each.share_found for each in outcomes if each.category == name]) for name in CATEGORIES.values()),
        _percent([each.share_found > 0 for each in outcomes]),
        _percent([each.is_empty for each in outcomes]),
        *(f"{value:.0f}" for value in np.percentile([each.milliseconds for each in outcomes], [50, 95])),
    )


def _percent(values: list[float]) -> str:
    return f"{100 * np.mean(values):.1f}" if values else "-"


def _row(name: str, *cells: str) -> None:
    print(f"{name:<9}" + "".join(f"{cell:>13}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
