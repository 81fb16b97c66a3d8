import django.db.models.deletion
from django.db import migrations, models

# For each table that counts towards a team's storage: its columns that do, and the bytes of a `{row}`.
COUNTED = {
    "memories_memory": (
        "content, title, tags, metadata",
        "octet_length({row}.content) + octet_length({row}.title) + octet_length(array_to_string({row}.tags, ''))"
        " + octet_length({row}.metadata::text) - 2",
    ),
    "facts_name": ("text", "octet_length({row}.text)"),
    "facts_slot": ("key", "octet_length({row}.key)"),
    "facts_assertion": ("value, category", "octet_length({row}.value) + octet_length({row}.category)"),
    "procedures_version": (
        "title, description, step_data",
        "octet_length({row}.title) + octet_length({row}.description) + octet_length({row}.step_data::text)",
    ),
    "procedures_run": ("error, fix", "octet_length({row}.error) + octet_length({row}.fix)"),
    "transfer_upload": ("size", "{row}.size"),
}


def count_bytes(table: str, columns: str, size: str) -> migrations.RunSQL:
    function, (old, new, changed) = f"{table}_counted", (size.format(row=row) for row in ("OLD", "NEW", "changed"))
    capped = "SELECT id FROM accounts_team WHERE storage_cap_mb IS NOT NULL"
    return migrations.RunSQL(
        [
            f"""CREATE FUNCTION {function}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                IF TG_LEVEL = 'ROW' THEN
                    INSERT INTO accounts_storageentry (team_id, bytes)
                    SELECT NEW.team_id, ({new}) - ({old}) WHERE NEW.team_id IN ({capped});
                ELSIF EXISTS ({capped}) THEN
                    INSERT INTO accounts_storageentry (team_id, bytes)
                    SELECT team_id, sum({changed}) * CASE TG_OP WHEN 'DELETE' THEN -1 ELSE 1 END
                    FROM changed WHERE team_id IN ({capped}) GROUP BY team_id;
                END IF;
                RETURN NULL;
            END $$""",
            f"CREATE TRIGGER count_insert AFTER INSERT ON {table} REFERENCING NEW TABLE AS changed"
            f" EXECUTE FUNCTION {function}()",
            f"CREATE TRIGGER count_delete AFTER DELETE ON {table} REFERENCING OLD TABLE AS changed"
            f" EXECUTE FUNCTION {function}()",
            f"CREATE TRIGGER count_update AFTER UPDATE OF {columns} ON {table} FOR EACH ROW"
            f" WHEN (({old}) <> ({new})) EXECUTE FUNCTION {function}()",
        ],
        f"DROP FUNCTION {function}() CASCADE",
    )


STORED_BYTES = " + ".join(
    f"(SELECT coalesce(sum({size.format(row='t')}), 0) FROM {table} t"
    " WHERE scope_id IN (SELECT id FROM accounts_scope WHERE team_id = $1))"
    for table, (_, size) in COUNTED.items()
)


class Migration(migrations.Migration):
    dependencies = [
        ("accounts", "0006_oauth"),
        ("facts", "0004_one_graph"),
        ("memories", "0010_index_version"),
        ("procedures", "0003_known_failures"),
        ("transfer", "0001_initial"),
    ]

    operations = [
        migrations.AddField(model_name="job", name="waiting_since", field=models.DateTimeField(null=True)),
        migrations.AddField(model_name="job", name="last_turn_at", field=models.DateTimeField(null=True)),
        migrations.AddIndex(model_name="job", index=models.Index(fields=["team", "last_turn_at"], name="job_turns")),
        migrations.AddField(
            model_name="team",
            name="storage_cap_mb",
            field=models.PositiveIntegerField(
                blank=True,
                help_text="Writes that would store more text than this are refused. Empty: no cap.",
                null=True,
                verbose_name="storage cap in MB",
            ),
        ),
        migrations.AddIndex(
            model_name="team",
            index=models.Index(
                condition=models.Q(("storage_cap_mb__isnull", False)), fields=["id"], name="team_capped"
            ),
        ),
        migrations.CreateModel(
            name="StorageEntry",
            fields=[
                ("id", models.BigAutoField(primary_key=True, serialize=False)),
                ("bytes", models.BigIntegerField()),
                (
                    "team",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="accounts.team"
                    ),
                ),
            ],
            options={"verbose_name_plural": "storage entries"},
        ),
        migrations.RunSQL(
            [
                "CREATE FUNCTION accounts_stored_bytes(bigint) RETURNS bigint LANGUAGE plpgsql STABLE"
                f" AS $$ BEGIN RETURN {STORED_BYTES}; END $$"
            ],
            "DROP FUNCTION accounts_stored_bytes",
        ),
        *(count_bytes(table, *counted) for table, counted in COUNTED.items()),
    ]
