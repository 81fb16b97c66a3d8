"""The features of a pair of statements, from which the classifier tells whether the later changes the earlier."""

from dataclasses import dataclass

import numpy as np

from memories.updates.statements import CUES, SHORT_WORDS, Statement

OF_CHANGE = frozenset({"now", "swap", "end", "start", "amount", "correction"})
# Just short of a sure link.
UNSURE_AT_MOST = 0.45


@dataclass(frozen=True, eq=False)
class Scored:
    """A statement, and what its words alone say of it."""

    statement: Statement
    # Log odds: that it tells of a change, and that it says how something stands, as against small talk.
    changes: float
    states: float
    # The probability of each kind of attribute: home, job, diet and so on.
    kinds: np.ndarray
    # How rare each of its terms is, from 0 to 1.
    rarity: dict[str, float]

    def weight(self, terms: frozenset[str]) -> float:
        return sum(self.rarity[term] for term in terms)


@dataclass(frozen=True)
class Meaning:
    """What the embedding model says of a statement, on scales that do not depend on the model."""

    # The product of two is their closeness, in spreads of that between unrelated texts.
    topic: np.ndarray
    # Its closeness to each kind of attribute.
    kinds: np.ndarray
    # And to each of some hundred sample sentences.
    samples: np.ndarray


def of_words(earlier: Scored, later: Scored) -> list[float]:
    """The first is the most that the pair's probability may be."""
    old, new = earlier.statement, later.statement
    shared = old.terms & new.terms
    sorts = old.values.keys() & new.values.keys()
    differing = {sort for sort in sorts if new.values[sort] - old.values[sort]}
    old_names, new_names = old.values.get("name", set()), new.values.get("name", set())
    units = old.numbers.keys() & new.numbers.keys()
    opening = next((at for at, (a, b) in enumerate(zip(old.tokens, new.tokens, strict=False)) if a != b), 0)
    backwards = zip(reversed(old.tokens[opening:]), reversed(new.tokens[opening:]), strict=False)
    ending = next((at for at, (a, b) in enumerate(backwards) if a != b), 0)
    missing_subject = old.subject - new.terms or new.subject - old.terms
    old_frame, new_frame = _frame(old), _frame(new)
    contrasts = has_another_value(earlier, later)
    restates = opening >= 2 or ending >= 2 or (bool(old_frame) and (old_frame <= new.terms or new_frame <= old.terms))
    return [
        _ceiling(earlier, later, contrasts=contrasts, restates=restates and not new.terms <= old.terms),
        contrasts,
        min(len(old.tokens), 30) / 10,
        min(len(new.tokens), 30) / 10,
        "musing" in old.cues,
        old.is_event and "date" in old.values,
        new.is_event and "date" in new.values,
        later.changes,
        later.states,
        earlier.changes,
        earlier.states,
        earlier.kinds.argmax() == later.kinds.argmax(),
        min(earlier.states, later.states, 2),
        max(later.changes, 0),
        float(np.sqrt(earlier.kinds * later.kinds).sum()),
        float(earlier.kinds @ later.kinds),
        min(earlier.weight(shared), 3),
        max((earlier.rarity[term] for term in shared), default=0),
        len(shared) / len(old.terms or " "),
        len(shared) / len(new.terms or " "),
        len(old_frame & new.terms) / len(old_frame or " "),
        len(new_frame & old.terms) / len(new_frame or " "),
        # The same words around another value: "The standup is at 10".
        bool(old_frame) and old_frame == new_frame and bool(differing),
        bool(old_frame) and old_frame <= new.terms and bool(differing),
        min(opening, 4),
        opening >= 2 and bool(old.subject) and old.subject == new.subject,
        new.terms <= old.terms,
        bool(differing - {"name"}),
        "name" in differing,
        bool(sorts - differing - {"name"}),
        bool(old.values.keys() - sorts - {"name"}),
        not old_names.isdisjoint(new.tokens) or not new_names.isdisjoint(old.tokens),
        any(old.numbers[unit] != new.numbers[unit] for unit in units if unit[0] == "_"),
        any(old.numbers[unit] != new.numbers[unit] for unit in units if unit[0] != "_"),
        *_subject_features(old, new),
        *_subject_features(new, old),
        # Two subjects that differ in one word are two things: "the tax report" and "the grant report".
        bool(old.subject - new.terms) and bool(new.subject - old.terms),
        any(term[-1].isdigit() for term in old.subject - new.terms),
        (old.says_i or old.says_we) and (new.says_i or new.says_we),
        "relative" in new.cues and any(CUES["relative"].fullmatch(term) for term in new.subject - old.terms),
        ("negation" in old.cues) != ("negation" in new.cues),
        min(len(new.cues & OF_CHANGE), 2),
        *(cue in new.cues for cue in CUES),
        "unreal" in old.cues,
        bool(old.cues & {"past", "passing"}),
        bool(old.values),
        "name" in new.values,
        min(len(old.terms - new.terms), 4),
        min(len(new.terms - old.terms), 4),
        # One stretch of words is replaced by another, and the rest stays.
        min(ending, 3),
        (opening + ending) / max(len(old.tokens), len(new.tokens)),
        bool(differing) and not missing_subject,
        old.is_event,
        new.is_event,
        # How far they agree on each kind, since a second home replaces the first, and a second pet does not.
        *np.sqrt(earlier.kinds * later.kinds).tolist(),
    ]


