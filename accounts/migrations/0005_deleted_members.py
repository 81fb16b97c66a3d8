from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("accounts", "0004_llm_instructions")]

    operations = [
        migrations.RemoveConstraint(model_name="principal", name="only_members_have_user_and_role"),
        migrations.AddConstraint(
            model_name="principal",
            constraint=models.CheckConstraint(
                condition=models.Q(kind="member", user__isnull=False)
                | models.Q(kind="agent", user__isnull=True, role="editor")
                | models.Q(kind="member", is_active=False, role="editor"),
                name="only_members_have_user_and_role",
            ),
        ),
    ]
