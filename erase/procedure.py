"""Erasure of one procedure, or only of a name in it. Both reach every version, run and proposal."""

from dataclasses import replace
from itertools import count
from typing import Any

from django.db import transaction
from django.utils import timezone
from django_q.tasks import async_task

from accounts import audit
from accounts.access import Actor
from core import limits
from erase.mentions import Mentions, with_texts_changed
from erase.permissions import right_to_erase
from procedures.models import Entry, Procedure, Proposal, Run, WithSteps
from procedures.search_index import index_words
from procedures.versions import digest_of, latest, lock_procedure


def preview(actor: Actor, procedure: Procedure) -> dict[str, Any]:
    actor.require(right_to_erase(actor, procedure.author_id), procedure.scope)
    namesakes = Procedure.objects.visible_to(actor).filter(slug=procedure.slug).exclude(pk=procedure.pk)
    return {
        "scope": procedure.scope.name,
        "versions": procedure.versions.count(),
        "runs": procedure.runs.count(),
        "proposals": procedure.proposals.count(),
        "also_in": sorted(namesakes.values_list("scope__name", flat=True)),
    }


@transaction.atomic
def erase_procedure(actor: Actor, procedure: Procedure) -> None:
    actor.require(right_to_erase(actor, procedure.author_id), procedure.scope)
    lock_procedure(procedure).delete()
    audit.record(actor, "procedure.erase", scope_id=procedure.scope_id)


def blank_name(procedure: Procedure, mentions: Mentions) -> None:
    """With the scope locked. No version is added, since the history is what must change. The caller checks access."""
    for version in procedure.versions.all():
        _blank_steps(version, mentions)
        version.title = mentions.blank(version.title)[: limits.TITLE_CHARS]
        version.description = mentions.blank(version.description)
        version.tags = [tag for tag in version.tags if not mentions.are_in(tag)]
        version.steps_digest = digest_of(version.steps)
        version.save()
    for proposal in Proposal.objects.filter(procedure=procedure):
        _blank_steps(proposal, mentions)
        proposal.patterns = with_texts_changed(proposal.patterns, mentions.blank)
        proposal.save()
    runs = [run for run in procedure.runs.exclude(error="", fix="") if mentions.are_in([run.error, run.fix])]
    for run in runs:
        run.error, run.fix = mentions.blank(run.error), mentions.blank(run.fix)
    Run.objects.bulk_update(runs, ["error", "fix"], batch_size=500)
    if mentions.are_in(procedure.slug):
        procedure.slug = _free_slug(procedure, mentions.blank(procedure.slug, "erased"))
    procedure.updated_at = timezone.now()
    procedure.save(update_fields=["slug", "updated_at"])
    # With its vectors, which were made of the name too.
    Entry.objects.filter(procedure=procedure).delete()
    index_words(latest(procedure))
    async_task("procedures.search_index.catch_up")


def _blank_steps(row: WithSteps, mentions: Mentions) -> None:
    row.steps = [
        replace(step, text=mentions.blank(step.text), reason=mentions.blank(step.reason)) for step in row.steps
    ]
    row.reason, row.dropped = mentions.blank(row.reason), with_texts_changed(row.dropped, mentions.blank)


def _free_slug(procedure: Procedure, wanted: str) -> str:
    others = Procedure.objects.filter(scope=procedure.scope_id)
    endings = (f"-{number}" if number > 1 else "" for number in count(1))
    slugs = (wanted[: limits.SLUG_CHARS - len(ending)] + ending for ending in endings)
    return next(slug for slug in slugs if not others.filter(slug=slug).exists())
