"""Schedules and queued tasks name their functions by dotted paths, some of which have moved."""

from contextlib import suppress
from typing import Any

from django.core.signing import BadSignature
from django.db import migrations
from django.db.models import Value
from django.db.models.functions import Replace
from django_q.signing import SignedPackage

MOVED = {
    "brainkeep.erase.tasks.": "erase.tasks.",
    "brainkeep.sleep.tasks.": "sleep.tasks.",
    "brainkeep.transfer.tasks.": "transfer.tasks.",
    "procedures.indexing.": "procedures.search_index.",
}


def follow_moves(apps: Any, schema_editor: Any) -> None:
    for old, new in MOVED.items():
        for model in ("Schedule", "Task"):
            rows = apps.get_model("django_q", model).objects.filter(func__startswith=old)
            rows.update(func=Replace("func", Value(old), Value(new)))
    for queued in apps.get_model("django_q", "OrmQ").objects.iterator():
        # The worker drops what was signed under another secret key, and the schedules make up for it.
        with suppress(BadSignature):
            task = SignedPackage.loads(queued.payload)
            if moved := next((each for each in MOVED if task["func"].startswith(each)), None):
                queued.payload = SignedPackage.dumps(task | {"func": task["func"].replace(moved, MOVED[moved])})
                queued.save()


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0002_credentials"),
        ("django_q", "0019_alter_task_options_alter_ormq_key_alter_ormq_lock_and_more"),
    ]
    operations = [migrations.RunPython(follow_moves)]
