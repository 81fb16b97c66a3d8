"""Fits the change classifier, writes memories/updates/weights.npz, and scores it on pairs that it has not seen.

python -m benchmarks.fit_changes
"""

import argparse
import os
import random
import warnings
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import pairwise, product

import django
import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.neural_network import MLPClassifier

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
django.setup()

from benchmarks.change_cases import Group, read_groups, read_talk, read_threads  # noqa: E402
from inference import embedding  # noqa: E402
from memories.updates import features  # noqa: E402
from memories.updates.classifier import ALWAYS, WEIGHTS, Classifier, Meanings  # noqa: E402
from memories.updates.detection import UNSURE  # noqa: E402
from memories.updates.links import SURE  # noqa: E402
from memories.updates.statements import Statement, statement, statements_in  # noqa: E402

FOLDS = 4
# A meaning is known by its closeness to so many sentences, which holds for any embedding model.
SAMPLES = 250
NETWORKS = 3
HIDDEN_UNITS = 16
# A person has one home and one job.
ONE_EACH = {"home", "job"}
# Within each of these, a turn of one group may well change another group's, so such pairs have no known label.
RELATED = [{"home", "contact"}, {"job"}, {"partner"}, {"diet"}, {"pet"}, {"car"}, {"device"}]
# Of the mismatched pairs, each turn gives its closest few and a few at random.
CLOSEST, RANDOM = 2, 1
# The labelled pairs are few among the mismatched ones.
LABEL_WEIGHTS = {"change": 5.0, "look-alike": 2.5, "mismatched": 1.0}


@dataclass(frozen=True)
class Turn:
    text: str
    # "earlier", "change", "look-alike" or "talk".
    part: str
    kind: str
    group: int


# The earlier turn, the later, and "change", "look-alike" or "mismatched".
Case = tuple[Turn, Turn, str]

read = cache(statements_in)


def main() -> None:
    parser = argparse.ArgumentParser(description="Fit the change classifier.")
    parser.add_argument("--errors", action="store_true", help="print the cross-validated mistakes")
    options = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    groups, descriptions = read_groups()
    train, test = (list(_turns(groups, is_test)) for is_test in (False, True))
    samples = np.array(random.Random(0).sample(sorted({turn.text for turn in train if len(turn.text) < 70}), SAMPLES))
    embedder = embedding.load(embedding.DEFAULT_MODEL, wait_seconds=600)
    meanings = Meanings(embedder, np.array([*descriptions.values()]), samples)
    meanings.embed([each for turn in train + test for text in (turn.text, turn.text.lower()) for each in read(text)])

    # The networks learn from word scores of turns that those scores were not fitted on, as all turns will be in use.
    folds = [_fit_words([t for t in train if t.group % FOLDS != fold], descriptions, meanings) for fold in range(FOLDS)]
    pairs = _pairs(train, meanings) + _recombined(train)
    plain, rows, labels, owners = _rows(pairs, folds, meanings)
    print(f"{np.mean(rows[labels == 'change', 0] == 1):.1%} of the changes learned from have grounds for a sure link.")
    weights = _fit_words(train, descriptions, meanings).weights | {"samples": samples}
    weights |= _fit_network("plain", plain, labels) | _fit_network("full", rows, labels)
    np.savez_compressed(WEIGHTS, allow_pickle=False, **weights)

    if options.errors:
        unseen, fold_of = np.zeros(len(rows)), np.array([pairs[owner][1].group % 3 for owner in owners])
        for fold in range(3):
            network = _fit_network("full", rows[fold_of != fold], labels[fold_of != fold])
            own = fold_of == fold
            unseen[own] = Classifier(weights | network).probabilities("full", rows[own].tolist())
        _report("cross-validated", pairs, owners, unseen, errors=True)
    classifier, pairs = Classifier(weights), _pairs(test, meanings)
    plain, rows, _, owners = _rows(pairs, [classifier] * FOLDS, meanings, every_clause=True)
    _report("test, words only", pairs, owners, classifier.probabilities("plain", plain.tolist()))
    _report("test", pairs, owners, classifier.probabilities("full", rows.tolist()))


def _turns(groups: list[Group], is_test: bool) -> Iterator[Turn]:
    for number, group in enumerate(group for group in groups if group.is_test == is_test):
        yield Turn(group.earlier, "earlier", group.kind, number)
        yield from (Turn(text, "change", group.kind, number) for text in group.changes)
        yield from (Turn(text, "look-alike", group.kind, number) for text in group.look_alikes)
    talk = [text for number, text in enumerate(read_talk(), 1) if (number % 3 == 0) == is_test]
    yield from (Turn(text, "talk", "", len(groups) + number) for number, text in enumerate(talk))
    for number, thread in enumerate([] if is_test else read_threads(), len(groups) + len(talk)):
        yield from (Turn(text, "talk", "", number) for text in thread)


