from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("procedures", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="entry",
            name="secrets_version",
            field=models.PositiveSmallIntegerField(db_default=0, help_text="Of the rules that masked its words."),
        ),
    ]
