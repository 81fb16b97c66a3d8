from django.apps import AppConfig
from django.db.models.signals import post_save


class SsoConfig(AppConfig):
    name = "sso"
    verbose_name = "Signing in"

    def ready(self) -> None:
        from accounts.models import Member
        from sso import identities

        post_save.connect(identities.note_new_member, Member)
