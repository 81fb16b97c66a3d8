"""Drafts of what a procedure should become. Making one is slow and changes nothing, so it runs outside
any transaction.
"""

from dataclasses import dataclass, field, replace
from typing import Any

from django.db.models import Max

from accounts.llm import is_configured
from inference.embedding import Embedder, ModelUnavailable
from inference.llm.errors import LlmFailure
from language.secrets import mask
from memories.vectors.current import current_encoder, current_model, open_encoder
from procedures.evolution import llm, local
from procedures.evolution.analysis import analyse
from procedures.evolution.reasons import of_version
from procedures.evolution.rewrites import Rewrite
from procedures.models import Procedure, Run, Version
from procedures.runs import new_failures
from procedures.steps import Failure, Step
from procedures.versions import latest

# The latest ones. Each error is embedded, so this bounds the wait.
FAILURES_READ = 200
WORKER_WAIT_SECONDS = 60


@dataclass(frozen=True)
class Draft:
    base: Version
    # Its new failures are the runs after the first of these ids, up to the second.
    runs_after: int
    runs_up_to: int
    new_failures: int
    steps: list[Step]
    patterns: dict[str, Any]
    method: str = Version.Method.LOCAL
    dropped: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    # The procedure's `updated_at` as a timestamp. Erasing a name moves it on, and adds no version.
    as_of: float = 0

    @property
    def changes_steps(self) -> bool:
        return [step.text for step in self.steps] != [step.text for step in self.base.steps]

    @property
    def reason(self) -> str:
        why = [step.reason for step in self.steps if step.changed_in == self.base.number + 1]
        why += [f"dropped a step ({reason})" for reason in self.dropped.values()]
        return of_version(self.new_failures, why)


def draft(procedure: Procedure, *, in_request: bool, may_use_llm: bool = True) -> Draft:
    base, notes = latest(procedure), list[str]()
    as_of = procedure.updated_at.timestamp()
    after, up_to = procedure.answered_up_to, procedure.runs.aggregate(last=Max("pk"))["last"] or 0
    new = new_failures(procedure).filter(pk__lte=up_to).reverse().values_list("pk", flat=True)[:FAILURES_READ]
    failures = _failures(procedure, set(new), up_to)
    patterns = analyse(base.steps, failures, _embedder(notes, in_request) if failures else None)
    count = sum(failure.is_new for failure in failures)
    unchanged = Draft(base, after, up_to, count, base.steps, patterns.as_json(), notes=notes, as_of=as_of)
    if not count:
        return replace(unchanged, notes=[*notes, "There is no new failure to learn from."])
    if is_configured() and not may_use_llm:
        notes.append("Without the write right the LLM is not asked. The local rules were used.")
    elif is_configured():
        try:
            rewritten = llm.rewrite(procedure.team, base, failures, unchanged.patterns, in_request=in_request)
        except LlmFailure as failure:
            notes.append(f"{failure.message} The local rules were used.")
        else:
            return _with(unchanged, rewritten, Version.Method.LLM)
    return _with(unchanged, Rewrite(local.rewrite(base.steps, failures, patterns, base.number + 1)), unchanged.method)


def patterns_between(procedure: Procedure, base: Version, after: int, up_to: int) -> dict[str, Any]:
    """The patterns of an earlier draft, found again."""
    new = procedure.runs.filter(pk__gt=after, pk__lte=up_to).values_list("pk", flat=True)
    return analyse(base.steps, _failures(procedure, set(new), up_to), _embedder([], in_request=True)).as_json()


def _with(unchanged: Draft, rewritten: Rewrite, method: str) -> Draft:
    changed = replace(unchanged, steps=rewritten.steps, dropped=rewritten.dropped, method=method)
    if changed.changes_steps:
        return changed
    return replace(unchanged, method=method, notes=[*unchanged.notes, "The new failures suggest no further change."])


def _failures(procedure: Procedure, new: set[int], up_to: int) -> list[Failure]:
    """Oldest first."""
    runs = procedure.runs.filter(outcome=Run.Outcome.FAILURE, pk__lte=up_to).order_by("-pk")[:FAILURES_READ]
    return [Failure(run.step_id, mask(run.error), mask(run.fix), is_new=run.pk in new) for run in reversed(list(runs))]


def _embedder(notes: list[str], in_request: bool) -> Embedder | None:
    try:
        # The worker holds a lock on its connection, which a request's way of waiting would give back.
        return (current_encoder() if in_request else open_encoder(current_model(), WORKER_WAIT_SECONDS)).embedder
    except ModelUnavailable:
        notes.append("The embedding model is not ready, so errors were grouped by their words alone.")
        return None
