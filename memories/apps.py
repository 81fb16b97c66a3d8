from django.apps import AppConfig


class MemoriesConfig(AppConfig):
    name = "memories"

    def ready(self) -> None:
        from django_q.signals import post_spawn

        from inference.embedding import registry
        from memories import consolidation, hooks, progress
        from memories.upkeep.summaries import rebuild_summaries

        hooks.listen(rebuild_summaries)
        hooks.listen(consolidation.mark)
        hooks.listen(progress.read_again)
        post_spawn.connect(registry.watch)
