from datetime import timedelta

from django.utils import timezone

from accounts import jobs
from accounts.idempotency import RECEIPT_LIFETIME
from accounts.models import Invitation, PasswordTries, Receipt, SignInLink
from core.schedules import Every

SCHEDULES = [
    Every(1, "accounts.tasks.resume_stalled_jobs", "Resume stalled jobs"),
    Every(60, "accounts.tasks.drop_expired", "Drop expired receipts, sign-in links and password tries"),
]


def resume_stalled_jobs() -> None:
    jobs.resume_stalled(quiet_for=timedelta(minutes=1))


def drop_expired() -> None:
    now = timezone.now()
    Receipt.objects.filter(created_at__lt=now - RECEIPT_LIFETIME).delete()
    PasswordTries.objects.filter(expires_at__lt=now).delete()
    Invitation.objects.filter(expires_at__lt=now, member=None).delete()
    SignInLink.objects.filter(expires_at__lt=now).delete()
