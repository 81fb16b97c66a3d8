from django.apps import AppConfig

from brainkeep.monitoring.worker import TaskLogger


class MonitoringConfig(AppConfig):
    name = "brainkeep.monitoring"

    def ready(self) -> None:
        from django_q import signals

        self.task_logger = TaskLogger()
        signals.pre_enqueue.connect(self.task_logger.queued)
        signals.pre_execute.connect(self.task_logger.begins)
        signals.post_execute_in_worker.connect(self.task_logger.ends)
