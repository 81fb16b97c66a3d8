"""Upkeep reports of what a run would do or did: first in ids, which a receipt may hold, and then with the memories'
words.
"""

from typing import Any

from accounts.models import Scope
from core.text import shorten
from core.turns import giving_way
from language.masking import masking
from memories.models import Memory, UpkeepRun
from memories.upkeep import derived
from memories.upkeep.extracts import summarize
from memories.upkeep.plans import READ_ROWS, Plan
from memories.upkeep.runs import RunResult

PREVIEW_CHARS = 120

Report = dict[str, Any]


def of_plan(plan: Plan) -> Report:
    report = _in_ids(plan) | {"dry_run": True, "run": None}
    for cluster, members in zip(report["clusters"], giving_way(plan.clusters), strict=True):
        cluster.update(summary=None, content=summarize(members)["content"])
    return report


def of_run(applied: RunResult) -> Report:
    report = _in_ids(applied.plan) | {"dry_run": False, "run": str(applied.run.uid) if applied.run else None}
    for cluster, summary in zip(report["clusters"], applied.summaries, strict=True):
        cluster.update(summary=str(summary.uid))
    return report


@masking()
def with_words(report: Report, scope: Scope) -> Report:
    """What has left the scope since is shown with no words."""
    report = {"spared": [], "facts": [], **report}
    clusters = report["clusters"]
    entries = [*report["pruned"], *report["stale"], *report["duplicates"], *report["spared"]]
    entries += [each["kept"] for each in report["duplicates"]]
    entries += [member for cluster in clusters for member in cluster["members"]]
    rows = Memory.objects.filter(team=scope.team_id, scope_id=scope.pk or 0)
    named = rows.filter(uid__in={entry["id"] for entry in entries})
    found = {
        str(each.uid): (shorten(each.content, PREVIEW_CHARS), each.importance, each.usage.last_recalled_at)
        for each in giving_way(named.select_related("usage").defer("terms", "metadata").iterator(READ_ROWS))
    }
    for entry in entries:
        entry["preview"], entry["importance"], entry["last_recalled_at"] = found.get(entry["id"], ("", None, None))
    made = rows.filter(uid__in=[cluster["summary"] for cluster in clusters if cluster["summary"]])
    contents = {str(each.uid): each.content for each in made.only("uid", "title", "content")}
    for cluster in clusters:
        cluster.setdefault("content", contents.get(cluster["summary"], ""))
    changes = [derived.FactChange(**change) for change in report["facts"]]
    return report | {"scope": scope.name, "facts": derived.facts().describe(scope.pk or 0, changes)}


def _in_ids(plan: Plan) -> Report:
    old = [_entry(memory) for memory in plan.old]
    pruning = plan.operation == UpkeepRun.Operation.PRUNE
    return {
        "count": plan.count,
        "pruned": old if pruning else [],
        "stale": [] if pruning else old,
        "duplicates": [{**_entry(copy), "kept": _entry(kept)} for copy, kept in plan.copies],
        "clusters": [{"members": [_entry(member) for member in members]} for members in plan.clusters],
        "spared": [{**_entry(memory), "reason": reason.value} for memory, reason in plan.spared],
        "facts": [vars(change) for change in plan.fact_changes],
        "degraded": plan.degraded,
        "parts": plan.parts,
    }


def _entry(memory: Memory) -> Report:
    return {"id": str(memory.uid)}
