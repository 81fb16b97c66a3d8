from importlib import import_module

from django.apps import apps
from django_q.models import OrmQ
from django_q.tasks import async_task

from tests.callers import run_worker


def test_a_task_queued_under_its_former_path_still_runs(db):
    async_task("brainkeep.erase.tasks.apply_retention", 7)
    async_task("procedures.indexing.catch_up")

    import_module("accounts.migrations.0003_moved_tasks").follow_moves(apps, None)

    queued = [(each.task["func"], each.task["args"]) for each in OrmQ.objects.order_by("pk")]
    assert queued == [("erase.tasks.apply_retention", (7,)), ("procedures.search_index.catch_up", ())]
    run_worker()
