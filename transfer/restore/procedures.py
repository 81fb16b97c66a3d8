"""The restore of procedures, with their versions, runs and proposals."""

from itertools import count

from django.utils import timezone
from rest_framework.exceptions import ValidationError

from accounts.models import Level, Scope
from core import limits
from core.errors import Invalid
from core.text import digest
from procedures.models import Procedure, Proposal, Run, Version
from procedures.search_index import index_words
from procedures.serializers import SlugField
from transfer.exporter import format as spec
from transfer.exporter.selection import Fields
from transfer.restore.destination import Destination


def procedure(to: Destination, fields: Fields) -> bool:
    scope = to.scope(fields["scope"])
    row = to.new(spec.PROCEDURE, fields, scope.pk, slug=free_slug(to, scope, fields["slug"]))
    if not to.actor.may(Level.MANAGE, scope.pk):
        row.policy = Procedure.Policy.PROPOSE
    row.save()
    _add_version(to, row, fields["first_version"])
    return True


def version(to: Destination, fields: Fields) -> bool:
    parent = _procedure(to, fields)
    if fields["number"] <= parent.version:
        raise Invalid.field("number", f"The procedure has reached version {parent.version} here already.")
    _add_version(to, parent, fields)
    parent.proposals.filter(state=Proposal.State.WAITING).update(state=Proposal.State.STALE, settled_at=timezone.now())
    return True


def run(to: Destination, fields: Fields) -> bool:
    parent = _procedure(to, fields)
    ran = _version(parent, fields, "version")
    if (fields["step"] or 0) > len(ran.step_data):
        raise Invalid.field("step", f"That version has {len(ran.step_data)} steps.")
    row = to.new(spec.RUN, fields, parent.scope_id, procedure=parent, version=ran)
    row.save()
    if marks := {f"{name}_up_to": row.pk for name in ("answered", "carried") if fields[name]}:
        Procedure.objects.filter(pk=parent.pk).update(**marks)
    return True


def proposal(to: Destination, fields: Fields) -> bool:
    parent = _procedure(to, fields)
    _version(parent, fields, "base_version")
    _check_steps(fields)
    last = to.rows(Run, fields["last_run"]).filter(procedure=parent).first() if fields["last_run"] else None
    row = to.new(spec.PROPOSAL, fields, parent.scope_id, procedure=parent, runs_up_to=last.pk if last else 0)
    is_overtaken = row.base_version != parent.version or parent.proposals.filter(state=Proposal.State.WAITING).exists()
    if row.state == Proposal.State.WAITING and is_overtaken:
        row.state, row.settled_at = Proposal.State.STALE, timezone.now()
    row.save()
    return True


def _add_version(to: Destination, parent: Procedure, fields: Fields) -> None:
    _check_steps(fields)
    row = to.new(spec.VERSION, fields, parent.scope_id, procedure=parent)
    row.steps_digest = digest(*(part for step in row.steps for part in (step.id, step.text)))
    row.save()
    Procedure.objects.filter(pk=parent.pk).update(version=row.number)
    index_words(row)


def _check_steps(fields: Fields) -> None:
    ids = [step["id"] for step in fields["steps"]]
    if not ids or len(set(ids)) < len(ids):
        raise Invalid.field("steps", "Give at least one step, and each an id of its own.")


def _procedure(to: Destination, fields: Fields) -> Procedure:
    parent: Procedure = to.seen(Procedure, fields["procedure"], "procedure")
    to.require_own(parent)
    parent.refresh_from_db()
    return parent


def _version(parent: Procedure, fields: Fields, name: str) -> Version:
    if (found := parent.versions.filter(number=fields[name]).first()) is None:
        raise Invalid.field(name, "It names a version that was not imported.")
    return found


def free_slug(to: Destination, scope: Scope, wanted: str) -> str:
    try:
        wanted = SlugField(limits.SLUG_CHARS).run_validation(wanted)
    except ValidationError:
        raise Invalid.field("slug", "No procedure can have this slug.") from None
    slug, numbers = wanted, count(2)
    while Procedure.objects.filter(scope=scope, slug=slug).exists():
        slug = f"{wanted[: limits.SLUG_CHARS - 10]}-{next(numbers)}"
    if slug != wanted:
        to.remarks.append(f"Another procedure has its slug, so it was imported with -{slug.rpartition('-')[2]} added.")
    return slug
