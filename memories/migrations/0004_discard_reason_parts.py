from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("memories", "0003_secrets")]

    operations = [
        migrations.AddField(
            model_name="discard",
            name="reason_parts",
            field=models.JSONField(default=list, help_text="The fields of each of the reasons, where they were kept."),
        ),
    ]
