from django.apps import AppConfig


class AccountsConfig(AppConfig):
    name = "accounts"
    # Teams, principals and scopes are few, and their ids are repeated in every large index.
    default_auto_field = "django.db.models.AutoField"

    def ready(self) -> None:
        from accounts import events

        events.watch_models()
