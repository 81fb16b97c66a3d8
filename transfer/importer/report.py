"""The import report. It lives in the job's result, so it holds counts, places and file names but no content."""

from collections.abc import Mapping
from typing import Any

from accounts.models import Job
from core.text import clean, shorten

LISTED_PROBLEMS = 200
LISTED_SCOPES = 1_000
# Of those that share a note.
NAMED_FILES = 5

_SET_ASIDE = (
    "Some scopes are set aside, as you may not write them, their member has not joined, or their name is taken in "
    "another case. Once an admin imports the file again with that mended, their records move to where they were."
)
_ELSEWHERE = '{:,} of its records lie in other scopes than these, and stay there. The "move" option moves them.'
_WITHHELD = {
    "grant": 'Grants that would widen somebody\'s rights are left out. The "grants" option restores them.',
    "retention": (
        "Retention periods that would erase memories now, or reach some that were here before, are left out. "
        'The "retention" option restores them.'
    ),
}
_DOOMED = (
    "Some memories are older than the retention period that their scope has here, and will be erased. "
    "Lift it to keep them."
)


def empty_result(*, dry_run: bool) -> dict[str, Any]:
    return {
        "dry_run": dry_run,
        **dict.fromkeys(("imported", "skipped", "already_there", "moved", "problem_count"), 0),
        **{name: [] for name in ("problems", "notes", "degraded", "destinations", "settings")},
        **{name: {} for name in ("kinds", "formats", "scopes")},
    }


def settle(job: Job) -> None:
    """However an import fails, its report counts what it has stored. A restore keeps its counts apart until it ends."""
    if job.state == Job.State.FAILED and "restoring" in job.plan:
        # Not the counts in hand, which may include a batch that was rolled back.
        job.refresh_from_db(fields=["plan", "result"])
        Report(job.result or {}).add_restored(job.plan.pop("restoring", {}), "")
        job.save(update_fields=["plan", "result"])


class Report:
    def __init__(self, result: dict[str, Any]) -> None:
        self.result = result

    def imported(self, kind: str, scope: str) -> None:
        self.result["imported"] += 1
        self.count("kinds", kind)
        if scope in self.result["scopes"] or len(self.result["scopes"]) < LISTED_SCOPES:
            self.count("scopes", scope)

    def skipped(self, count: int = 1) -> None:
        self.result["skipped"] += count

    def already_there(self) -> None:
        self.skipped()
        self.result["already_there"] += 1

    def count(self, table: str, name: str, count: int = 1) -> None:
        self.result[table][name] = self.result[table].get(name, 0) + count

    def problem(self, place: str, why: str) -> None:
        self.result["problem_count"] += 1
        if len(self.result["problems"]) < LISTED_PROBLEMS:
            self.result["problems"].append({"place": shorten(clean(place), 300), "why": shorten(clean(why), 600)})

    def note(self, text: str, file: str = "") -> None:
        if file:
            named = sum(note.endswith(f": {text}") for note in self.result["notes"])
            text = f"{shorten(clean(file), 300) if named < NAMED_FILES else 'Further files'}: {text}"
        if text not in self.result["notes"]:
            self.result["notes"].append(text)

    def add_restored(self, state: Mapping[str, Any], prefix: str) -> None:
        """The outcome of restoring one of Brainkeep's own exports."""
        self.result["imported"] += state.get("imported", 0)
        self.skipped(state.get("skipped", 0))
        self.result["already_there"] += state.get("skipped", 0)
        for kind, count in state.get("kinds", {}).items():
            self.count("kinds", kind, count)
        problems = state.get("problems", [])
        for problem in problems:
            self.problem(prefix + problem["place"], problem["why"])
        self.result["problem_count"] += max(state.get("problem_count", 0) - len(problems), 0)
        self._add_places(state)

    def _add_places(self, state: Mapping[str, Any]) -> None:
        result = self.result
        result["moved"] = result.get("moved", 0) + state.get("moved", 0)
        result["settings"] = [*result.get("settings", []), *state.get("settings", [])][:LISTED_SCOPES]
        rows = [{"from": name, **row} for name, row in sorted(state.get("destinations", {}).items())]
        result["destinations"] = [*result.get("destinations", []), *rows][:LISTED_SCOPES]
        for row in rows:
            if row["imported"] and len(result["scopes"]) < LISTED_SCOPES:
                self.count("scopes", row["to"], row["imported"])
        if state.get("sets_aside"):
            self.note(_SET_ASIDE)
        if count := state.get("elsewhere"):
            self.note(_ELSEWHERE.format(count))
        for kind in state.get("withheld", {}):
            self.note(_WITHHELD[kind])
        if state.get("is_doomed"):
            self.note(_DOOMED)
