from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("accounts", "0005_deleted_members")]

    operations = [
        migrations.AddField(
            model_name="team",
            name="allows_oauth",
            field=models.BooleanField(
                db_default=False,
                default=False,
                help_text="Let members connect hosted assistants to /mcp by OAuth. While it is off, their tokens stop.",
                verbose_name="OAuth for MCP",
            ),
        ),
        migrations.AddField(
            model_name="key",
            name="oauth_host",
            field=models.CharField(
                blank=True, db_default="", default="", editable=False, max_length=255, verbose_name="given by OAuth to"
            ),
        ),
    ]
