"""Fits the model of a statement's topic, and writes memories/updates/topics.npz.

python -m benchmarks.fit_topics
"""

import os
import re
from collections import Counter

import django
import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "config.settings")
django.setup()

from benchmarks import labelled  # noqa: E402
from language.terms import words  # noqa: E402
from memories.updates import topics  # noqa: E402
from memories.updates.detection import LEAST_STATES  # noqa: E402
from memories.updates.statements import statement  # noqa: E402

TYPICAL_TERMS = 4
_CAREFUL = re.compile(r"\b[A-Z][a-z]* [a-z]")
_INSIDE = re.compile(r"(?<=[a-z] )[A-Za-z]+\b(?![-_./@]\w)")


def main() -> None:
    groups, descriptions = labelled.read_groups()
    groups = [group for group in groups if not group.is_test]
    kinds = {text: group.kind for group in groups for text in (group.earlier, *group.changes, *group.look_alikes)}
    kinds |= {word: kind for kind, typical in descriptions.items() for word in typical}
    states = {text: group.kind != "record" for group in groups for text in (group.earlier, *group.changes)}
    states |= {text: False for thread in labelled.read_threads() for text in thread} | _stating(is_test=False)
    states |= {text: False for number, text in enumerate(labelled.read_talk(), 1) if number % 3}

    states |= {
        each.text[each.start : each.end]: True for each in labelled.read_profile_cases()[::2] if each.label != "none"
    }

    said = {text: statement(text) for text in kinds | states}
    vectorizer = DictVectorizer().fit([dict.fromkeys(each.wording(), 1.0) for each in said.values()])
    vocabulary = vectorizer.feature_names_

    def fit(labels: dict[str, bool] | dict[str, str], scale: list[float], strength: float) -> np.ndarray:
        table = vectorizer.transform([dict.fromkeys(said[text].wording(), 1.0) for text in labels])
        model = LogisticRegression(C=strength, solver="newton-cg", class_weight="balanced")
        model.fit(table.multiply(np.array(scale)), list(labels.values()))
        return np.vstack([model.intercept_, model.coef_.T * np.array(scale)[:, None]])

    # The classes count for more than single words. That a name occurs says little, as people greet by name.
    by_class = [(1 + word.startswith(("cue:", "value:"))) * float(word != "value:name") for word in vocabulary]
    by_term = [float(word.startswith(("term:", "value:")) and word != "value:name") for word in vocabulary]
    counts = Counter(term for each in said.values() for term in each.terms)
    in_kinds = Counter(term for text in kinds for term in said[text].terms)
    names = sorted(set(kinds.values()))
    stated = [Counter(t for text in kinds if kinds[text] == name for t in sorted(said[text].terms)) for name in names]
    typical = [[term for term, count in terms.most_common() if count > 0.4 * in_kinds[term]] for terms in stated]
    np.savez_compressed(
        topics.WEIGHTS,
        vocabulary=np.array([topics.ALWAYS, *vocabulary]),
        words=np.hstack([fit(states, by_class, 0.3), fit(kinds, by_term, 8)]).astype(np.float16),
        terms=np.array(sorted(counts)),
        rarity=np.array([max(0, 1 - np.log(counts[term]) / np.log(300)) for term in sorted(counts)], np.float16),
        common=np.array(_common_terms()),
        kinds=np.array(names),
        typical_terms=np.array([" ".join(terms[:TYPICAL_TERMS]) for terms in typical]),
    )
    for wanted, name in ((True, "statements"), (False, "small talk")):
        texts = [text for text, is_stating in _stating(is_test=True).items() if is_stating == wanted]
        passed = [topics.fitted().topic(statement(text)).states >= LEAST_STATES for text in texts]
        print(f"Of the held-out {name}, {np.mean(passed):.1%} of {len(passed)} are compared.")


def _common_terms() -> list[str]:
    """Those that mostly stand in lower case, among words in the middle of lines that are typed with care."""
    lower, capital = Counter[str](), Counter[str]()
    for path in sorted(labelled.DATA.rglob("*.txt")):
        for line in filter(_CAREFUL.search, path.read_text().splitlines()):
            for word in words(" ".join(_INSIDE.findall(line))):
                (lower if word.typed.islower() else capital)[word.term] += 1
    return sorted(lower - capital)


def _stating(*, is_test: bool) -> dict[str, bool]:
    remarks = (each for life in labelled.read_lives() if life.is_test == is_test for each in life.remarks)
    return {each.text: each.part != "-" or each.profile_label != "none" for each in remarks if each.part != "~"}


if __name__ == "__main__":
    main()
