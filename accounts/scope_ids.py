"""A list of scope ids that reaches Postgres as one array.

The ORM, the driver and Postgres's parser each work through an ordinary list item by item, and `*` can mean thousands.
"""

from typing import Any

import psycopg
from django.db.models import ForeignKey
from django.db.models.expressions import RawSQL
from django.db.models.fields.related_lookups import RelatedIn


class ScopeIds(list[int]):
    """For `scope__in=`, `pk__in=` and as a parameter of SQL, like any list."""

    def resolve_expression(self, *args: Any, **kwargs: Any) -> RawSQL:
        return _Unnested("SELECT unnest(%s::int[])", [self])


class _Unnested(RawSQL):
    pass


@ForeignKey.register_lookup
class _In(RelatedIn):
    """`= ANY` is what Postgres makes of a written list, so it is planned the same, which a subquery is not."""

    def as_sql(self, compiler: Any, connection: Any) -> Any:
        if not isinstance(self.rhs, _Unnested):
            return super().as_sql(compiler, connection)
        column, params = self.process_lhs(compiler, connection)
        return f"{column} = ANY(%s::int[])", (*params, *self.rhs.params)


class _Dumper(psycopg.adapt.Dumper):
    oid = psycopg.adapters.types["int4"].array_oid

    def dump(self, ids: ScopeIds) -> bytes:
        return f"{{{str(ids)[1:-1]}}}".encode()


psycopg.adapters.register_dumper(ScopeIds, _Dumper)