def _telling(earlier: str, later: str, meanings: Meanings) -> list[tuple[Statement, Statement]]:
    """A label is for two turns. It is taken to be about their two closest statements."""

    def closeness(pair: tuple[Statement, Statement]) -> float:
        return meanings.of(pair[0]).topic @ meanings.of(pair[1]).topic + len(pair[1].cues & features.OF_CHANGE)

    return sorted(product(read(earlier), read(later)), key=closeness)[-1:]


def _fit_words(turns: list[Turn], descriptions: dict[str, list[str]], meanings: Meanings) -> Classifier:
    earlier = {turn.group: turn.text for turn in turns if turn.part == "earlier"}
    said = [(turn, each) for turn in turns if turn.part != "change" for each in read(turn.text)]
    said += [(t, new) for t in turns if t.part == "change" for _, new in _telling(earlier[t.group], t.text, meanings)]
    seeds = [(kind, word) for kind, parts in descriptions.items() for part in parts for word in part.split(", ")]
    wordings = [each.wording() for _, each in said] + [statement(word).wording() for _, word in seeds]
    vectorizer = DictVectorizer()
    table = vectorizer.fit_transform([dict.fromkeys(wording, 1.0) for wording in wordings])
    vocabulary = vectorizer.feature_names_
    parts = np.array([turn.part for turn, _ in said] + ["seed"] * len(seeds))
    kinds = np.array([turn.kind for turn, _ in said] + [kind for kind, _ in seeds])
    is_cue = np.array([word.startswith(("cue:", "value:")) for word in vocabulary])
    is_term = np.array([word.startswith(("term:", "value:")) and word != "value:name" for word in vocabulary])

    def fit(chosen: np.ndarray, labels: np.ndarray, scale: np.ndarray, strength: float) -> np.ndarray:
        model = LogisticRegression(C=strength, solver="newton-cg", class_weight="balanced")
        model.fit(table[chosen].multiply(scale), labels[chosen])
        return np.vstack([model.intercept_, model.coef_.T * scale[:, None]])

    is_lasting = np.isin(parts, ["earlier", "change"]) & (kinds != "record")
    # The classes count for more than single words. That a name occurs says little, as people greet by name.
    scale = (1.0 + is_cue) * np.array([word != "value:name" for word in vocabulary])
    is_passing = (parts == "talk") | ((kinds == "record") & (parts != "seed"))
    columns = [
        fit(parts != "seed", parts == "change", scale, 0.3),
        fit(is_lasting | is_passing, is_lasting, scale, 0.4),
        fit(parts != "talk", np.array([[*descriptions, ""].index(kind) for kind in kinds]), 1.0 * is_term, 8),
    ]
    closeness, parts, kinds = (
        np.array([meanings.of(each).samples for _, each in said]),
        parts[: len(said)],
        kinds[: len(said)],
    )
    by_meaning = []
    for chosen, labels, strength in (
        (parts != "", parts == "change", 0.02),
        ((is_lasting | is_passing)[: len(said)], is_lasting[: len(said)], 0.02),
        (parts != "talk", np.array([[*descriptions, ""].index(kind) for kind in kinds]), 0.05),
    ):
        model = LogisticRegression(C=strength, class_weight="balanced").fit(closeness[chosen], labels[chosen])
        by_meaning.append(np.vstack([model.intercept_, model.coef_.T]))
    counts = Counter(term for _, each in said for term in each.terms)
    stated = [[t for turn, each in said if turn.kind == kind for t in sorted(each.terms)] for kind in descriptions]
    typical = [
        [term for term, count in Counter(terms).most_common() if count > 0.4 * counts[term]][:4] for terms in stated
    ]
    return Classifier(
        {
            "vocabulary": np.array([ALWAYS, *vocabulary]),
            "words": np.hstack(columns).astype(np.float16),
            "meanings": np.hstack(by_meaning).astype(np.float32),
            "terms": np.array(sorted(counts)),
            "rarity": np.array([1 - np.log(counts[term]) / np.log(100) for term in sorted(counts)], np.float16),
            "kinds": np.array([*descriptions]),
            "descriptions": np.array([*descriptions.values()]),
            "typical_terms": np.array([" ".join(terms) for terms in typical]),
        }
    )