def has_another_value(earlier: Scored, later: Scored) -> bool:
    """Beside words that they share, the later gives another number, time or date."""
    old, new = earlier.statement, later.statement
    differs = any(new.values.get(sort, values) - values for sort, values in old.values.items() if sort != "name")
    return differs and earlier.weight(old.terms & new.terms) >= 1


def _ceiling(earlier: Scored, later: Scored, *, contrasts: bool, restates: bool) -> float:
    """Real talk has thousands of close pairs to each change, and some fool the network. So a link needs grounds."""
    old, new = earlier.statement, later.statement
    stands = min(earlier.states, later.states)
    is_plain = "musing" not in old.cues | new.cues and not (old.is_event and "date" in old.values)
    is_short = max(len(old.tokens), len(new.tokens)) <= SHORT_WORDS
    is_one_kind = earlier.kinds @ later.kinds > 0.3
    shares_a_unit = any(old.numbers[unit] != new.numbers[unit] for unit in old.numbers.keys() & new.numbers.keys())
    if contrasts and later.changes > -0.5 and (shares_a_unit or (is_short and is_one_kind)):
        return 1
    if contrasts and later.changes > 1 and earlier.weight(old.terms & new.terms) >= 2:
        return 1
    is_tied = is_one_kind or (is_short and earlier.weight(old.terms & new.terms) >= 0.7)
    if is_plain and is_tied and later.changes > 0 and stands > -2 and max(earlier.states, later.states) > 0:
        return 1
    if is_plain and stands > -0.7 and earlier.states + later.states > 1:
        return 1 if is_short and (restates or later.changes > -1) else UNSURE_AT_MOST
    return UNSURE_AT_MOST if contrasts or (is_plain and stands > -1.5 and later.changes > 0) else 0


def of_meaning(earlier: Scored, later: Scored, old: Meaning, new: Meaning) -> list[float]:
    old_kinds, new_kinds = softmax(1.5 * old.kinds), softmax(1.5 * new.kinds)
    old_joint, new_joint = _joint(old_kinds, earlier.kinds), _joint(new_kinds, later.kinds)
    return [
        # Beyond this, two texts only say the same thing.
        min(float(old.topic @ new.topic), 7),
        float(np.sqrt(old_kinds * new_kinds).sum()),
        float(np.sqrt(old_joint * new_joint).sum()),
        float(old_joint @ new_joint),
        float(np.minimum(old.kinds, new.kinds).max()),
        float(old_joint @ new.kinds),
    ]


def softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max())
    return powers / powers.sum()


def _joint(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return one * other / (one @ other)


def _frame(statement: Statement) -> frozenset[str]:
    """Its terms that are no value. A stem is taken for the value that it begins."""
    values = [value for each in statement.values.values() for value in each]
    return frozenset(
        term
        for term in statement.terms
        if term in statement.subject
        or not (term == "now" or term[0].isdigit() or any(value.startswith(term[:5]) for value in values))
    )


def _subject_features(one: Statement, other: Statement) -> list[float]:
    missing = len(one.subject - other.terms) / len(one.subject or " ")
    return [bool(one.subject), missing, missing * one.has_bare_subject, one.says_i]
