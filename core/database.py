"""Postgres helpers: the few things that we ask of Postgres outside the ORM."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Generic, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections, models, transaction
from django.db.models import QuerySet
from django.db.models.base import ModelState
from django.utils.functional import cached_property

from core.postgres import replicas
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
        cursor.execute(sql, _with_id_arrays(params))
        return cursor.fetchall()


def fetch_binary(sql: str, params: Params = None) -> list[tuple[Any, ...]]:
    """As `fetch`, for one statement with megabytes of `bytea`, which as text would travel in hex."""
    with connection.prepared_cursor() as cursor, connection.wrap_database_errors:  # type: ignore[attr-defined]
        return cursor.cursor.execute(sql, _with_id_arrays(params), binary=True, prepare=False).fetchall()


def _with_id_arrays(params: Params) -> Params:
    """Lists of ids as array literals. The driver takes a microsecond for each item, and a scope list has thousands."""

    def adapted(value: Any) -> Any:
        return f"{{{str(value)[1:-1]}}}" if type(value) is list and set(map(type, value)) == {int} else value

    if isinstance(params, Mapping):
        return {name: adapted(value) for name, value in params.items()}
    return params and list(map(adapted, params))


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
    replicas.leave()
    number, usual = _lock_number(name), connections[DEFAULT_DB_ALIAS]
    if not usual.is_behind_pooler:  # type: ignore[attr-defined]
        yield from _session_lock(number)
    elif usual.in_atomic_block:
        yield fetch("SELECT pg_try_advisory_xact_lock(%s)", [number])[0][0]
    else:
        # The work moves to the connection that holds the lock, so that it cannot outlive the lock.
        with direct_connection():
            yield from _session_lock(number)


@contextmanager
def direct_connection(**options: Any) -> Iterator[None]:
    """Inside, this thread has a session of its own, outside the pool and past any pooler."""
    usual: Any = connections[DEFAULT_DB_ALIAS]
    direct = connections[DEFAULT_DB_ALIAS] = usual.direct(**options)
    try:
        yield
    finally:
        connections[DEFAULT_DB_ALIAS] = usual
        direct.close()


def _session_lock(number: int) -> Iterator[bool]:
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
    """As `select_related(*related).defer(*deferred)`. The table is called `t`, and a related one by its path.

    For the few queries that every request makes: the ORM takes longer to build one, and its models, than Postgres to
    answer it. Rows that refer to the same record share one instance of it.
    """

    def __init__(self, model: type[Row], *related: str, deferred: Collection[str] = ()) -> None:
        self._model, self._related, self._deferred = model, related, deferred

    def where(self, condition: str, params: Params = None) -> list[Row]:
        """The condition may go on with ORDER BY and LIMIT."""
        found: list[Row] = []
        made: dict[tuple[str, object], Any] = {}
        for values in look_up(f"{self._select} WHERE {condition}", params):
            instances: dict[str, Any] = {}
            for table in self._tables:
                if (key := (table.alias, values[table.key_place])) not in made:
                    made[key] = None if key[1] is None else table.instance(values)
                instances[table.alias] = made[key]
                if owner := instances.get(table.owner):
                    owner._state.fields_cache[table.name] = made[key]
            found.append(instances["t"])
        return found

    @cached_property
    def _tables(self) -> list["_Table"]:
        tables = {"t": _Table("t", self._model, 0, self._deferred)}
        for path in self._related:
            owner, _, name = path.rpartition("__")
            relation: Any = tables[owner or "t"].model._meta.get_field(name)
            [(ours, theirs)] = relation.get_joining_fields()
            table = tables[path] = _Table(path, relation.related_model, sum(len(t.names) for t in tables.values()))
            table.owner, table.name = owner or "t", name
            table.source = f'{"LEFT " * ours.null}JOIN {table.source} ON "{path}"."{theirs.column}"'
            table.source += f' = "{table.owner}"."{ours.column}"'
        return list(tables.values())

    @cached_property
    def _select(self) -> str:
        columns = ", ".join(table.columns for table in self._tables)
        return f"SELECT {columns} FROM {' '.join(table.source for table in self._tables)}"


class _Table:
    # The table that refers to it, and by which field.
    owner = name = ""

    def __init__(self, alias: str, model: type[models.Model], start: int, deferred: Collection[str] = ()) -> None:
        fields: list[Any] = [field for field in model._meta.concrete_fields if field.name not in deferred]
        self.alias, self.model, self._start = alias, model, start
        self.key_place = start + fields.index(model._meta.pk)
        self.source = f'{model._meta.db_table} "{alias}"'
        self.names = [field.attname for field in fields]
        self.columns = ", ".join(f'"{alias}"."{field.column}"' for field in fields)
        self._converted = [field for field in fields if hasattr(field, "from_db_value")]

    def instance(self, row: Sequence[Any]) -> Any:
        """Made as unpickling makes one, which is several times quicker than `from_db`."""
        values = dict(zip(self.names, row[self._start :], strict=False))
        for field in self._converted:
            values[field.attname] = field.from_db_value(values[field.attname], None, connection)
        state = values["_state"] = ModelState()
        state.adding, state.db = False, DEFAULT_DB_ALIAS
        instance = object.__new__(self.model)
        instance.__dict__ = values
        return instance
