import gc
from multiprocessing import active_children
from typing import Any

from django.db import connection
from django_q.management.commands import qcluster

from webhooks import sender


class Command(qcluster.Command):
    help = "Starts the worker: django-q2's cluster, and the sender of webhooks."

    def handle(self, *args: Any, **options: Any) -> None:
        # Or each fork's garbage collector would write to, and so copy, all that they share.
        gc.freeze()
        # This forks the cluster and returns, which leaves the present process with nothing else to do.
        super().handle(*args, **options)
        # Under the worker's name, the sender's polling would pass for the heartbeat of a cluster that hangs.
        connection.settings_dict["OPTIONS"]["application_name"] = "brainkeep"
        sender.run(keep_going=lambda: bool(active_children()))
