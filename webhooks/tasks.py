import time

from django_q.tasks import async_task

from accounts.jobs import SLICE_SECONDS
from core.cleanup import drop
from core.schedules import Every
from webhooks import deliveries

SCHEDULES = [Every(24 * 60, "webhooks.tasks.drop_old_deliveries", "Webhooks: drop old deliveries", first_at_hour=5)]


def drop_old_deliveries() -> None:
    if not drop(deliveries.expired(), time.monotonic() + SLICE_SECONDS):
        async_task("webhooks.tasks.drop_old_deliveries")