def _pairs(turns: list[Turn], meanings: Meanings) -> list[Case]:
    """Each group's own, then mismatched ones, which change nothing."""
    earlier = {turn.group: turn for turn in turns if turn.part == "earlier"}
    pairs = [(earlier[turn.group], turn, turn.part) for turn in turns if turn.part in ("change", "look-alike")]
    turns = [turn for turn in turns if read(turn.text)]
    topics = np.array([meanings.of(read(turn.text)[0]).topic for turn in turns])
    chance = random.Random(0)
    for later, closeness in zip(turns, topics @ topics.T, strict=True):
        others = [turns[at] for at in np.argsort(-closeness).tolist()]
        related = next((kinds for kinds in RELATED if later.kind in kinds), set())
        others = [other for other in others if other is not later and other.kind not in related]
        others = [other for other in others if other.group != later.group or later.part == "talk"]
        states = [other for other in others if other.part == "earlier"]
        closest = others[: CLOSEST * 3 if later.part == "talk" else CLOSEST]
        chosen = [*closest, *states[: CLOSEST if later.part == "change" else 1], *chance.sample(others, RANDOM)]
        pairs += [(other, later, "mismatched") for other in dict.fromkeys(chosen)]
    return pairs


def _recombined(turns: list[Turn]) -> list[Case]:
    """A move or a new job after any other home or job; and chains, in which one change changes another."""
    chance, pairs = random.Random(0), []
    own = [turn for turn in turns if turn.kind in ONE_EACH and read(turn.text)]
    first = {t.group: t for t in own if t.part == "earlier" and (read(t.text)[0].says_i or read(t.text)[0].says_we)}
    own = [turn for turn in own if turn.group in first]
    for later in (turn for turn in own if turn.part != "earlier"):
        if read(first[later.group].text)[0].values.get("name", set()).isdisjoint(read(later.text)[0].tokens):
            states = [t for t in own if t.kind == later.kind and t.group != later.group and t.part != "look-alike"]
            pairs += [(earlier, later, later.part) for earlier in chance.sample(states, 2)]
    changes = [turn for turn in turns if turn.part == "change" and any(map(str.isdigit, turn.text))]
    return pairs + [(one, other, "change") for one, other in pairwise(changes) if one.group == other.group]


def _rows(
    pairs: list[Case], folds: list[Classifier], meanings: Meanings, *, every_clause: bool = False
) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[int]]:
    """For each pair of statements: its features by words alone, all its features, its label, and its pair of turns."""
    score, meaning = cache(lambda fold, each: folds[fold].score(each)), cache(meanings.of)
    rescore = cache(lambda fold, each: folds[fold].rescore(score(fold, each), meaning(each)))
    plain, rows, labels, owners = [], [], [], []
    for owner, (earlier, later, label) in enumerate(pairs):
        texts = [(earlier.text, later.text)]
        if label != "mismatched" and not every_clause:
            texts.append((earlier.text.lower(), later.text.lower()))
        for first, second in texts:
            is_one = label == "change" and not every_clause
            for old, new in _telling(first, second, meanings) if is_one else product(read(first), read(second)):
                plain.append(features.of_words(score(earlier.group % FOLDS, old), score(later.group % FOLDS, new)))
                scored = rescore(earlier.group % FOLDS, old), rescore(later.group % FOLDS, new)
                rows.append(features.of_words(*scored) + features.of_meaning(*scored, meaning(old), meaning(new)))
                labels.append(label)
                owners.append(owner)
    return np.array(plain, float), np.array(rows, float), np.array(labels), owners


def _fit_network(name: str, rows: np.ndarray, labels: np.ndarray) -> dict[str, np.ndarray]:
    """Several networks, which side by side are one that gives the mean of their log odds."""
    rows = rows[:, 1:]
    mean, spread = rows.mean(axis=0), rows.std(axis=0).clip(0.3)
    counts = np.array([LABEL_WEIGHTS[label] for label in labels])
    networks = [
        MLPClassifier((HIDDEN_UNITS,), solver="lbfgs", alpha=40, max_iter=80, random_state=seed).fit(
            ((rows - mean) / spread).astype(np.float32), labels == "change", sample_weight=counts
        )
        for seed in range(NETWORKS)
    ]
    hidden = np.hstack([network.coefs_[0] for network in networks]) / spread[:, None]
    return {
        f"{name}_in": hidden,
        f"{name}_bias": np.hstack([network.intercepts_[0] for network in networks]) - mean @ hidden,
        f"{name}_out": np.vstack([network.coefs_[1] for network in networks]).ravel() / NETWORKS,
        f"{name}_offset": np.mean([network.intercepts_[1] for network in networks], axis=0),
    }


def _report(name: str, pairs: list[Case], owners: list[int], scores: np.ndarray, *, errors: bool = False) -> None:
    best = np.zeros(len(pairs))
    np.maximum.at(best, owners, scores)
    labels = np.array([label for *_, label in pairs])
    for label in ("change", "look-alike", "mismatched"):
        own = best[labels == label]
        print(f"{name}: {len(own)} {label}, {np.mean(own >= SURE):.1%} sure, {np.mean(own >= UNSURE):.1%} linked")
    for (earlier, later, label), score in zip(pairs, best, strict=True):
        if errors and (score >= SURE) != (label == "change"):
            print(f"  {label} {score:.2f}: {earlier.text} | {later.text}")


if __name__ == "__main__":
    main()
