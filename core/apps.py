from django.apps import AppConfig
from django.db.models.signals import post_migrate

from core import schedules


class CoreConfig(AppConfig):
    name = "core"

    def ready(self) -> None:
        from django_q.signals import post_spawn

        from core.embedding import idling

        post_migrate.connect(schedules.install)
        post_spawn.connect(idling.watch)
