"""Edits of procedures: create, edit, roll back, retire and share."""

import uuid
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.utils import timezone

from accounts import audit, storage
from accounts.access import Actor, open_scopes
from accounts.models import Level, Scope
from core.errors import Conflict, Invalid
from language.masking import keep_secrets
from procedures.evolution import due
from procedures.lookup import find_version
from procedures.models import Entry, KnownFailure, Procedure, Proposal, Run, Version
from procedures.search_index import index_words
from procedures.secrets import masked_steps, with_secrets
from procedures.step_identity import Draft, carry_over
from procedures.steps import Step
from procedures.versions import add_version, latest, lock_procedure, require_in_use

BATCH_ROWS = 1_000


@transaction.atomic
def create(
    actor: Actor,
    slug: str,
    steps: Sequence[Draft],
    *,
    scope: str | None = None,
    policy: str = Procedure.Policy.PROPOSE,
    **wording: Any,
) -> Procedure:
    """`wording` is the title, and any of description, tags and reason."""
    place = actor.scope_to_write(scope)
    open_scopes([place])
    if policy != Procedure.Policy.PROPOSE:
        actor.require(Level.MANAGE, place)
    _require_free(place, slug)
    procedure = Procedure.objects.create(team=actor.team, scope=place, author=actor.principal, slug=slug, policy=policy)
    add_version(procedure, carry_over([], steps), Version.Method.CREATED, actor.principal, **wording)
    storage.enforce_cap(actor.team)
    audit.record(actor, "procedure.create", procedure=procedure.uid, scope=place.pk)
    return procedure


def _require_free(scope: Scope, slug: str) -> None:
    """With the scope locked."""
    if taken := Procedure.objects.filter(scope=scope, slug=slug).first():
        advice = "It is retired: restore it" if taken.retired_at else "Edit it"
        why = f"'{scope.name}' has a procedure '{slug}' already. {advice}, or choose another slug."
        raise Conflict(why, code="slug_taken", fields={"slug": [why]})


def shadow_warnings(actor: Actor, procedure: Procedure) -> list[str]:
    """One for each namesake in use that the caller may read. Sub-scopes are read only by name, so hide nothing."""
    namesakes = Procedure.objects.visible_to(actor).filter(slug=procedure.slug, retired_at=None, scope__parent=None)
    own, slug = actor.principal.handle, procedure.slug
    return [
        f"Your own '{slug}' in '{name}' shadows this one. To reach this one, name its scope."
        if name == own and procedure.scope.parent_id is None
        else f"This shadows '{slug}' in '{name}'. To reach that one, name its scope."
        for name in namesakes.exclude(pk=procedure.pk).order_by("scope__name").values_list("scope__name", flat=True)
    ]


@transaction.atomic
def edit(
    actor: Actor,
    procedure: Procedure,
    *,
    steps: Sequence[Draft] | None = None,
    step_details: Sequence[Draft] | None = None,
    policy: str | None = None,
    version: int | None = None,
    reason: str = "",
    **wording: Any,
) -> Procedure:
    """`version` is the one that the caller last read. What changes nothing makes no version, nor does a policy."""
    actor.require(Level.WRITE, procedure.scope)
    procedure = lock_procedure(procedure)
    require_in_use(procedure)
    _require_version(procedure, version, "version")
    if policy and policy != procedure.policy:
        actor.require(Level.MANAGE, procedure.scope)
        procedure.policy = policy
        procedure.save(update_fields=["policy"])
        due.mark(procedure)
        audit.record(actor, "procedure.policy", procedure=procedure.uid, policy=policy)
    before = latest(procedure)
    wording = keep_secrets(before, wording)
    revised = _revise(before.steps, [drafts for drafts in (step_details, steps) if drafts])
    if revised != before.steps or any(getattr(before, name) != value for name, value in wording.items()):
        add_version(procedure, revised, Version.Method.EDITED, actor.principal, reason=reason, **wording)
        storage.enforce_cap(actor.team)
        audit.record(actor, "procedure.edit", procedure=procedure.uid, version=procedure.version)
    return procedure


def _require_version(procedure: Procedure, seen: int | None, field: str) -> None:
    """Optimistic locking, for a row from `lock_procedure`."""
    if seen not in (None, procedure.version):
        why = f"'{procedure.slug}' is at version {procedure.version}, not {seen}. Read it again, and redo the change."
        raise Conflict(why, code="version_conflict", fields={field: [why]}, version=procedure.version)


def _revise(old: list[Step], forms: list[Sequence[Draft]]) -> list[Step]:
    """A client that read both forms may send both back. The one that it changed counts."""
    changed = [steps for drafts in forms if (steps := _carry_over(old, drafts)) != old]
    if len({tuple(step.text for step in steps) for steps in changed}) > 1:
        raise Invalid.field("steps", "`steps` and `step_details` ask for different changes. Send one of them.")
    return changed[0] if changed else old


