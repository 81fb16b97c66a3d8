"""Actions on procedures: what a member does to a procedure by hand, and the forms for it."""

from typing import Any

from django.db import transaction
from django.http import HttpResponse

from accounts.models import Level
from core.errors import Conflict
from dashboard.audiences import audience_of
from dashboard.edit_conflicts import EditConflict, marks, require_seen
from dashboard.form_lists import posted_list, posted_rows
from dashboard.membership import View
from dashboard.page_request import PageRequest
from dashboard.pages.procedures.diff import lines_between
from dashboard.pages.procedures.lookup import procedure_at
from dashboard.views import ActionResult, Undo, action, page
from language.masking import masking
from procedures import edits, runs
from procedures.lookup import find_version
from procedures.models import Version
from procedures.search_index import embed_now
from procedures.serializers import (
    NewProcedureSerializer,
    NewRunSerializer,
    ProcedureChangesSerializer,
    ProcedureRollbackSerializer,
    ProcedureSharingSerializer,
)
from procedures.versions import latest, lock_procedure


def form_for(template: str, level: Level = Level.WRITE) -> View:
    """The dialog that asks for a change to one procedure."""

    @page
    def show(visit: PageRequest, uid: str) -> HttpResponse:
        procedure = procedure_at(visit, uid)
        visit.actor.require_writer()
        visit.actor.require(level, procedure.scope)
        shown = {"latest": latest(procedure), "opened_with": marks({"policy": procedure.policy})}
        return visit.render(f"procedures/{template}", procedure=procedure, **shown)

    return show


@page
def new_form(visit: PageRequest) -> HttpResponse:
    visit.actor.require_writer()
    return visit.render("procedures/edit.html")


@action
def create(visit: PageRequest) -> ActionResult:
    fields = visit.form(NewProcedureSerializer, steps=_posted_steps(visit), tags=posted_list(visit, "tags"))
    procedure = edits.create(visit.actor, **fields)
    embed_now(procedure.pk)
    return ActionResult(
        f"Procedure created. {audience_of(visit.actor, procedure.scope).words}",
        to=visit.url("procedure", procedure.uid),
    )


@action
def edit(visit: PageRequest, uid: str) -> ActionResult:
    procedure = procedure_at(visit, uid)
    before = latest(procedure)
    fields = visit.form(
        ProcedureChangesSerializer, steps=_posted_steps(visit, before), tags=posted_list(visit, "tags", before.tags)
    )
    try:
        edited = edits.edit(visit.actor, procedure, **_without_scope(fields))
    except Conflict as conflict:
        if conflict.code != "version_conflict":
            raise
        now = latest(procedure_at(visit, uid))
        opened = _held(find_version(procedure, fields["version"]))
        holds = {name: text for name, text in _held(now).items() if text != opened[name]}
        raise EditConflict(holds or _held(now), {"version": str(now.number)}) from None
    embed_now(edited.pk)
    return ActionResult(
        f"Saved as version {edited.version}." if edited.version > procedure.version else "Nothing was changed."
    )


@action
def set_policy(visit: PageRequest, uid: str) -> ActionResult:
    procedure, policy = procedure_at(visit, uid), visit.form(ProcedureChangesSerializer).get("policy")
    visit.actor.require(Level.WRITE, procedure.scope)
    with transaction.atomic():
        require_seen(visit, {"policy": lock_procedure(procedure).policy}, ["policy"])
        return ActionResult(f"The policy is {edits.edit(visit.actor, procedure, policy=policy).policy}.")


@action
def record_run(visit: PageRequest, uid: str) -> ActionResult:
    run = runs.record_run(visit.actor, procedure_at(visit, uid), **_without_scope(visit.form(NewRunSerializer)))
    return ActionResult(f"Recorded a {run.outcome} of version {run.version.number}.")


@page
def roll_back_form(visit: PageRequest, uid: str) -> HttpResponse:
    procedure = procedure_at(visit, uid)
    visit.actor.require(Level.WRITE, procedure.scope)
    target = find_version(procedure, visit.query(ProcedureRollbackSerializer)["version"])
    lines = lines_between(latest(procedure).steps, target.steps, {})
    return visit.render("procedures/roll_back.html", procedure=procedure, target=target, lines=lines)


@action
def roll_back(visit: PageRequest, uid: str) -> ActionResult:
    procedure, fields = procedure_at(visit, uid), visit.form(ProcedureRollbackSerializer)
    try:
        rolled = edits.rollback(
            visit.actor, procedure, fields["version"], fields.get("reason", ""), fields.get("from_version")
        )
    except Conflict as conflict:
        if conflict.code != "version_conflict":
            raise
        now = latest(procedure_at(visit, uid))
        why = f"Somebody has made version {now.number} meanwhile. Roll back again to replace this too:"
        raise EditConflict({"steps": _held(now)["steps"]}, {"from_version": str(now.number)}, why) from None
    if rolled.version == procedure.version:
        return ActionResult(f"It has the steps of version {fields['version']} already.")
    embed_now(rolled.pk)
    undo = Undo(visit.url("procedure-roll-back", uid), {"version": rolled.version - 1, "from_version": rolled.version})
    return ActionResult(f"Version {rolled.version} has the steps of version {fields['version']}.", undo=undo)


@action
def share(visit: PageRequest, uid: str) -> ActionResult:
    fields = visit.form(ProcedureSharingSerializer)
    placed = edits.share(visit.actor, procedure_at(visit, uid), fields["to"], copy=fields["copy"])
    embed_now(placed.pk)
    said = f"{'Copied' if fields['copy'] else 'Moved'} to {placed.scope.name}."
    return ActionResult(said, to=visit.url("procedure", placed.uid))


@action
def retire(visit: PageRequest, uid: str) -> ActionResult:
    edits.set_retired(visit.actor, procedure_at(visit, uid), True)
    return ActionResult("Retired. Agents no longer find it.", undo=Undo(visit.url("procedure-restore", uid)))


@action
def restore(visit: PageRequest, uid: str) -> ActionResult:
    edits.set_retired(visit.actor, procedure_at(visit, uid), False)
    return ActionResult("Restored.")


@masking()
def _held(version: Version) -> dict[str, str]:
    steps = "".join(f"\n{number}. {step.text}" for number, step in enumerate(version.steps, 1))
    return {"title": version.title, "steps": steps, "description": version.description, "tags": ", ".join(version.tags)}


def _posted_steps(visit: PageRequest, before: Version | None = None) -> list[dict[str, str]]:
    """A step that somebody has removed meanwhile comes back as a new one."""
    ids = {step.id for step in before.steps} if before else set()
    rows = [row for row in posted_rows(visit, "steps", "step_id") if row["steps"].strip()]
    return [{"text": row["steps"], "id": row["step_id"] if row["step_id"] in ids else ""} for row in rows]


def _without_scope(fields: dict[str, Any]) -> dict[str, Any]:
    """The API needs it to find a slug. Here the address has named the procedure."""
    return {name: value for name, value in fields.items() if name != "scope"}
