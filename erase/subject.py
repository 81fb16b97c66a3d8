"""Erasure of a subject, such as a person, from every record that names them: the preview, and the job."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from django.db import transaction
from django.db.models import Count

from accounts import audit, jobs, scope_names
from accounts.access import Actor
from accounts.models import Job, Scope
from core.errors import Invalid
from erase import scope as whole_scope
from erase import subject_purge
from erase.mentions import SHORTEST_NAME_CHARS, Mentions, is_searchable, words_of
from erase.subject_search import Hit, Subject, SubjectSearch, identify
from memories.models import Memory
from transfer.models import Upload

SUBJECT_JOB = "erase_subject"
LISTED_SCOPES = 100
LISTED_MEMORIES = 10
# Each costs a search of its own.
LISTED_NAME_PARTS = 6
# Each round takes what was written during the one before.
MOST_ROUNDS = 3
IMPORT_PAUSE_SECONDS = 0.5


@dataclass(frozen=True)
class SubjectRequest:
    name: str
    scopes: list[str] = field(default_factory=list)
    aliases: list[str] = field(default_factory=list)
    known_aliases: bool = True


def preview(actor: Actor, request: SubjectRequest) -> dict[str, Any]:
    scope_ids = _scope_ids(actor, request)
    subject = identify(actor, request.name, request.aliases, scope_ids, request.known_aliases)
    hits = list(SubjectSearch(actor, subject, scope_ids).everything())
    erasable = [hit for hit in hits if hit.may_erase]
    by_scope = _count_by_scope(erasable)
    counts = sum(by_scope.values(), Counter[str]())
    examples = [hit.pk for hit in erasable if hit.kind == "memories"][-LISTED_MEMORIES:]
    return {
        "dry_run": True,
        "name": request.name,
        "aliases": subject.all_aliases,
        "memories": counts["memories"],
        "counts": dict(counts),
        "scopes": _listed(by_scope),
        "examples": list(Memory.objects.filter(pk__in=examples).for_display().order_by("-pk")),
        "name_parts": _name_parts(actor, request.name, scope_ids, hits),
        **_left(actor, subject.everywhere, scope_ids, [hit for hit in hits if not hit.may_erase]),
    }


@transaction.atomic
def start(actor: Actor, request: SubjectRequest) -> Job:
    """The name waits in the part of the plan that goes when the job ends. The audit log never has it."""
    _scope_ids(actor, request)
    imports = Upload.objects.filter(team=actor.team, job__state__in=jobs.OPEN_STATES).values_list("job", flat=True)
    plan = {jobs.PRIVATE: {"request": asdict(request)}, "imports": list(imports), "rounds": 0, "left": [], "counts": {}}
    job = jobs.start(actor, SUBJECT_JOB, plan)
    audit.record(actor, "subject.erase", job=job.pk)
    return job


def step(job: Job, actor: Actor) -> bool:
    """Whether it is finished."""
    if jobs.PRIVATE not in job.plan:
        return True
    if _finish_imports(job.plan["imports"]):
        with transaction.atomic():
            (_erase_some if job.plan["left"] else _look_again)(job, actor)
            job.save(update_fields=["plan", "progress", "result", "error", "updated_at"])
    return jobs.PRIVATE not in job.plan


def _scope_ids(actor: Actor, request: SubjectRequest) -> list[int]:
    actor.require_writer()
    for name, texts in (("name", [request.name]), ("aliases", request.aliases)):
        if not all(map(is_searchable, texts)):
            raise Invalid.field(name, f"A name needs at least {SHORTEST_NAME_CHARS} letters or digits.")
    by_default = None if actor.principal.scope_required else [scope_names.EVERYTHING]
    return actor.scopes_to_read(request.scopes or by_default)


def _name_parts(actor: Actor, name: str, scope_ids: Sequence[int], hits: Sequence[Hit]) -> list[dict[str, Any]]:
    """How many other records hold each word of the name. They may be about somebody else, so they stay."""
    found = {hit.identity for hit in hits}
    gone = {hit.scope_id for hit in hits if hit.kind == "sub_scopes" and hit.may_erase}
    staying = [pk for pk in scope_ids if pk not in gone]
    counts = {
        word: len({hit.identity for hit in SubjectSearch(actor, Subject(word), staying).everything()} - found)
        for word in words_of(name)[-LISTED_NAME_PARTS:]
        if word != name
    }
    return [{"part": word, "records": count} for word, count in counts.items() if count]


def _finish_imports(job_ids: list[str]) -> bool:
    """Those that began earlier may hold the name, packed in any format. They end first, and lose nothing else."""
    if running := Job.objects.filter(pk__in=job_ids, state__in=jobs.OPEN_STATES).first():
        jobs.run_slice(running.pk)
        # Another worker may hold it.
        time.sleep(IMPORT_PAUSE_SECONDS)
    return running is None


def _look_again(job: Job, actor: Actor) -> None:
    plan, private = job.plan, job.plan[jobs.PRIVATE]
    request = SubjectRequest(**private["request"])
    if "subject" not in private:
        # Kept, since the aliases and some of the scopes are about to go.
        plan["scopes"] = _scope_ids(actor, request)
        subject = identify(actor, request.name, request.aliases, plan["scopes"], request.known_aliases)
        private["subject"] = asdict(subject)
    subject = Subject(**private["subject"])
    readable = actor.scopes().filter(pk__in=plan["scopes"]) if request.scopes else actor.scopes()
    scope_ids = list(readable.values_list("pk", flat=True))
    hits = list(SubjectSearch(actor, subject, scope_ids).everything())
    by_scope = _count_by_scope([hit for hit in hits if hit.may_erase])
    if by_scope and plan["rounds"] < MOST_ROUNDS:
        plan["counts"] = dict(sum(by_scope.values(), Counter(plan["counts"])))
        plan |= {"left": sorted(by_scope), "total": len(by_scope), "after": 0, "rounds": plan["rounds"] + 1}
        return
    if by_scope:
        job.error = "Records with the name are still being written. Stop what writes them, and erase it again."
    subject_purge.blank_name(actor, subject.everywhere)
    left = _left(actor, subject.everywhere, scope_ids, hits)
    for each in left["withheld"]:
        each["scope"] = subject.anywhere.blank(each["scope"])
    left["names_kept"] = [subject.anywhere.blank(name) for name in left["names_kept"]]
    job.result = {"dry_run": False, "memories": plan["counts"].get("memories", 0), "counts": plan["counts"], **left}
    del plan[jobs.PRIVATE]


def _erase_some(job: Job, actor: Actor) -> None:
    plan, is_done = job.plan, True
    if scope := actor.scopes().filter(pk=plan["left"][-1]).first():
        subject = Subject(**plan[jobs.PRIVATE]["subject"])
        search = SubjectSearch(actor, subject, [scope.pk])
        if any(hit.kind == "sub_scopes" and hit.may_erase for hit in search.scopes()):
            _, is_done = whole_scope.erase_some(actor, scope)
        elif last := subject_purge.erase_memories(search, plan["after"]):
            plan["after"], is_done = last, False
        else:
            subject_purge.erase_the_rest(actor, search, scope, subject.within(scope.pk))
    if is_done:
        plan["left"].pop()
        plan["after"] = 0
        job.progress = max(job.progress, min(1 - len(plan["left"]) / plan["total"], 0.99))


def _left(actor: Actor, mentions: Mentions, scope_ids: Sequence[int], hits: Sequence[Hit]) -> dict[str, Any]:
    """What stays. Of the scopes that the actor cannot read it says only that there may be some."""
    by_scope, unsearched = _count_by_scope(hits), actor.scopes().exclude(pk__in=scope_ids)
    return {
        "withheld": _listed(by_scope),
        "withheld_counts": dict(sum(by_scope.values(), Counter[str]())),
        "names_kept": subject_purge.names_that_stay(actor, mentions),
        "whole_team": actor.is_admin and not actor.pins and not unsearched.exists(),
    }


def _count_by_scope(hits: Iterable[Hit]) -> dict[int, Counter[str]]:
    counts: dict[int, Counter[str]] = defaultdict(Counter)
    for scope_id, kind, _ in {hit.identity for hit in hits}:
        counts[scope_id][kind] += 1
    whole = [scope_id for scope_id, kinds in counts.items() if "sub_scopes" in kinds]
    for scope_id, held in Memory.objects.filter(scope__in=whole).values_list("scope").annotate(Count("pk")):
        counts[scope_id]["memories"] = held
    return {scope_id: Counter(dict(sorted(kinds.items()))) for scope_id, kinds in sorted(counts.items())}


def _listed(by_scope: dict[int, Counter[str]]) -> list[dict[str, Any]]:
    names = Scope.objects.filter(pk__in=by_scope).order_by("name").values_list("pk", "name")[:LISTED_SCOPES]
    return [{"scope": name, "counts": dict(by_scope[pk])} for pk, name in names]
