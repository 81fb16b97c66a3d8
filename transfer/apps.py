from django.apps import AppConfig


class TransferConfig(AppConfig):
    name = "transfer"

    def ready(self) -> None:
        from accounts import jobs
        from transfer.importer import report

        jobs.on_end(report.settle)
