from typing import Any

import django.db.models.deletion
from django.db import migrations, models

from facts.names import PARTY_KEYS, name_digest, names_a_party, value_name

BATCH = 2_000


def link_values(apps: Any, schema_editor: Any) -> None:
    """Give each stored value its name digest, and each manager, employer and the like an entity."""
    Assertion, Entity, Fact, Name = (apps.get_model("facts", each) for each in ("Assertion", "Entity", "Fact", "Name"))
    values, last = Fact.objects.exclude(value="").order_by("pk").values_list("pk", "value"), 0
    while rows := list(values.filter(pk__gt=last)[:BATCH]):
        schema_editor.execute(
            "UPDATE facts_fact f SET value_name = new.digest"
            " FROM unnest(%s::bigint[], %s::text[]) AS new (id, digest) WHERE f.id = new.id",
            [[pk for pk, _ in rows], [value_name(value) for _, value in rows]],
        )
        last = rows[-1][0]
    said = Assertion.objects.filter(slot__key_digest__in=PARTY_KEYS).order_by("pk")
    for team_id, scope_id, key, value in dict.fromkeys(said.values_list("team", "scope", "slot__key", "value")):
        place = {"team_id": team_id, "scope_id": scope_id}
        if names_a_party(key, value) and not Name.objects.filter(digest=name_digest(value), **place).exists():
            entity = Entity.objects.create(name=" ".join(value.split()), **place)
            Name.objects.create(entity=entity, text=entity.name, digest=name_digest(value), **place)
    # Postgres builds no index on a table with checks still waiting.
    schema_editor.execute("SET CONSTRAINTS ALL IMMEDIATE")


class Migration(migrations.Migration):
    dependencies = [
        ("facts", "0003_llm_reading"),
    ]

    operations = [
        migrations.AddField(
            model_name="entity",
            name="first_name_guessed",
            field=models.BooleanField(
                help_text="True: sleep made its first name an alias. False: sleep must leave that name alone.",
                null=True,
            ),
        ),
        migrations.AddField(
            model_name="fact",
            name="value_name",
            field=models.CharField(db_collation="C", db_default="", db_index=True, max_length=32),
        ),
        migrations.CreateModel(
            name="ReviewDecision",
            fields=[
                ("id", models.BigAutoField(auto_created=True, primary_key=True, serialize=False, verbose_name="ID")),
                ("changes", models.JSONField(help_text="By assertion id: how it was left, and its fields before.")),
                (
                    "assertion",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="facts.assertion"
                    ),
                ),
                (
                    "scope",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT, related_name="+", to="accounts.scope"
                    ),
                ),
                (
                    "team",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="accounts.team",
                    ),
                ),
            ],
            options={"abstract": False},
        ),
        migrations.RunPython(link_values, migrations.RunPython.noop),
    ]
