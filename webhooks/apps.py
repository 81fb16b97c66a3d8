from django.apps import AppConfig


class WebhooksConfig(AppConfig):
    name = "webhooks"

    def ready(self) -> None:
        from accounts import jobs
        from webhooks import outbox

        jobs.on_end(outbox.job_ended)
