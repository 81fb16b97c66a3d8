"""Reading model instances by plain SQL, for the few queries that every request makes.

Building and compiling a queryset takes the ORM several times as long as Postgres needs to answer it. With querysets
in place of loaders, a recall among 270 memories took 34 ms of the server's processor time, against 27 ms.
"""

from collections.abc import Collection
from functools import cached_property
from typing import Any, Generic, TypeVar

from django.db import connection, models

from core.database import Params, look_up

Row = TypeVar("Row", bound=models.Model)


class Loader(Generic[Row]):
    """As `select_related(*related).defer(*deferred)`, for relations that are never null. The table is called `t`."""

    def __init__(self, model: type[Row], *related: str, deferred: Collection[str] = ()) -> None:
        self._model, self._related, self._deferred = model, related, deferred

    def where(self, condition: str, params: Params = None) -> list[Row]:
        found = []
        for values in look_up(f"{self._select} WHERE {condition}", params):
            rest = iter(values)
            instances = {table.alias: table.instance([next(rest) for _ in table.names]) for table in self._tables}
            for path in self._related:
                owner, name = _split(path)
                instances[owner]._state.fields_cache[name] = instances[path]
            found.append(instances["t"])
        return found

    @cached_property
    def _tables(self) -> list["_Table"]:
        tables = {"t": _Table("t", self._model, self._deferred)}
        for path in self._related:
            owner, name = _split(path)
            relation: Any = tables[owner].model._meta.get_field(name)
            [(ours, theirs)] = relation.get_joining_fields()
            tables[path] = _Table(path, relation.related_model)
            tables[path].source += f' ON "{path}"."{theirs.column}" = "{owner}"."{ours.column}"'
        return list(tables.values())

    @cached_property
    def _select(self) -> str:
        columns = ", ".join(table.columns for table in self._tables)
        return f"SELECT {columns} FROM {' JOIN '.join(table.source for table in self._tables)}"


def _split(path: str) -> tuple[str, str]:
    owner, _, name = path.rpartition("__")
    return owner or "t", name


class _Table:
    def __init__(self, alias: str, model: type[models.Model], deferred: Collection[str] = ()) -> None:
        fields: list[Any] = [field for field in model._meta.concrete_fields if field.name not in deferred]
        self.alias, self.model = alias, model
        self.source = f'{model._meta.db_table} "{alias}"'
        self.names = [field.attname for field in fields]
        self.columns = ", ".join(f'"{alias}"."{field.column}"' for field in fields)
        self._converted = [(place, field) for place, field in enumerate(fields) if hasattr(field, "from_db_value")]

    def instance(self, values: list[Any]) -> Any:
        for place, field in self._converted:
            values[place] = field.from_db_value(values[place], None, connection)
        return self.model.from_db(connection.alias, self.names, values)
