from django.db import migrations, models
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.migrations.state import StateApps

from core import encryption
from core.text import digest


def encrypt_llm_key(apps: StateApps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    configs = apps.get_model("accounts", "LlmConfig").objects
    if config := configs.exclude(key="").first():
        config.encrypted_key, config.key = encryption.encrypt(config.key), ""
        # An update would leave the plain key in the table's file, as a dead row.
        schema_editor.execute("TRUNCATE accounts_llmconfig")
        config.save(force_insert=True)


def keep_links_and_keys_working(apps: StateApps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    for link in apps.get_model("accounts", "SignInLink").objects.select_related("user"):
        link.password_digest = digest(link.user.password)
        link.save(update_fields=["password_digest"])
    apps.get_model("accounts", "Key").objects.filter(principal__user__is_superuser=True).update(of_server_admin=True)


class Migration(migrations.Migration):
    dependencies = [("accounts", "0001_initial")]

    operations = [
        migrations.AddField("llmconfig", "encrypted_key", models.TextField(blank=True, editable=False)),
        migrations.RunPython(encrypt_llm_key),
        migrations.RemoveField("llmconfig", "key"),
        migrations.AddField("key", "of_server_admin", models.BooleanField(default=False, editable=False)),
        migrations.AddField("signinlink", "password_digest", models.CharField(default="", max_length=64)),
        migrations.RunPython(keep_links_and_keys_working),
    ]
