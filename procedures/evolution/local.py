"""Evolution without an LLM: guards around the steps that failed. The author's own steps never change. Pure."""

from collections import defaultdict
from dataclasses import replace
from itertools import pairwise

from core import limits
from procedures.evolution import guard_text, lessons
from procedures.evolution.analysis import Patterns, owners
from procedures.evolution.examples import OTHER
from procedures.evolution.fixes import best_fix, is_retry
from procedures.evolution.reasons import NO_ERROR, WITH_FIX, counted
from procedures.evolution.retries import forbids_retry, without_retry
from procedures.steps import Failure, Step

# A step that needs more than this needs a person to rethink it.
MAX_GUARDS_PER_STEP = 4
RETRY = "retry"
NO_RETRY = "no retry"
CHECKPOINT = "checkpoint"
BANNED = "a recorded fix forbids retrying"
# Begins the kind of a guard for failures that named no step. It hangs on the first step.
AT_START = "start: "


class _Draft:
    def __init__(self, steps: list[Step], version: int) -> None:
        self.steps = list(steps)
        self.version = version
        self.never_retried: set[str] = set()

    def guard(self, step: Step, kind: str) -> Step | None:
        return next((one for one in self.steps if (one.guards, one.guard_kind) == (step.id, kind)), None)

    def put(self, step: Step, kind: str, text: str, reason: str, things: str = "") -> bool:
        """Adds the guard or revises it in place. Says whether that changed anything."""
        if standing := self.guard(step, kind):
            if standing.text != text:
                revised = replace(standing, text=text, reason=reason, changed_in=self.version, guard_things=things)
                self.steps[self.steps.index(standing)] = revised
            return standing.text != text
        if not self._make_room(step, kind):
            return False
        guard = Step(text, reason=reason, changed_in=self.version, guards=step.id, guard_kind=kind, guard_things=things)
        self.steps.insert(self._place(step, kind), guard)
        return True

    def _make_room(self, step: Step, kind: str) -> bool:
        guards = sum(one.guards == step.id for one in self.steps)
        if guards < MAX_GUARDS_PER_STEP and len(self.steps) < limits.STEPS:
            return True
        general = self.guard(step, CHECKPOINT) or self.guard(step, RETRY)
        if general is None and kind.endswith(NO_RETRY):
            general = next((one for one in self.steps if one.guards == step.id and not _is_ban(one)), None)
        if general is None or kind in (CHECKPOINT, RETRY):
            return False
        self.steps.remove(general)
        return True

    def _place(self, step: Step, kind: str) -> int:
        if kind.startswith(AT_START):
            return 0
        if kind == CHECKPOINT:
            return max(self.steps.index(step), self.steps.index(self.guard(step, RETRY) or step)) + 1
        return self.steps.index(step) + (kind == RETRY)


def rewrite(steps: list[Step], failures: list[Failure], patterns: Patterns, next_version: int) -> list[Step]:
    """Failures come oldest first. The answer equals `steps` where they call for nothing."""
    owner = owners(steps)
    own = [step for step in steps if not step.guards]
    grouped: dict[str, dict[str, list[Failure]]] = defaultdict(lambda: defaultdict(list))
    draft = _Draft(steps, next_version)
    _forbid_retries(draft, failures)
    for failure in failures:
        # In a procedure of one step, a failure can be nowhere else.
        nowhere = own[0].id if len(own) == 1 else ""
        if (place := owner.get(failure.step_id) if failure.step_id else nowhere) is not None:
            if forbids_retry(failure.fix) or place in draft.never_retried:
                failure = replace(failure, fix=without_retry(failure.fix))
            grouped[place][patterns.cluster_of.get(failure.error, OTHER).partition(":")[0]].append(failure)
    due = {place: _due(by_kind, patterns) for place, by_kind in grouped.items()}

    telling = {place: _without_one_offs(by_kind) for place, by_kind in due.items()}
    chosen = telling if any(telling.values()) else due
    for step in own:
        _protect(draft, step, chosen.get(step.id, {}), patterns)
    for step, following in pairwise(own):
        if due.get(step.id) and due.get(following.id):
            text = guard_text.checkpoint(step.text, following.text)
            draft.put(step, CHECKPOINT, text, "brittle chain, both steps failed")
    for kind, group in due.get("", {}).items():
        fix = "" if is_retry(fix := best_fix(group)) else fix
        if own and (fix or kind != OTHER):
            _precheck(draft, own[0], kind, group, patterns, at_start=True)
    return draft.steps


def respect_bans(steps: list[Step], failures: list[Failure], next_version: int) -> tuple[list[Step], set[str]]:
    """The steps with each recorded ban on retrying in force, and the ids of those that must not be retried."""
    draft = _Draft(steps, next_version)
    _forbid_retries(draft, failures)
    return draft.steps, draft.never_retried


