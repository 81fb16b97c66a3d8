"""The import of procedures and slots. Unless it is a dry run, the scope is saved and locked."""

from typing import Any

from django.utils import timezone
from django.utils.text import slugify
from rest_framework.serializers import ValidationError

from accounts.models import Scope
from core import limits
from core.text import clean
from memories.working_memory import slots
from memories.working_memory.buffer import own_slots
from memories.working_memory.serializers import NewSlotSerializer
from procedures.evolution import due
from procedures.known_failures import index_failures
from procedures.models import Procedure, Version
from procedures.models import Run as ProcedureRun
from procedures.search_index import index_words
from procedures.serializers import RESERVED_SLUGS, NewProcedureSerializer, NewRunSerializer, SlugField, number_field
from procedures.steps import Step
from procedures.versions import add_version
from transfer.importer.run import Run, Staged, sign
from transfer.importer.validation import RecordValidator, fit_name, split_text
from web.fields import Moment


class ImportedProcedureSerializer(NewProcedureSerializer):
    version = number_field(default=1)
    created_at = Moment(required=False)


class ImportedRunSerializer(NewRunSerializer):
    step = number_field(required=False)
    at = Moment(required=False)


class Writer:
    def __init__(self, run: Run) -> None:
        self.run, self.report, self.actor = run, run.report, run.actor
        self.procedures, self.runs, self.slots = (
            RecordValidator(run, form)
            for form in (ImportedProcedureSerializer, ImportedRunSerializer, NewSlotSerializer)
        )

    def write(self, scope: Scope, record: Staged) -> None:
        writers = {"ProcedureRecord": self._procedure, "SlotRecord": self._slot}
        writers[record["record"]](scope, record)

    def _procedure(self, scope: Scope, record: Staged) -> None:
        place = record["place"]
        steps = [part for step in record["steps"] for part in split_text(str(step), limits.STEP_CHARS)]
        given = {**record, "slug": _slug(record["slug"]), "title": record["title"] or record["slug"], "steps": steps}
        if (fields := self.procedures.check(place, given)) is None:
            return
        texts = [draft.text for draft in fields["steps"]]
        identity = sign("procedure", scope.name, fields["slug"])
        versions = Version.objects.filter(procedure__scope=scope.pk or 0, procedure__slug=fields["slug"])
        known = {sign(*(step.text for step in version.steps)) for version in versions}
        if former_slug := record.get("former_slug"):
            earlier = Version.objects.filter(procedure__scope=scope.pk or 0, procedure__slug=former_slug)
            known |= {sign(*texts)} & {sign(*(step.text for step in version.steps)) for version in earlier}
        if known := known or set(self.run.sighted([identity]).values()):
            if sign(*texts) not in known:
                self.report.problem(place, "Not imported: a procedure with its slug and other steps is there already.")
            self.report.already_there()
            return
        self.run.sight({identity: sign(*texts)})
        checked = (self.runs.check(f"{place}, run {number}", run) for number, run in enumerate(record["runs"], 1))
        runs = [run for run in checked if run]
        self.report.imported("procedures", scope.name)
        if runs:
            self.report.count("kinds", "procedure_runs", len(runs))
        if not self.run.dry_run:
            self._add_runs(self._create(scope, fields, texts), runs)

    def _create(self, scope: Scope, fields: dict[str, Any], texts: list[str]) -> Version:
        author, created_at = self.actor.principal, fields.get("created_at", self.run.upload.created_at)
        procedure = Procedure.objects.create(
            team=self.actor.team, scope=scope, author=author, slug=fields["slug"], created_at=created_at
        )
        wording = {name: fields[name] for name in ("title", "description", "tags") if name in fields}
        steps = [Step(text) for text in texts]
        version = add_version(
            procedure, steps, Version.Method.CREATED, author, reason="Imported.", created_at=created_at, **wording
        )
        if fields["version"] > 1:
            procedure.version = version.number = fields["version"]
            procedure.save(update_fields=["version"])
            version.save(update_fields=["number"])
            index_words(version)
        return version

    def _add_runs(self, version: Version, runs: list[dict[str, Any]]) -> None:
        """The steps of earlier versions are not known, so their runs are kept with this one, as answered history."""
        procedure, steps, now = version.procedure, version.steps, self.run.upload.created_at
        earlier: list[ProcedureRun] = []
        current: list[ProcedureRun] = []
        for run in sorted(runs, key=lambda run: run.get("at", version.created_at)):
            is_earlier, step = run.get("version", version.number) < version.number, run.get("step")
            if step and (is_earlier or step > len(steps)):
                # The number would point at another step here, or at none.
                where = f"(step {step} of version {run.get('version', version.number)})"
                run["error"], step = f"{run.get('error', '')[: limits.PROCEDURE_TEXT_CHARS - 50]} {where}".strip(), None
            row = ProcedureRun(
                **{name: run[name] for name in ("outcome", "error", "fix") if name in run},
                team_id=procedure.team_id,
                scope_id=procedure.scope_id,
                author=self.actor.principal,
                procedure=procedure,
                version=version,
                step=step,
                step_id=steps[step - 1].id if step else "",
                created_at=run.get("at", min(version.created_at, now)),
            )
            (earlier if is_earlier else current).append(row)
        ProcedureRun.objects.bulk_create([*earlier, *current], batch_size=1_000)
        if earlier:
            procedure.answered_up_to = earlier[-1].pk
            procedure.save(update_fields=["answered_up_to"])
        if runs:
            index_failures(procedure)
            due.mark(procedure)

    def _slot(self, scope: Scope, record: Staged) -> None:
        for part in split_text(str(record["content"]), limits.SLOT_CHARS) or [""]:
            if fields := self.slots.check(record["place"], {**record, "content": part}):
                self._add_slot(scope, record["place"], slots.SlotDraft(**{"kind": "note", **fields}))

    def _add_slot(self, scope: Scope, place: str, item: slots.SlotDraft) -> None:
        held = set(own_slots(self.actor).filter(scope=scope.pk or 0, session="").values_list("kind", "content"))
        pretended = self.run.plan.setdefault("slots", {})
        if item.expires_at and item.expires_at <= timezone.now():
            self.report.skipped()
        elif self.run.is_repeat("slot", scope.name, item.kind, item.content) or (item.kind, item.content) in held:
            self.report.already_there()
        elif len(held) + pretended.get(sign(scope.name), 0) >= slots.CAPACITY:
            self.report.problem(place, f"Not imported: working memory is full, with {slots.CAPACITY} slots.")
        else:
            self.report.imported("slots", scope.name)
            if self.run.dry_run:
                pretended[sign(scope.name)] = pretended.get(sign(scope.name), 0) + 1
            else:
                slots.add(self.actor, [item], scope=scope.name)


def _slug(given: str) -> str:
    slug = clean(str(given)).lower()
    try:
        return SlugField(limits.SLUG_CHARS).run_validation(slug)
    except ValidationError:
        slug = slugify(fit_name(slug, limits.SLUG_CHARS), allow_unicode=True)[: limits.SLUG_CHARS]
        return f"{slug}-procedure" if slug in RESERVED_SLUGS else slug or f"procedure-{sign(given)[:8]}"
