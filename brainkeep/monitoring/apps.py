from django.apps import AppConfig

from brainkeep.monitoring.worker import Watch


class MonitoringConfig(AppConfig):
    name = "brainkeep.monitoring"

    def ready(self) -> None:
        from django_q import signals

        self.watch = Watch()
        signals.pre_enqueue.connect(self.watch.queued)
        signals.pre_execute.connect(self.watch.begins)
        signals.post_execute_in_worker.connect(self.watch.ends)
