from django.apps import AppConfig


class ContextConfig(AppConfig):
    name = "context"

    def ready(self) -> None:
        from context.profile.sources import follow_sources
        from memories import hooks

        hooks.listen(follow_sources)
