from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memories", "0007_stage_progress")]

    operations = [
        migrations.AddIndex(
            model_name="memory",
            index=models.Index(
                condition=models.Q(("role__in", ["assistant", "tool"])),
                fields=["scope"],
                include=("team", "state", "length"),
                name="memory_answers",
            ),
        ),
    ]
