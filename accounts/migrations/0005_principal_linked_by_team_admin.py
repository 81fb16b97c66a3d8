from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0004_requestcount"),
    ]

    operations = [
        migrations.AddField(
            model_name="principal",
            name="linked_by_team_admin",
            field=models.BooleanField(db_default=False, default=False, editable=False),
        ),
    ]
