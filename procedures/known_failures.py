"""Known failures: each trouble that a procedure has had, with what fixed it. They are drawn from its runs, masked."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import datetime

from django.db.models import F, Q
from django.utils.text import Truncator

from core.database import fetch
from language.masking import masking
from language.terms import count_terms
from procedures.evolution.clusters import gist
from procedures.failures import WORDINGS, Group, group_failures
from procedures.models import KnownFailure, Procedure, Run, Version
from procedures.steps import Failure

# The latest runs with an error, and as many again with a fix, so that a flood of one error buries no fix.
RUNS_READ = 200
FIXES_KEPT = 4
FIX_CHARS = 2_000

# A later run got past the step if it succeeded, or failed further on in the same version.
_PASSES_SQL = """
    SELECT known.id, count(later.id) FROM procedures_knownfailure known
    JOIN procedures_run last ON last.id = known.last_run_id
    JOIN procedures_run later ON later.procedure_id = known.procedure_id AND later.id >= last.id
        AND (later.outcome = 'success' OR (later.version_id = last.version_id AND later.step > last.step))
    WHERE known.id = ANY(%s::bigint[]) GROUP BY 1
"""


@dataclass(frozen=True)
class Known:
    """A known failure, as it is shown."""

    id: str
    procedure: Procedure
    slug: str
    scope: str
    step: int | None
    step_id: str
    step_text: str
    error: str
    fix: str
    earlier_fixes: list[str]
    count: int
    last_at: datetime
    passes_since: int
    fix_worked: bool | None
    destructive: bool


@masking()
def read_failures(procedure: Procedure, new: Collection[int] = (), up_to: int | None = None) -> list[Failure]:
    """Oldest first, and masked. One at a guard counts against the step that it protects."""
    runs = procedure.runs.order_by("-pk") if up_to is None else procedure.runs.filter(pk__lte=up_to).order_by("-pk")
    troubled = runs.filter(Q(outcome=Run.Outcome.FAILURE) | ~Q(error="")).values("pk")[:RUNS_READ]
    read = list(runs.filter(Q(pk__in=troubled) | Q(pk__in=runs.exclude(fix="").values("pk")[:RUNS_READ])).reverse())
    versions = Version.objects.in_bulk({run.version_id for run in read})
    owners = {step.id: step.guards or step.id for version in versions.values() for step in version.steps}
    return [
        Failure(
            owners.get(run.step_id, ""),
            run.error,
            run.fix,
            is_new=run.pk in new,
            run_id=run.pk,
            version=versions[run.version_id].number,
            overcome=run.outcome == Run.Outcome.SUCCESS,
        )
        for run in read
    ]


@masking()
def index_failures(procedure: Procedure) -> None:
    """For a locked procedure, whenever its runs or steps have changed. A row keeps its vector while its text stays."""
    standing = {row.first_run_id: row for row in procedure.known_failures.defer("vector")}
    groups = group_failures(read_failures(procedure))
    steps = {step.id: step.text for step in procedure.versions.get(number=procedure.version).steps} if groups else {}
    for group in groups:
        first = group.incidents[0].failure.run_id
        fields, row = _fields(group, steps.get(group.step_id, "")), standing.pop(first, None)
        if row is None:
            place = {"team_id": procedure.team_id, "scope_id": procedure.scope_id, "procedure": procedure}
            KnownFailure.objects.create(first_run_id=first, **place, **fields)
        elif changed := {name: value for name, value in fields.items() if getattr(row, name) != value}:
            stale = {"model_id": None, "vector": None} if changed.keys() & {"error", "fixes"} else {}
            KnownFailure.objects.filter(pk=row.pk).update(**changed, **stale)
    if standing:
        KnownFailure.objects.filter(pk__in=[row.pk for row in standing.values()]).delete()


def _fields(group: Group, step_text: str) -> dict[str, object]:
    fixed = group.fixed[:FIXES_KEPT]
    fixes = [Truncator(each.failure.fix.strip()).chars(FIX_CHARS) for each in fixed]
    errors = "\n".join(each.error for each in [group.lead, *list(group.wordings.values())[-WORDINGS:]])
    first_fixed = next((each for each in group.incidents if fixed and each.fix.key == fixed[0].fix.key), None)
    return {
        "last_run_id": group.incidents[-1].failure.run_id,
        "step_id": group.step_id,
        "error": gist(group.lead.failure.error),
        "fixes": fixes,
        "count": len(group.incidents),
        "came_back": first_fixed not in (None, group.incidents[-1]),
        "destructive": any(each.fix.is_destructive for each in fixed),
        "error_terms": list(count_terms(errors)),
        "terms": list(count_terms("\n".join([errors, *fixes, step_text]))),
    }


@masking()
def describe(rows: Iterable[KnownFailure]) -> list[Known]:
    """In the order given, and in the same number of queries however many they are."""
    if not (ids := [row.pk for row in rows]):
        return []
    found = KnownFailure.objects.select_related("procedure__scope").defer("vector", "terms", "error_terms")
    full = found.annotate(uid=F("first_run__uid"), last_at=F("last_run__created_at")).in_bulk(ids)
    standing = Version.objects.filter(
        procedure__in={row.procedure_id for row in full.values()}, number=F("procedure__version")
    )
    steps = {
        (version.procedure_id, step.id): (number, step.text)
        for version in standing
        for number, step in enumerate(version.steps, 1)
    }
    passes = dict(fetch(_PASSES_SQL, [ids]))
    described = []
    for row in (full[pk] for pk in ids if pk in full):
        step, step_text = steps.get((row.procedure_id, row.step_id), (None, ""))
        is_tried = row.fixes and (row.pk in passes or row.came_back)
        known = Known(
            id=str(row.uid),
            procedure=row.procedure,
            slug=row.procedure.slug,
            scope=row.procedure.scope.name,
            step=step,
            step_id=row.step_id if step else "",
            step_text=step_text,
            error=row.error,
            fix=row.fixes[0] if row.fixes else "",
            earlier_fixes=row.fixes[1:],
            count=row.count,
            last_at=row.last_at,
            passes_since=passes.get(row.pk, 0),
            fix_worked=row.pk in passes if is_tried else None,
            destructive=row.destructive,
        )
        described.append(known)
    return described


def of_procedures(procedures: Collection[Procedure]) -> dict[int, list[Known]]:
    """By the procedure's id. Each list goes by step, and then from the most frequent."""
    found: dict[int, list[Known]] = {procedure.pk: [] for procedure in procedures}
    if not found:
        return found
    rows = KnownFailure.objects.filter(procedure__in=procedures).only("pk").order_by("-count", "-last_run")
    for known in sorted(describe(rows), key=lambda known: (known.step is None, known.step)):
        found[known.procedure.pk].append(known)
    return found
