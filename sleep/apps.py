from django.apps import AppConfig


class SleepConfig(AppConfig):
    name = "sleep"

    def ready(self) -> None:
        from memories import hooks, reflections
        from sleep.reflections import contradictions, dates, leads

        hooks.listen(leads.read_again)
        reflections.add_condition(dates.fact_still_holds)
        reflections.add_condition(contradictions.is_unresolved)
