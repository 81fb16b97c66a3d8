"""Postgres helpers: the few things that we ask of Postgres outside the ORM."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from typing import Any, Generic, TypeVar

from django.db import connection, models, transaction
from django.db.models import QuerySet

from core.text import digest

Params = Sequence[Any] | Mapping[str, Any] | None
Row = TypeVar("Row", bound=models.Model)

_postponed: ContextVar[list[Callable[[], None]] | None] = ContextVar("postponed", default=None)


def fetch(sql: str, params: Params = None) -> list[tuple[Any, ...]]:
    """The rows of a statement, or of the last of several. Several run as one transaction, in one round trip."""
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        while cursor.nextset():
            pass
        return cursor.fetchall()


def look_up(sql: str, params: Params = None) -> list[tuple[Any, ...]]:
    """As `fetch`, for one statement that most requests run. Postgres keeps its plan, which is often half of its time.

    So its best plan must not depend on its values: it goes by ids or terms, never by a scope alone.
    """
    with connection.prepared_cursor() as cursor:  # type: ignore[attr-defined]
        cursor.execute(sql, params)
        return cursor.fetchall()


def execute(sql: str, params: Params = None) -> int:
    """Run a statement, and return how many rows it touched."""
    with connection.cursor() as cursor:
        cursor.execute(sql, params)
        return cursor.rowcount


def subquery(queryset: QuerySet[Any, Any]) -> str:
    """A queryset as SQL to embed in a statement that has parameters of its own. The driver quotes its values."""
    sql, params = queryset.query.sql_with_params()
    return connection.ops.compose_sql(sql, params).replace("%", "%%")  # type: ignore[attr-defined]


def lock(*name: str, shared: bool = False) -> None:
    """Wait for a named lock, and hold it until the transaction ends."""
    function = "pg_advisory_xact_lock_shared" if shared else "pg_advisory_xact_lock"
    execute(f"SELECT {function}(%s)", [_lock_number(name)])


@contextmanager
def try_lock(*name: str) -> Iterator[bool]:
    """Hold a named lock across transactions, if it is free.

    Postgres lets go of it when the connection ends. From then on every statement inside fails, rather than reconnect.
    """
    number = _lock_number(name)
    [(taken,)] = fetch("SELECT pg_try_advisory_lock(%s)", [number])
    if not taken:
        yield False
        return
    holder: Any = connection
    holder.held_locks += 1
    try:
        yield True
    finally:
        try:
            execute("SELECT pg_advisory_unlock(%s)", [number])
        finally:
            holder.held_locks -= 1


@contextmanager
def atomic_then_postponed() -> Iterator[None]:
    """A transaction around a whole operation. The slow steps that it offers to `postpone` run after the commit."""
    steps: list[Callable[[], None]] = []
    token = _postponed.set(steps)
    try:
        with transaction.atomic():
            yield
    finally:
        _postponed.reset(token)
    for step in steps:
        step()


def postpone(step: Callable[[], None]) -> bool:
    """Whether the step will run later, which it does only inside `atomic_then_postponed`."""
    if (steps := _postponed.get()) is not None:
        steps.append(step)
    return steps is not None


def release_connection() -> None:
    """Give a pooled connection back before slow work that needs none, unless it holds a transaction or a lock."""
    holder: Any = connection
    if holder.pool and not holder.in_atomic_block and not holder.held_locks:
        holder.close()


def _lock_number(name: Sequence[str]) -> int:
    return int(digest(*name)[:15], 16)


class Loader(Generic[Row]):
    """As `select_related(*related).defer(*deferred)`, for relations that are never null. The table is called `t`.

    For the few queries that every request makes: the ORM takes longer to build one than Postgres to answer it. With
    querysets instead, a recall among 270 memories took 34 ms of the server's processor time, against 27 ms.
    """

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
