"""The names of an import's files, in its report. A name can tell of a person, so it goes with the scopes it reached.

Erasing a subject blanks the reports of jobs as a whole, and a report is dropped with its job.
"""

from collections.abc import Sequence
from typing import Any

from django.db.models import Q, QuerySet

from accounts.models import Job, Scope

LISTED = 10
NOTHING_IMPORTED = "Nothing could be imported."


def of_upload(name: str, scope: Scope) -> dict[str, Any]:
    return {"upload": {"name": name, "scope": scope.name}}


def note_members(result: dict[str, Any], names: Sequence[str]) -> None:
    """Whole, since erasure would not know a name that is cut short."""
    if "upload" in result:
        result["upload"] |= {"files": list(names[:LISTED]), "file_count": len(names)}


def forget(jobs: QuerySet[Job]) -> None:
    """Notes and problems begin with a file's name too, and so does the error that quotes the first problem."""
    for job in jobs.filter(result__has_keys=["formats", "problems"]).only("result", "error"):
        result = {name: value for name, value in (job.result or {}).items() if name != "upload"}
        result |= {"notes": [], "problems": [each | {"place": "A file"} for each in result["problems"]]}
        if result != job.result:
            error = NOTHING_IMPORTED if job.error.startswith(NOTHING_IMPORTED) else job.error
            Job.objects.filter(pk=job.pk).update(result=result, error=error)


def forget_in(scopes: Sequence[Scope]) -> None:
    names = [scope.name for scope in scopes]
    reached = Q(result__upload__scope__in=names) | Q(result__scopes__has_any_keys=names)
    forget(Job.objects.filter(reached, team__in={scope.team_id for scope in scopes}))
