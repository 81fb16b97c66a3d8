from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("accounts", "0003_moved_tasks")]

    operations = [
        migrations.AddField(
            model_name="team",
            name="llm_instructions",
            field=models.TextField(
                blank=True,
                help_text="The team's own instructions on what the LLM should keep from its memories.",
                max_length=2000,
                verbose_name="LLM instructions",
            ),
        ),
        migrations.AddField(
            model_name="llmusage",
            name="last_success_at",
            field=models.DateTimeField(null=True, verbose_name="last worked"),
        ),
    ]
