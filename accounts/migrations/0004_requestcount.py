from django.db import migrations, models

import core.unlogged


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0003_invitation"),
    ]

    operations = [
        migrations.CreateModel(
            name="RequestCount",
            fields=[
                ("key_id", models.BigIntegerField(primary_key=True, serialize=False)),
                ("count", models.PositiveIntegerField()),
                ("began_at", models.DateTimeField()),
            ],
            options={
                "constraints": [core.unlogged.Unlogged(name="request_count_unlogged")],
            },
        ),
    ]