def _forbid_retries(draft: _Draft, failures: list[Failure]) -> None:
    """A ban outranks any fix that says to retry, however old it is. One that names no step holds for all."""
    owner, own = owners(draft.steps), [step for step in draft.steps if not step.guards]
    nowhere = own[0].id if len(own) == 1 else ""
    bans = {owner.get(one.step_id) if one.step_id else nowhere: one for one in failures if forbids_retry(one.fix)}
    for_all = "" in bans or any(step.guard_kind == AT_START + NO_RETRY for step in draft.steps)
    for step in own:
        if for_all or step.id in bans or draft.guard(step, NO_RETRY) or forbids_retry(step.text):
            draft.never_retried.add(step.id)
            _take_out_retries(draft, step)
        if step.id in bans:
            draft.put(step, NO_RETRY, guard_text.no_retry(step.text, bans[step.id].fix), BANNED)
    if "" in bans and own:
        draft.put(own[0], AT_START + NO_RETRY, guard_text.no_retry(None, bans[""].fix), BANNED)


def _take_out_retries(draft: _Draft, step: Step) -> None:
    for guard in [one for one in draft.steps if one.guards == step.id]:
        opening = guard_text.opening(None if guard.guard_kind.startswith(AT_START) else step.text)
        if guard.guard_kind == RETRY:
            draft.steps.remove(guard)
        elif guard.text.startswith(opening):
            if left := lessons.without_retries(guard, opening):
                draft.put(step, guard.guard_kind, left[0], BANNED, left[1])
            else:
                draft.steps.remove(guard)


def _is_ban(guard: Step) -> bool:
    return guard.guard_kind.endswith(NO_RETRY)


def _due(by_kind: dict[str, list[Failure]], patterns: Patterns) -> dict[str, list[Failure]]:
    """The kinds with a new failure, the most frequent first."""
    due = {kind: group for kind, group in by_kind.items() if _new(group)}
    if OTHER in due:
        # Of unknown errors without a fix, one at most is worth a check.
        new = [failure for failure in reversed(due[OTHER]) if failure.is_new]
        leads = [one for one in new if best_fix([one])] or [max(new, key=lambda one: bool(one.error.strip()))]
        clusters = {patterns.cluster_of.get(lead.error) for lead in leads}
        due[OTHER] = [failure for failure in due[OTHER] if patterns.cluster_of.get(failure.error) in clusters]
    return dict(sorted(due.items(), key=lambda entry: -_new(entry[1])))


def _without_one_offs(due: dict[str, list[Failure]]) -> dict[str, list[Failure]]:
    """An unknown error, seen once and with no fix, makes a guard that says little. It can wait until it returns."""
    return {kind: group for kind, group in due.items() if kind != OTHER or len(group) > 1 or best_fix(group)}


def _protect(draft: _Draft, step: Step, due: dict[str, list[Failure]], patterns: Patterns) -> None:
    to_retry: dict[str, list[Failure]] = {}
    for kind, group in due.items():
        fix = best_fix(group)
        if is_retry(fix):
            to_retry[kind] = group
        elif fix or any(failure.error.strip() for failure in group):
            if not _precheck(draft, step, kind, group, patterns) and kind in guard_text.TRANSIENT:
                to_retry[kind] = group
        elif len(due) == 1 and not draft.guard(step, CHECKPOINT):
            draft.put(step, CHECKPOINT, guard_text.checkpoint(step.text, None), f"{_reason(kind, group)}, {NO_ERROR}")
    if to_retry and step.id not in draft.never_retried:
        standing = draft.guard(step, RETRY)
        covered = [kind for kind, how in guard_text.TRANSIENT.items() if standing and how in standing.text]
        reason = ", ".join(_reason(kind, group) for kind, group in to_retry.items())
        draft.put(step, RETRY, guard_text.retry(step.text, [*covered, *to_retry]), reason)


def _precheck(
    draft: _Draft, step: Step, kind: str, group: list[Failure], patterns: Patterns, at_start: bool = False
) -> bool:
    guard_kind, opening = AT_START * at_start + kind, guard_text.opening(None if at_start else step.text)
    learnt = lessons.learn(draft.guard(step, guard_kind), opening, kind, group, patterns.cluster_of)
    if learnt is None:
        return False
    text, things = learnt
    return draft.put(step, guard_kind, text, _reason(kind, group) + f", {WITH_FIX}" * bool(best_fix(group)), things)


def _new(group: list[Failure]) -> int:
    return sum(failure.is_new for failure in group)


def _reason(kind: str, group: list[Failure]) -> str:
    return counted(_new(group), kind)
