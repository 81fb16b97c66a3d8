"""`brain.facts`, `brain.relations` and `brain.entities`: the knowledge graph and its history."""

from typing import Unpack

from brain_client.arguments import Id, Paged, Scopes, StatementFields, StatementFilters, Time, TimeFilters, Write
from brain_client.decorators import listing, operation
from brain_client.pagination import Listing
from brain_client.plans import Plan
from brain_client.resource import Resource, Runner, nothing, segment
from brain_client.results import Entity, Fact, FactConflict, FactStatistics, Graph, Relation, WaitingStatement


class Facts(Resource[Runner]):
    @operation
    def set(self, entity: str, key: str, value: str, **fields: Unpack[StatementFields]) -> Plan[Fact]:
        """Give a value. The one before it stays as history."""
        return self._post("/facts", Fact, self._scoped({"entity": entity, "key": key, "value": value, **fields}))

    @operation
    def get(self, entity: str, key: str, *, reveal: bool | None = None, **options: Unpack[TimeFilters]) -> Plan[Fact]:
        """The value that holds now, or at `as_of`. Raises NotFoundError if there is none."""
        return self._get(
            "/facts/lookup", Fact, self._read_scoped({"entity": entity, "key": key, "reveal": reveal, **options})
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
        return self._list(
            "/facts", Fact, self._read_scoped({"entity": entity, "key": key, "reveal": reveal, **filters})
        )

    @listing
    def search(self, query: str, *, entity: str | None = None, **filters: Unpack[StatementFilters]) -> Listing[Fact]:
        """The facts that best match, best first."""
        return self._list("/facts", Fact, self._read_scoped({"q": query, "entity": entity, **filters}))

    @operation
    def stats(self, **scopes: Unpack[Scopes]) -> Plan[FactStatistics]:
        """Counts of facts, relations, entities and conflicts."""
        return self._get("/facts/stats", FactStatistics, self._read_scoped(scopes))

    @operation
    def end(self, id: Id, valid_to: Time | None = None, **write: Unpack[Write]) -> Plan[Fact]:
        """It held, and no longer does."""
        return self._post(f"/facts/{segment(id)}/end", Fact, {"valid_to": valid_to, **write})

    @operation
    def retract(self, id: Id, **write: Unpack[Write]) -> Plan[None]:
        """It never held."""
        return self._delete(f"/facts/{segment(id)}", write)

    @listing
    def conflicts(self, **options: Unpack[Paged]) -> Listing[FactConflict]:
        """Statements that contradict what holds. `as_json()` also has the `disagreements` between scopes."""
        return self._list("/facts/conflicts", FactConflict, self._read_scoped(options))

    @listing
    def review(self, **options: Unpack[Paged]) -> Listing[WaitingStatement]:
        """Statements that were too doubtful to assert."""
        return self._list("/facts/review", WaitingStatement, self._read_scoped(options))

    @operation
    def accept(self, id: Id, **write: Unpack[Write]) -> Plan[None]:
        """Assert a statement from `review` or `conflicts`."""
        return self._post(f"/facts/review/{segment(id)}/accept", nothing, write)

    @operation
    def reject(self, id: Id, **write: Unpack[Write]) -> Plan[None]:
        """Drop a statement from `review` or `conflicts`."""
        return self._post(f"/facts/review/{segment(id)}/reject", nothing, write)

    @operation
    def undo(self, id: Id, **write: Unpack[Write]) -> Plan[None]:
        """Take back `accept` or `reject`. The statement waits for a decision again."""
        return self._post(f"/facts/review/{segment(id)}/undo", nothing, write)


class Relations(Resource[Runner]):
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
        return self._list("/relations", Relation, self._read_scoped({**ends, **filters}))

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
        return self._get(
            "/graph", Graph, self._read_scoped({"entity": entity, "depth": depth, "as_of": as_of, **options})
        )

    @operation
    def path(
        self, start: str, end: str, *, depth: int | None = None, as_of: Time | None = None, **scopes: Unpack[Scopes]
    ) -> Plan[Graph]:
        """The shortest way from one entity to another."""
        params = {"start": start, "end": end, "depth": depth, "as_of": as_of}
        return self._get("/graph/path", Graph, self._read_scoped({**params, **scopes}))

    @operation
    def end(self, id: Id, valid_to: Time | None = None, **write: Unpack[Write]) -> Plan[Relation]:
        """It held, and no longer does."""
        return self._post(f"/relations/{segment(id)}/end", Relation, {"valid_to": valid_to, **write})

    @operation
    def retract(self, id: Id, **write: Unpack[Write]) -> Plan[None]:
        """It never held."""
        return self._delete(f"/relations/{segment(id)}", write)


class Entities(Resource[Runner]):
    @listing
    def list(self, query: str | None = None, **options: Unpack[Paged]) -> Listing[Entity]:
        """All of them, or those with `query` in a name or an alias."""
        return self._list("/entities", Entity, self._read_scoped({"q": query, **options}))

    @operation
    def get(self, id: Id) -> Plan[Entity]:
        """One entity."""
        return self._get(f"/entities/{segment(id)}", Entity)

    @operation
    def add_alias(self, id: Id, alias: str, **write: Unpack[Write]) -> Plan[Entity]:
        """Give it another name."""
        return self._post(f"/entities/{segment(id)}/aliases", Entity, {"alias": alias, **write})

    @operation
    def remove_alias(self, id: Id, alias: str, **write: Unpack[Write]) -> Plan[Entity]:
        """Take one of its other names away."""
        return self._post(f"/entities/{segment(id)}/aliases", Entity, write, {"alias": alias}, "DELETE")

    @operation
    def merge(self, id: Id, into: Id, **write: Unpack[Write]) -> Plan[Entity]:
        """Merge it into another entity, and return that one."""
        return self._post(f"/entities/{segment(id)}/merge", Entity, {"into": getattr(into, "id", into), **write})
