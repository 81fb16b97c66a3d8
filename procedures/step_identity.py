"""Step matching: telling which steps of an edit are the steps that were there before, so that they keep their ids.
Pure.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from core.text import fold
from procedures.diff import aligned
from procedures.evolution.guard_edits import follow
from procedures.steps import Step

# The share of letter triples that two wordings have in common. "Run tests" and "Run migrations" have a quarter.
CLOSE_IN_PLACE = 0.45
CLOSE_ELSEWHERE = 0.7
# Of a long step, the opening is enough to know it by.
COMPARED_CHARS = 300

_MARKED = re.compile(r"(?P<text>.*\S) \[v(?P<version>[1-9][0-9]{0,8}): (?P<reason>.+)\]", re.DOTALL)


@dataclass(frozen=True)
class Draft:
    """A step as it was sent, with or without its mark."""

    text: str
    id: str = ""


def carry_over(old: Sequence[Step], drafts: Sequence[Draft]) -> list[Step]:
    """By id, then by exact text, then by close wording. An id that is not among the old ones counts for nothing."""
    known = {text: step for step in old for text in (step.marked, step.text)}
    new = [Step(known[draft.text].text) if draft.text in known else _read(draft.text) for draft in drafts]
    pairs = _Pairs()
    places = {step.id: place for place, step in enumerate(old)}
    claims = [(places[draft.id], index) for index, draft in enumerate(drafts) if draft.id in places]
    # Of two that claim one id, the one that still has its text is the original.
    pairs.take(sorted(claims, key=lambda claim: old[claim[0]].text != new[claim[1]].text))
    pairs.take(aligned([step.text for step in old], [step.text for step in new]))
    pairs.take([(i, j) for i, j in pairs.open(len(old), len(new)) if old[i].text == new[j].text])
    pairs.take(_reworded(old, new, pairs))
    return follow(old, [_revised(old[pairs[j]], step) if j in pairs else step for j, step in enumerate(new)])


class _Pairs(dict[int, int]):
    """From a new step's index to the old one's."""

    def take(self, offers: Sequence[tuple[int, int]]) -> None:
        taken = set(self.values())
        for old, new in offers:
            if old not in taken and new not in self:
                self[new] = old
                taken.add(old)

    def open(self, old_count: int, new_count: int) -> list[tuple[int, int]]:
        free = sorted(set(range(old_count)) - set(self.values()))
        return [(old, new) for new in range(new_count) if new not in self for old in free]


def _read(text: str) -> Step:
    mark = _MARKED.fullmatch(text) if text.endswith("]") else None
    return Step(mark["text"], reason=mark["reason"], changed_in=int(mark["version"])) if mark else Step(text)


def _revised(old: Step, new: Step) -> Step:
    return old if old.text == new.text else replace(old, text=new.text, reason=new.reason, changed_in=new.changed_in)


def _reworded(old: Sequence[Step], new: Sequence[Step], pairs: _Pairs) -> list[tuple[int, int]]:
    """The likeliest first. Two steps are in the same place when they follow the same known step."""
    taken = set(pairs.values())
    old_after = _anchors(len(old), lambda index: index if index in taken else None)
    new_after = _anchors(len(new), pairs.get)
    old_triples, new_triples = [_triples(step.text) for step in old], [_triples(step.text) for step in new]
    offers = []
    for i, j in pairs.open(len(old), len(new)):
        likeness = 2 * len(old_triples[i] & new_triples[j]) / (len(old_triples[i]) + len(new_triples[j]) or 1)
        if likeness >= (CLOSE_IN_PLACE if old_after[i] == new_after[j] else CLOSE_ELSEWHERE):
            offers.append((-likeness, abs(i - j), i, j))
    return [(i, j) for *_, i, j in sorted(offers)]


def _anchors(count: int, known: Callable[[int], int | None]) -> list[int]:
    anchors = [-1]
    for index in range(count):
        anchor = known(index)
        anchors.append(anchors[-1] if anchor is None else anchor)
    return anchors


def _triples(text: str) -> set[str]:
    padded = f" {fold(text[:COMPARED_CHARS])} "
    return {padded[start : start + 3] for start in range(len(padded) - 2)}
