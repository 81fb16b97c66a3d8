"""`brain.facts` and `brain.relations`: what holds, and when it held."""

from typing import Unpack

from brain_client.arguments import Id, Moments, Paged, Scopes, StatementFields, StatementFilters, Time, Write
from brain_client.group import Group, Runner, segment
from brain_client.operation import Listing, listing, operation
from brain_client.plans import Plan
from brain_client.results import Fact, FactStatistics, Graph, Relation


class Facts(Group[Runner]):
    @operation
    def set(self, entity: str, key: str, value: str, **fields: Unpack[StatementFields]) -> Plan[Fact]:
        """Give a value. The one before it stays as history."""
        return self._post("/facts", Fact, self._scoped({"entity": entity, "key": key, "value": value, **fields}))

    @operation
    def get(self, entity: str, key: str, *, reveal: bool | None = None, **options: Unpack[Moments]) -> Plan[Fact]:
        """The value that holds now, or at `as_of`. Raises NotFoundError if there is none."""
        return self._get(
            "/facts/lookup", Fact, self._reading({"entity": entity, "key": key, "reveal": reveal, **options})
        )

    @listing
    def list(
        self,
        entity: str | None = None,
        key: str | None = None,
        *,
        reveal: bool | None = None,
        **filters: Unpack[StatementFilters],
    ) -> Listing[Fact]:
        """Current values, or with `history=True` the earlier ones too."""
        return self._list("/facts", Fact, self._reading({"entity": entity, "key": key, "reveal": reveal, **filters}))

    @listing
    def search(self, query: str, *, entity: str | None = None, **filters: Unpack[StatementFilters]) -> Listing[Fact]:
        """The facts that best match, best first."""
        return self._list("/facts", Fact, self._reading({"q": query, "entity": entity, **filters}))

    @operation
    def stats(self, **scopes: Unpack[Scopes]) -> Plan[FactStatistics]:
        """Counts of facts, relations, entities and conflicts."""
        return self._get("/facts/stats", FactStatistics, self._reading(scopes))

    @operation
    def end(self, id: Id, valid_to: Time | None = None, **write: Unpack[Write]) -> Plan[Fact]:
        """It held, and no longer does."""
        return self._post(f"/facts/{segment(id)}/end", Fact, {"valid_to": valid_to, **write})

    @operation
    def retract(self, id: Id, **write: Unpack[Write]) -> Plan[None]:
        """It never held."""
        return self._delete(f"/facts/{segment(id)}", write)


class Relations(Group[Runner]):
    @operation
    def add(self, subject: str, predicate: str, object: str, **fields: Unpack[StatementFields]) -> Plan[Relation]:
        """Relate two entities."""
        triple = {"subject": subject, "predicate": predicate, "object": object}
        return self._post("/relations", Relation, self._scoped({**triple, **fields}))

    @listing
    def list(
        self,
        entity: str | None = None,
        *,
        subject: str | None = None,
        predicate: str | None = None,
        object: str | None = None,
        **filters: Unpack[StatementFilters],
    ) -> Listing[Relation]:
        """Current relations. `entity` may be at either end."""
        ends = {"entity": entity, "subject": subject, "predicate": predicate, "object": object}
        return self._list("/relations", Relation, self._reading({**ends, **filters}))

    @operation
    def graph(
        self,
        entity: str | None = None,
        depth: int | None = None,
        *,
        as_of: Time | None = None,
        **options: Unpack[Paged],
    ) -> Plan[Graph]:
        """What lies within `depth` hops of an entity, or with none the most connected part."""
        return self._get("/graph", Graph, self._reading({"entity": entity, "depth": depth, "as_of": as_of, **options}))

    @operation
    def path(
        self, start: str, end: str, *, depth: int | None = None, as_of: Time | None = None, **scopes: Unpack[Scopes]
    ) -> Plan[Graph]:
        """The shortest way from one entity to another."""
        params = {"start": start, "end": end, "depth": depth, "as_of": as_of}
        return self._get("/graph/path", Graph, self._reading({**params, **scopes}))

    @operation
    def end(self, id: Id, valid_to: Time | None = None, **write: Unpack[Write]) -> Plan[Relation]:
        """It held, and no longer does."""
        return self._post(f"/relations/{segment(id)}/end", Relation, {"valid_to": valid_to, **write})

    @operation
    def retract(self, id: Id, **write: Unpack[Write]) -> Plan[None]:
        """It never held."""
        return self._delete(f"/relations/{segment(id)}", write)
