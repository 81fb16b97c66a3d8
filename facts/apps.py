from django.apps import AppConfig


class FactsConfig(AppConfig):
    name = "facts"

    def ready(self) -> None:
        from facts import upkeep
        from facts.rebuild import follow_sources
        from facts.verdicts import verdicts
        from memories import hooks
        from memories.updates.verdicts import register
        from memories.upkeep import derived

        hooks.listen(follow_sources)
        derived.register(upkeep)
        register(verdicts)
