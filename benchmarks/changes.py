"""Everyday changes and their look-alikes, through recall and context. docs/benchmarks.md has the method.

python -m benchmarks.changes
"""

import argparse
import random
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Any

import httpx
import numpy as np

from benchmarks import harness
from benchmarks.labelled import Group, read_groups, read_talk

BEGAN = datetime(2025, 1, 6, 9, tzinfo=UTC)
TURNS_A_SESSION = 10
CONTEXT_TOKENS = 1_000


@dataclass(frozen=True)
class Case:
    group: Group
    later: str
    is_change: bool


def main() -> None:
    parser = argparse.ArgumentParser(description="Everyday changes and look-alikes, through recall and context.")
    parser.add_argument("--misses", action="store_true", help="print the cases that failed")
    harness.add_server_option(parser)
    options = parser.parse_args()
    outcomes: dict[str, list[bool]] = defaultdict(list)
    with harness.connected(options.url) as client:
        scopes = {f"./changes-{number}": cases for number, cases in enumerate(_deal())}
        for scope, cases in scopes.items():
            harness.post(client, "/memories/batch", memories=_chat(cases), scope=scope)
        harness.sleep(client)
        for scope, cases in scopes.items():
            for case in cases:
                for name, passed in _measure(client, scope, case).items():
                    outcomes[name].append(passed)
                    if options.misses and not passed:
                        print(f"{name}: {case.group.earlier} | {case.later}")
    for name, results in sorted(outcomes.items()):
        print(f"{name:<45}{np.mean(results):7.1%} of {len(results)}")


def _deal() -> list[list[Case]]:
    """The test part, in scopes that each have one case of a kind."""
    by_kind: dict[str, list[Case]] = defaultdict(list)
    for group in (group for group in read_groups()[0] if group.is_test):
        cases = [Case(group, later, later in group.changes) for later in group.changes + group.look_alikes]
        by_kind[group.kind] += cases
    most = max(map(len, by_kind.values()))
    return [[cases[at] for cases in by_kind.values() if at < len(cases)] for at in range(most)]


def _chat(cases: list[Case]) -> list[dict[str, Any]]:
    """The earlier turns lie in the first half of the small talk, and the later in the second."""
    chance, talk = random.Random(0), read_talk()
    first = talk[: len(talk) // 2] + [case.group.earlier for case in cases]
    second = talk[len(talk) // 2 :] + [case.later for case in cases]
    return [
        {
            "content": text,
            "type": "interaction",
            "role": "user",
            "speaker": "Robin",
            "session": f"session-{at // TURNS_A_SESSION}",
            "occurred_at": (BEGAN + timedelta(days=3 * (at // TURNS_A_SESSION), minutes=at)).isoformat(),
        }
        for at, text in enumerate(chance.sample(first, len(first)) + chance.sample(second, len(second)))
    ]


def _measure(client: httpx.Client, scope: str, case: Case) -> dict[str, bool]:
    group = case.group
    asked = {"scopes": [scope], "reinforce": False, "now": (BEGAN + timedelta(days=90)).isoformat()}

    def is_above(question: str, one: str, other: str) -> bool:
        order = [each["content"] for each in harness.post(client, "/recall", query=question, **asked)["results"]]
        return one in order and (other not in order or order.index(one) < order.index(other))

    if not case.is_change:
        results = harness.post(client, "/recall", query=group.earlier, **asked)["results"]
        return {
            "look-alike: the earlier wins": is_above(group.question, group.earlier, case.later),
            "look-alike: the earlier stays unchanged": not any(
                each["updated_by"] for each in results if each["content"] == group.earlier
            ),
        }
    context = harness.post(client, "/context", query=group.question, max_tokens=CONTEXT_TOKENS, **asked)["text"]
    outcome = {
        "change: the new value is in context": case.later in context,
        "change: it ranks above the old": is_above(group.question, case.later, group.earlier),
    }
    if group.past_question:
        outcome["question about the past: the earlier wins"] = is_above(group.past_question, group.earlier, case.later)
    return outcome


if __name__ == "__main__":
    main()
