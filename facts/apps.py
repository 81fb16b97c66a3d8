from django.apps import AppConfig


class FactsConfig(AppConfig):
    name = "facts"

    def ready(self) -> None:
        from facts import upkeep
        from facts.rebuilding import follow_sources
        from memories import changes
        from memories.upkeep import derived

        changes.listen(follow_sources)
        derived.register(upkeep)
