from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("memories", "0002_keptcopy"),
    ]

    operations = [
        migrations.AddField(
            model_name="memory",
            name="about_from",
            field=models.DateTimeField(editable=False, help_text='The time that its "yesterday" means.', null=True),
        ),
        migrations.AddField(
            model_name="memory",
            name="about_until",
            field=models.DateTimeField(editable=False, null=True),
        ),
        migrations.AddField(
            model_name="memory",
            name="is_specific",
            field=models.BooleanField(default=False, editable=False, help_text="It holds a name or a number."),
        ),
    ]