def _carry_over(old: list[Step], drafts: Sequence[Draft]) -> list[Step]:
    """The drafts may have been read with their secrets masked."""
    shown = masked_steps(old, but={draft.text for draft in drafts})
    return with_secrets(carry_over(shown, drafts), old, in_new_steps=True)


@transaction.atomic
def rollback(
    actor: Actor | None, procedure: Procedure, number: int, reason: str = "", from_version: int | None = None
) -> Procedure:
    """A new version with an old one's steps, unless it has those already. Without an actor, the server does it."""
    if actor:
        actor.require(Level.WRITE, procedure.scope)
    procedure = lock_procedure(procedure)
    require_in_use(procedure)
    _require_version(procedure, from_version, "from_version")
    steps = find_version(procedure, number).steps
    if steps == latest(procedure).steps:
        return procedure
    author, reason = actor.principal if actor else None, reason or f"Back to the steps of version {number}."
    add_version(procedure, steps, Version.Method.ROLLBACK, author, reason=reason, restores=number)
    details = {"procedure": procedure.uid, "version": procedure.version, "restores": number}
    if actor:
        audit.record(actor, "procedure.rollback", **details)
    else:
        audit.record_for(procedure.team, audit.SERVER, "procedure.rollback", **details)
    return procedure


@transaction.atomic
def set_retired(actor: Actor, procedure: Procedure, retired: bool) -> Procedure:
    """Take it out of lists, searches and evolution, or bring it back. Its history stays."""
    actor.require(Level.WRITE, procedure.scope)
    procedure = lock_procedure(procedure)
    if retired != bool(procedure.retired_at):
        procedure.retired_at = timezone.now() if retired else None
        procedure.save(update_fields=["retired_at"])
        due.mark(procedure)
        audit.record(actor, "procedure.retire" if retired else "procedure.restore", procedure=procedure.uid)
    return procedure


@transaction.atomic
def share(actor: Actor, procedure: Procedure, to: str = "shared", *, copy: bool = False) -> Procedure:
    """Returns the one in the other scope. Its policy is the default there, unless the caller may set one."""
    destination = actor.scope_to_write(to)
    if destination.pk == procedure.scope_id:
        raise Invalid.field("to", f"'{procedure.slug}' is in '{destination.name}' already.")
    if not copy:
        # Moving takes it away from those who read it here.
        actor.require(Level.WRITE if procedure.author_id == actor.principal.pk else Level.MANAGE, procedure.scope)
    open_scopes([procedure.scope, destination])
    procedure = lock_procedure(procedure)
    require_in_use(procedure)
    _require_free(destination, procedure.slug)
    details = {"procedure": procedure.uid, "from_scope": procedure.scope_id, "to_scope": destination.pk}
    if not actor.may(Level.MANAGE, destination.pk):
        procedure.policy = Procedure.Policy.PROPOSE
    (_copy if copy else _move)(procedure, destination)
    due.mark(procedure)
    audit.record(actor, "procedure.copy" if copy else "procedure.move", **details)
    return procedure


def _move(procedure: Procedure, destination: Scope) -> None:
    procedure.scope = destination
    procedure.save(update_fields=["scope", "policy"])
    for model in (Version, Run, Proposal, Entry, KnownFailure):
        model._default_manager.filter(procedure=procedure).update(scope=destination)


def _copy(procedure: Procedure, destination: Scope) -> None:
    """The instance becomes the copy. Proposals stay with the original."""
    versions = list(procedure.versions.order_by("number"))
    runs = list(procedure.runs.order_by("pk"))
    numbers = {version.pk: version.number for version in versions}
    answered = sum(run.pk <= procedure.answered_up_to for run in runs)
    carried = sum(run.pk <= procedure.carried_up_to for run in runs)
    _renew(procedure, scope=destination, answered_up_to=0)
    procedure.save()
    for version in versions:
        _renew(version, scope=destination, procedure=procedure)
    copies = {version.number: version for version in Version.objects.bulk_create(versions, BATCH_ROWS)}
    for run in runs:
        _renew(run, scope=destination, procedure=procedure, version=copies[numbers[run.version_id]])
    Run.objects.bulk_create(runs, BATCH_ROWS)
    ids = [0, *(run.pk for run in runs)]
    procedure.answered_up_to, procedure.carried_up_to = ids[answered], ids[carried]
    procedure.save(update_fields=["answered_up_to", "carried_up_to"])
    index_words(latest(procedure))


def _renew(row: Procedure | Version | Run, **fields: Any) -> None:
    row.pk, row.uid, row._state.adding = None, uuid.uuid4(), True
    for name, value in fields.items():
        setattr(row, name, value)
