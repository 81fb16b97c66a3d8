import django.contrib.postgres.fields
import django.db.models.functions.datetime
from django.db import migrations, models

from memories.change_triggers import note_changes


class Migration(migrations.Migration):
    dependencies = [("memories", "0010_index_version")]

    operations = [
        migrations.CreateModel(
            name="Change",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("team", models.IntegerField()),
                ("scope", models.IntegerField()),
                ("kind", models.CharField(max_length=10)),
                ("keys", django.contrib.postgres.fields.ArrayField(base_field=models.BigIntegerField(), size=None)),
                ("xid", models.BigIntegerField(db_default=models.Func(template="pg_current_xact_id()::text::bigint"))),
                ("at", models.DateTimeField(db_default=django.db.models.functions.datetime.Now())),
            ],
            options={"indexes": [models.Index(fields=["team", "kind", "xid"], name="change_since")]},
        ),
        note_changes(
            "memories_memory",
            "memory",
            "id",
            updates_of="{row}.scope_id, {row}.state IN ('active', 'archived'), {row}.role, {row}.speaker, {row}.occurred_at, {row}.length, {row}.terms",
        ),
        note_changes("memories_chunk", "memory", "memory_id"),
    ]
