"""The SQL with which a migration has a table's changes noted in `memories.models.Change`."""

from django.db import migrations

_INSERT = "INSERT INTO memories_change (team, kind, scope, keys)"


def note_changes(table: str, kind: str, key: str, *, updates_of: str = "") -> migrations.RunSQL:
    """`updates_of` lists what an index holds of a `{row}`, if not all. Migrations depend on this SQL."""
    function = f"{table}_changed"
    old, new = updates_of.format(row="OLD"), updates_of.format(row="NEW")
    when = f"WHEN (({old}) IS DISTINCT FROM ({new}))" if updates_of else ""
    return migrations.RunSQL(
        [
            f"""CREATE OR REPLACE FUNCTION {function}() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
                IF TG_LEVEL = 'ROW' THEN
                    {_INSERT} SELECT DISTINCT team, '{kind}', scope, ARRAY[key] FROM (VALUES
                        (OLD.team_id, OLD.scope_id, OLD.{key}), (NEW.team_id, NEW.scope_id, NEW.{key})
                    ) sides (team, scope, key);
                ELSE
                    {_INSERT} SELECT team_id, '{kind}', scope_id, array_agg(DISTINCT {key})
                    FROM changed GROUP BY team_id, scope_id;
                END IF;
                RETURN NULL;
            END $$""",
            f"CREATE TRIGGER note_insert AFTER INSERT ON {table} REFERENCING NEW TABLE AS changed"
            f" EXECUTE FUNCTION {function}()",
            f"CREATE TRIGGER note_delete AFTER DELETE ON {table} REFERENCING OLD TABLE AS changed"
            f" EXECUTE FUNCTION {function}()",
            f"CREATE TRIGGER note_update AFTER UPDATE ON {table} FOR EACH ROW {when} EXECUTE FUNCTION {function}()",
        ],
        f"DROP FUNCTION {function}() CASCADE",
    )
