"""The import job: read the files, write the memories, write what refers to them, see to the vectors."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import IO, Any

from django.db import transaction
from django.db.models import Max
from django_q.tasks import async_task

from accounts import audit, jobs, storage
from accounts.access import Actor, open_scopes
from accounts.models import Job
from core.errors import Problem, Unavailable
from inference.embedding import ModelUnavailable
from memories.models import Memory
from memories.vectors import backlog
from transfer.importer import episodes, facts, file_names, knowledge, staging, uploads
from transfer.importer.destination import ScopeResolver
from transfer.importer.report import empty_result
from transfer.importer.run import Run
from transfer.models import StagedBatch, Upload

IMPORT_JOB = "import"


@transaction.atomic
def start(actor: Actor, name: str, file: IO[bytes], size: int, options: dict[str, Any]) -> Job:
    """`options` are `dry_run` and `pool`, and any of `scope`, `format` and `date_order`."""
    scope = actor.scope_to_write(options.get("scope"))
    if scope.pk is None and not options["dry_run"]:
        open_scopes([scope])
    plan = {"phase": 0, "file": 0, "batches": 0, "next": 0, "owners": [], "after_memory": _last_memory()}
    result = empty_result(dry_run=options["dry_run"]) | file_names.of_upload(name, scope)
    job = jobs.start(actor, IMPORT_JOB, plan, result)
    # A dry run makes no sub-scope, so its upload waits in the scope above.
    home = scope.parent if scope.pk is None and scope.parent else scope
    upload = Upload.objects.create(team=actor.team, scope=home, job=job, name=name, size=size, options=options)
    storage.enforce_cap(actor.team)
    uploads.save_chunks(upload, file)
    return job


def advance(job: Job, actor: Actor) -> bool:
    """One slice. Whether the import is finished."""
    if job.plan["phase"] == len(_PHASES):
        return True
    if (upload := Upload.objects.filter(job=job).first()) is None:
        # The last slice may have written back what the erasure removed.
        file_names.forget(Job.objects.filter(pk=job.pk))
        raise uploads.UploadGoneError
    run, deadline = Run(job, actor, upload), time.monotonic() + jobs.SLICE_SECONDS
    try:
        actor.scope_to_write(run.options.get("scope"))
        with storage.disregarding(upload.size):
            while run.plan["phase"] < len(_PHASES) - 1:
                if not _PHASES[run.plan["phase"]](run, deadline):
                    return False
                with run.step():
                    run.plan |= {"phase": run.plan["phase"] + 1, "next": 0}
        return _PHASES[-1](run, deadline)
    except Unavailable:
        # The job will be tried again.
        raise
    except Problem as problem:
        upload.delete()
        if isinstance(problem, storage.StorageFull):
            stopped = "The import has stopped. What it stored stays, and importing the file again adds the rest."
            raise storage.StorageFull(f"{stopped} {problem.message}") from None
        raise


def _announce(run: Run, deadline: float) -> bool:
    ScopeResolver(run).announce()
    return True


def _write_memories(run: Run, deadline: float) -> bool:
    for batch in _batches(run, "has_memories"):
        if not run.dry_run:
            _load_model(run)
        records = [record for record in staging.records_of(batch) if record["record"] == "MemoryRecord"]
        ready = episodes.prepare(run, records)
        with run.step():
            episodes.commit(run, ready)
            run.scopes_reached.update(entry.scope.name for entry in ready.entries)
            run.count_done(len(records))
        if time.monotonic() > deadline:
            return False
    return True


def _write_the_rest(run: Run, deadline: float) -> bool:
    writer, fact_writer = knowledge.Writer(run), facts.FactWriter(run)
    for batch in _batches(run, "has_rest"):
        places, imported = ScopeResolver(run), run.report.result["imported"]
        records = [(places.of(record), record) for record in staging.records_of(batch) if record.get("cites", True)]
        scopes = {scope.name: scope for scope, _ in records}
        entries = defaultdict(list)
        for scope, record in records:
            if record["record"] == "FactRecord" and (entry := fact_writer.prepare(scope, record)):
                entries[scope.name].append(entry)
        with run.step():
            run.scopes_reached.update(scopes)
            if not run.dry_run:
                open_scopes(scopes.values())
            for name, of_scope in entries.items():
                fact_writer.write(scopes[name], of_scope)
            for scope, record in records:
                if record["record"] == "MemoryRecord":
                    episodes.link(run, scope, record)
                elif record["record"] != "FactRecord":
                    writer.write(scope, record)
            if not run.dry_run and run.report.result["imported"] > imported:
                storage.enforce_cap(run.actor.team)
            run.count_done(len(records))
        if time.monotonic() > deadline:
            return False
    return True


def _embed_the_rest(run: Run, deadline: float) -> bool:
    """Those that were restored, or written while the model was away. Then the job's word holds: all can be recalled."""
    if run.dry_run:
        return True
    ids = run.plan["after_memory"] + 1, run.plan.setdefault("last_memory", _last_memory())
    waiting = backlog.pending().visible_to(run.actor).filter(pk__range=ids)  # type: ignore[attr-defined]
    run.report.result["degraded"] = []
    while batch := backlog.next_batch(waiting):
        try:
            backlog.embed_batch(backlog.worker_encoder(), batch)
        except ModelUnavailable:
            # Their vectors follow when the model is back.
            run.report.result["degraded"] = ["vectors"]
            break
        if time.monotonic() > deadline:
            return False
    return True


@transaction.atomic
def _finish(run: Run, deadline: float) -> bool:
    result = run.report.result
    with run.step():
        run.plan["phase"] = len(_PHASES)
        if result["problems"] and not result["imported"] and not result["skipped"]:
            run.job.error = file_names.NOTHING_IMPORTED + " {place}: {why}".format(**result["problems"][0])
    run.upload.delete()
    if not run.dry_run:
        audit.record(run.actor, "import", job=run.job.pk, imported=result["imported"], skipped=result["skipped"])
        if result["imported"] > result["kinds"].get("memories", 0):
            async_task("facts.tasks.index_facts")
            async_task("procedures.search_index.catch_up")
    return True


def _batches(run: Run, having: str) -> Iterator[StagedBatch]:
    """The plan moves past each as it is handed out, and is saved by the step that writes it."""
    batches = StagedBatch.objects.filter(upload=run.upload, **{having: True}).order_by("position")
    while batch := batches.filter(position__gte=run.plan["next"]).first():
        run.plan["next"] = batch.position + 1
        yield batch


def _load_model(run: Run) -> None:
    """A worker may wait for the model for longer than a write does."""
    if not run.report.result["degraded"]:
        try:
            backlog.worker_encoder()
        except ModelUnavailable:
            run.report.result["degraded"] = ["vectors"]


def _last_memory() -> int:
    return Memory.objects.aggregate(last=Max("pk"))["last"] or 0


_PHASES: list[Callable[[Run, float], bool]] = [
    staging.read_files,
    _announce,
    _write_memories,
    _write_the_rest,
    _embed_the_rest,
    _finish,
]
