from accounts.access import Actor
from accounts.jobs import slice_of
from accounts.models import Job
from core.schedules import Every
from transfer.importer import uploads
from transfer.importer.job import IMPORT_JOB, advance

SCHEDULES = [Every(5, "transfer.tasks.drop_abandoned_uploads", "Drop the uploads of failed imports")]


@slice_of(IMPORT_JOB)
def import_upload(job: Job, actor: Actor) -> bool:
    return advance(job, actor)


def drop_abandoned_uploads() -> None:
    uploads.drop_abandoned()
