"""How well a profile's sentences are chosen: on model-labelled turns, and on BEAM's chats.

python -m benchmarks.profile [--fit] [--errors] [--beam FILE]
"""

import argparse
import json
import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from scipy import optimize, sparse, special

from benchmarks import assistant_chats
from context.profile import classifier
from context.profile.classifier import LABELS, Model
from context.profile.clauses import Clause, own_clauses
from context.profile.selection import Sentence, is_repeat, select
from inference.embedding import download

DATA = Path(__file__).parent / "data"
# The weight of the L2 penalty.
PENALTY = 0.3
WORD_VECTORS = "sentence-transformers/all-MiniLM-L6-v2"
# How much the vectors count beside the other features. Both numbers were cross-validated on the fitted two thirds.
VECTOR_LENGTH = 5


@dataclass(frozen=True)
class Case:
    text: str
    label: str
    # The part that should be kept.
    start: int
    end: int

    @property
    def is_held_out(self) -> bool:
        return zlib.crc32(self.text.encode()) % 3 == 0


def read_cases(path: Path = DATA / "profile-sentences.txt") -> list[Case]:
    cases, label = [], ""
    for line in path.read_text("utf-8").splitlines():
        if line.strip("[]") in LABELS:
            label = line.strip("[]")
        elif line and not line.startswith("#"):
            start, end = (line.index("{"), line.index("}") - 1) if "{" in line else (0, len(line))
            cases.append(Case(re.sub("[{}]", "", line), label, start, end))
    return cases


@cache
def word_vectors() -> tuple[dict[str, int], np.ndarray]:
    """The input table of a small language model: each whole word's feature and row, and the centred unit vectors."""
    folder = download.fetch(WORD_VECTORS, print)
    table = load_file(folder / "model.safetensors")["embeddings.word_embeddings.weight"]
    tokens = json.loads((folder / "tokenizer.json").read_text("utf-8"))["model"]["vocab"]
    words = [word for word in tokens if word.isascii() and word.isalpha()]
    vectors = table[[tokens[word] for word in words]]
    vectors -= vectors.mean(axis=0)
    vectors *= VECTOR_LENGTH / np.linalg.norm(vectors, axis=1, keepdims=True)
    return {f"means {word}": row for row, word in enumerate(words)}, vectors


def fit(cases: Sequence[Case]) -> Model:
    examples: list[Clause] = []
    labels = []
    for case in cases:
        clauses = list(own_clauses(case.text))
        kept = [clause for clause in clauses if clause.start < case.end and case.start < clause.end]
        # Where several clauses share one label, it is not known which of them earned it.
        if len(kept) > 1 and case.label != "none":
            clauses = kept = [max(kept, key=lambda clause: (not clause.is_question, len(clause.text)))]
        examples += clauses
        labels += [LABELS.index(case.label) if clause in kept else 0 for clause in clauses]
    found = list(map(classifier.features, examples))
    names = {name: column for column, name in enumerate(sorted(set().union(*found)))}
    words, vectors = word_vectors()
    meant = _matrix(list(map(classifier.meanings, examples)), words) @ vectors
    x, y = sparse.hstack([_matrix(found, names), meant], "csr"), np.eye(len(LABELS))[labels]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        w = flat.reshape(-1, len(LABELS))
        logs = special.log_softmax(x @ w, axis=1)
        return PENALTY / 2 * (w**2).sum() - (y * logs).sum(), (x.T @ (np.exp(logs) - y) + PENALTY * w).ravel()

    best = optimize.minimize(loss, np.zeros(x.shape[1] * len(LABELS)), jac=True, method="L-BFGS-B", tol=1e-5)
    w = best.x.reshape(-1, len(LABELS))
    # The model is linear, so the vectors fold into a weight for each word, and the product needs none of them.
    weights = np.vstack([w[: len(names)], vectors @ w[len(names) :]])
    hashes, rows = np.unique(np.array(list(map(classifier.hashed, [*names, *words])), np.uint32), return_index=True)
    return Model(hashes, weights[rows].round(2))


def _matrix(rows: Sequence[dict[str, float]], columns: dict[str, int]) -> sparse.csr_matrix:
    cells = [(row[name], at, columns[name]) for at, row in enumerate(rows) for name in row if name in columns]
    values, *places = zip(*cells, strict=True)
    return sparse.csr_matrix((values, places), shape=(len(rows), len(columns)))


def report(cases: Sequence[Case], model: Model | None, show_errors: bool) -> None:
    kinds = {case: [each.kind for each in classifier.pick(case.text, model)] for case in cases}
    for label in LABELS:
        own = [case for case in cases if case.label == label]
        kept, right = sum(bool(kinds[case]) for case in own), sum(label in kinds[case] for case in own)
        print(f"{label:12} {len(own):4} turns, {kept / len(own):6.1%} kept, {right / len(own):6.1%} as this kind")
    picked = [case for case in cases if kinds[case]]
    wanted = [case for case in cases if case.label != "none"]
    both = len(set(picked) & set(wanted))
    print(f"precision {both / len(picked):.1%}, recall {both / len(wanted):.1%}")
    for case in cases if show_errors else ():
        if bool(kinds[case]) == (case.label == "none"):
            print(f"  {case.label} -> {kinds[case]}: {case.text}")


def report_beam(path: Path) -> None:
    """Each chat's profile as it stands at the end, with no links between memories."""
    held: dict[str, list[bool]] = {"instruction_following": [], "preference_following": []}
    sizes = []
    for chat in assistant_chats.read(path):
        turns = [memory for memory in chat.memories if memory["role"] == "user"]
        stored = []
        for at, turn in enumerate(turns):
            said_at = datetime.fromisoformat(turn["occurred_at"])
            for each in classifier.pick(turn["content"]):
                text, span = turn["content"][each.start : each.end], (each.start, each.end)
                stored.append(Sentence((at, span), each.kind, text, said_at, each.weight, at, span))
        shown = select(stored, [], {})
        sizes.append(len(shown))
        said = [each for each in stored if any(each.key == entry.key or is_repeat(each, entry) for entry in shown)]
        sources = {turns[each.memory_id]["external_id"] for each in said}
        for question in chat.questions:
            held.get(question.category, []).extend(turn in sources for turn in question.evidence)
    print(f"BEAM: profiles of {min(sizes)} to {max(sizes)} entries")
    for category, found in held.items():
        print(f"{category}: {sum(found)} of {len(found)} evidence turns are in the profile, or repeated there")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--fit", action="store_true", help="Fit on every case, and write the product's weights.")
    parser.add_argument("--errors", action="store_true", help="List the held-out cases that came out wrong.")
    parser.add_argument("--beam", type=Path, metavar="FILE", help="Also score the product's weights on these chats.")
    options = parser.parse_args()
    cases = read_cases()
    model = fit([case for case in cases if not case.is_held_out])
    print(f"{len(cases)} turns. Fitted on two thirds, and scored on the rest:")
    report([case for case in cases if case.is_held_out], model, options.errors)
    if options.fit:
        model = fit(cases)
        np.savez_compressed(classifier.WEIGHTS, hashes=model.hashes, weights=model.weights.astype(np.float16))
    print("The product's weights, on turns that were written after all tuning:")
    report(read_cases(DATA / "profile-sentences-unseen.txt"), None, options.errors)
    if options.beam:
        report_beam(options.beam)


if __name__ == "__main__":
    main()
