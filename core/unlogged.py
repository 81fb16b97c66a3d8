"""Unlogged tables, whose writes never wait for the disk. Postgres empties them after a crash."""

from typing import Any

from django.db import models


class Unlogged(models.BaseConstraint):
    """Django has no option for this. As one of a model's `constraints`, it gets into migrations by itself."""

    def constraint_sql(self, model: Any, schema_editor: Any) -> Any:
        schema_editor.deferred_sql.append(self.create_sql(model, schema_editor))

    def create_sql(self, model: Any, schema_editor: Any) -> Any:
        return f"ALTER TABLE {schema_editor.quote_name(model._meta.db_table)} SET UNLOGGED"

    def remove_sql(self, model: Any, schema_editor: Any) -> Any:
        return f"ALTER TABLE {schema_editor.quote_name(model._meta.db_table)} SET LOGGED"

    def validate(self, *args: Any, **kwargs: Any) -> None:
        """No row can break it."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Unlogged) and other.name == self.name
