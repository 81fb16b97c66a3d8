from django.utils import timezone
from oauth2_provider.models import clear_expired

from core.cleanup import drop
from core.schedules import Every
from oauth import clients

SCHEDULES = [Every(60, "oauth.tasks.drop_expired", "Drop old OAuth tokens and unused clients")]


def drop_expired() -> None:
    clear_expired()
    drop(clients.unused().filter(created__lt=timezone.now() - clients.UNUSED_KEPT))
