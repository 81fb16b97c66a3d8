"""Fits the weights in memories/recall/signals.py, and shows what each signal contributes.

python -m benchmarks.fit_weights PATH

The signals' values come from recall itself, run in this process on a throwaway database. The weights maximise the
likelihood of the evidence under a softmax over each question's candidates, on all shapes of conversation alike. Every
figure is cross-validated: a conversation is scored with weights fitted on the others.
"""

import argparse
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.optimize import minimize

from benchmarks import conversations, harness
from benchmarks.conversations import SHAPES, Conversation
from benchmarks.speed.plan import django_on

# Notes are only scored. For them most signals are one and the same, which would blur the fit.
FITTED_SHAPES = ("turns", "bursts", "chat")
# These signals measure the match itself, and are scaled to add up to 1.
MATCH = ("keywords", "meaning", "window", "nearby", "reply", "session")
# Steps that change the query, and what stands in for each to switch it off.
STEPS: dict[str, tuple[str, object]] = {"addressing": ("regular_speakers", []), "typos": ("find_typos", {})}
CANDIDATES = 100
# Keeps any one weight from growing on the strength of a few questions.
PENALTY = 0.0005
# Questions seldom quote their answer, but people do. The turn with the very words must then beat its neighbours.
LEAST_WEIGHTS = {"keywords": 0.05}


@dataclass(frozen=True)
class Sample:
    conversation: str
    shape: str
    # A row for each candidate, a column for each of `fitted_signals`.
    values: np.ndarray
    # For each candidate, its share of the question's evidence.
    shares: np.ndarray
    # The whole score, with the weights that recall has now and every signal, and the lexicon's part of it.
    scores: np.ndarray
    lifts: np.ndarray


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit the ranking's weights on a LoCoMo file.")
    parser.add_argument("path", type=Path)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="keep the database here, and reuse it")
    options = parser.parse_args()
    data = conversations.read(options.path)
    with ExitStack() as stack:
        folder = options.keep or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="brainkeep-fit-")))
        folder.mkdir(parents=True, exist_ok=True)
        # Under root, Postgres runs as another user, who must be able to pass through.
        folder.chmod(folder.stat().st_mode if options.keep else 0o711)
        stack.enter_context(django_on(folder))

        samples = collect_all(data)
        print(
            "Weights:",
            *(f"    {name}: {weight:.2f}" for name, weight in zip(fitted_signals(), fit(samples), strict=True)),
            sep="\n",
        )
        print(f"\nRecall@10 / recall@3\n{'without':<12}" + "".join(f"{shape:>16}" for shape in SHAPES))
        for left_out in (None, *fitted_signals()):
            _row(left_out or "(nothing)", cross_validate(samples, left_out))
        for step in STEPS:
            _row(step, cross_validate(collect_all(data, step)))
        print("\nWith the weights that recall has now:")
        _row("(nothing)", _found_by(samples, lambda each: each.scores))
        _row("lexicon", _found_by(samples, lambda each: each.scores - each.lifts))


def fitted_signals() -> list[str]:
    # This needs Django set up.
    from memories.recall.signals import SIGNALS

    return [name for name, signal in SIGNALS.items() if signal.is_fitted]


def _row(name: str, scores: dict[str, np.ndarray]) -> None:
    print(f"{name:<12}" + "".join("{:9.1f} /{:5.1f}".format(*scores[shape]) for shape in SHAPES), flush=True)


def collect_all(data: list[Conversation], without: str | None = None) -> list[Sample]:
    function, stand_in = STEPS.get(without or "", ("", None))
    with patch(f"memories.recall.query.{function}", return_value=stand_in) if function else nullcontext():
        return [sample for conversation in data for shape in SHAPES for sample in collect(conversation, shape)]


