from django.apps import AppConfig
from django.db.models.signals import post_migrate

from core import schedules


class CoreConfig(AppConfig):
    name = "core"

    def ready(self) -> None:
        post_migrate.connect(schedules.install)
