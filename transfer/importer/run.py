"""The state of one import, as a slice of its job sees it."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.db import transaction

from accounts.access import Actor
from accounts.models import Job
from core.database import execute, fetch
from core.text import digest
from transfer.importer.report import Report
from transfer.importer.uploads import UploadGoneError
from transfer.models import Upload

# A record on its way from a reader to its table, as JSON: its dataclass's fields, and the class's name as `record`.
Staged = dict[str, Any]


def sign(*parts: object) -> str:
    return digest(*map(str, parts))[:32]


def sign_of_scope(name: str) -> str:
    """Of each scope that an import has reached, so that erasing the scope can stop it."""
    return sign("reached scope", name)


class Run:
    def __init__(self, job: Job, actor: Actor, upload: Upload) -> None:
        self.job, self.actor, self.upload = job, actor, upload
        self.plan: dict[str, Any] = job.plan
        self.options: dict[str, Any] = upload.options
        self.dry_run: bool = self.options["dry_run"]
        self.report = Report(job.result or {})
        self.scopes_reached: set[str] = set()

    @contextmanager
    def step(self) -> Iterator[None]:
        """What is written inside commits together with the job's place and counts, so a crash doubles neither."""
        with transaction.atomic():
            yield
            if not Upload.objects.filter(pk=self.upload.pk).exists():
                raise UploadGoneError
            self.sight(dict.fromkeys(map(sign_of_scope, self.scopes_reached), True))
            self.scopes_reached.clear()
            self.job.save(update_fields=["plan", "result", "progress", "error", "updated_at"])

    def show_progress(self, progress: float) -> None:
        self.job.progress = max(self.job.progress, min(progress, 0.99))

    def count_done(self, records: int) -> None:
        """Call this in the step that writes them. A memory that cites others counts once more for that."""
        self.plan["done"] = self.plan.get("done", 0) + records
        if staged := self.plan.get("staged"):
            restored = self.plan.get("restored_share", 0)
            self.show_progress(restored + (1 - restored) * self.plan["done"] / staged)

    def sighted(self, signs: Iterable[str]) -> dict[str, Any]:
        # One probe of the index for each, whatever the planner believes of a table that has only just been filled.
        rows = fetch(
            """
            SELECT sign, (SELECT value::text FROM transfer_sighting WHERE upload_id = %s AND digest = sign COLLATE "C")
            FROM unnest(%s::text[]) AS sign
            """,
            [self.upload.pk, list(signs)],
        )
        return {found: json.loads(value) for found, value in rows if value is not None}

    def sight(self, values: Mapping[str, Any]) -> None:
        """The first sighting of each stands."""
        if values:
            execute(
                """
                INSERT INTO transfer_sighting (team_id, upload_id, digest, value)
                SELECT %s, %s, key, value FROM jsonb_each(%s::jsonb) ON CONFLICT DO NOTHING
                """,
                [self.upload.team_id, self.upload.pk, json.dumps(values)],
            )

    def is_repeat(self, *parts: object) -> bool:
        """Whether this import has asked about the same before."""
        if self.sighted([sign(*parts)]):
            return True
        self.sight({sign(*parts): True})
        return False