def collect(original: Conversation, shape: str) -> list[Sample]:
    # These need Django set up.
    from accounts.access import Actor
    from accounts.teams import ensure_agent, ensure_team
    from core.database import execute
    from memories import store
    from memories.models import Memory
    from memories.recall import RecallRequest, recall
    from memories.recall.ranking import rank
    from memories.vectors import current_encoder

    conversation, actor = SHAPES[shape](original), Actor(ensure_agent(ensure_team("benchmark"), "reader"))
    scope, now = harness.scope_of(conversation), datetime.fromisoformat(conversation.now)
    current_encoder(wait_seconds=600)
    stored = Memory.objects.filter(scope__in=actor.scopes_to_read([scope])).count()
    for start in range(stored, len(conversation.memories), harness.BATCH):
        batch = conversation.memories[start : start + harness.BATCH]
        items = [each | {"scope": scope, "occurred_at": datetime.fromisoformat(each["occurred_at"])} for each in batch]
        store.commit(actor, store.prepare(actor, items))
    if stored < len(conversation.memories):
        execute("ANALYZE")
    scope_ids = actor.scopes_to_read([scope])
    external_ids = dict(Memory.objects.filter(scope__in=scope_ids).values_list("pk", "external_id"))

    samples, names = [], fitted_signals()
    for question in conversation.questions:
        values, (shares, scores, lifts) = np.zeros((CANDIDATES, len(names))), np.zeros((3, CANDIDATES))
        # The candidates are those of a recall for ten results. Only the cut is wider.
        scored = recall(actor, RecallRequest(question.text, scopes=[scope], reinforce=False, now=now)).scores
        for row, each in enumerate(rank(scored, CANDIDATES) if scored else []):
            values[row] = [each.signals[name].value for name in names]
            shares[row] = (external_ids[each.id] in question.evidence) / len(question.evidence)
            scores[row], lifts[row] = each.score, each.signals["lexicon"].part
        samples.append(Sample(original.name, shape, values, shares, scores, lifts))
    return samples


def fit(samples: list[Sample], left_out: str | None = None) -> np.ndarray:
    samples = [each for each in samples if each.shape in FITTED_SHAPES]
    values, shares = np.stack([each.values for each in samples]), np.stack([each.shares for each in samples])

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        scores = values @ weights
        scores -= scores.max(axis=1, keepdims=True)
        logs = scores - np.log(np.exp(scores).sum(axis=1, keepdims=True))
        errors = np.exp(logs) * shares.sum(axis=1, keepdims=True) - shares
        gradient = np.tensordot(errors, values, 2) / len(samples) + 2 * PENALTY * weights
        return -(shares * logs).sum() / len(samples) + PENALTY * weights @ weights, gradient

    # No weight may be negative: a better match must never lower a score.
    bounds = [(0, 0 if name == left_out else None) for name in fitted_signals()]
    weights = minimize(loss, np.zeros(len(fitted_signals())), jac=True, bounds=bounds).x
    least = [0 if name == left_out else LEAST_WEIGHTS.get(name, 0) for name in fitted_signals()]
    return np.maximum(weights / weights[np.isin(fitted_signals(), MATCH)].sum(), least)


def cross_validate(samples: list[Sample], left_out: str | None = None) -> dict[str, np.ndarray]:
    names = {each.conversation for each in samples}
    weights = {name: fit([each for each in samples if each.conversation != name], left_out) for name in names}
    return _found_by(samples, lambda each: each.values @ weights[each.conversation])


def _found_by(samples: list[Sample], score: Callable[[Sample], np.ndarray]) -> dict[str, np.ndarray]:
    """Recall@10 and recall@3 in percent, by shape."""
    found: dict[str, list[list[float]]] = {each.shape: [] for each in samples}
    for each in samples:
        shares = each.shares[np.argsort(-score(each), kind="stable")]
        found[each.shape].append([shares[:10].sum(), shares[:3].sum()])
    return {shape: 100 * np.mean(shares, axis=0) for shape, shares in found.items()}


if __name__ == "__main__":
    main()
