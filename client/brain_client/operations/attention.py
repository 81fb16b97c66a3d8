"""`brain.attention`: what the attention filter discarded, and the weights of sources."""

from typing import Unpack

from brain_client.arguments import Id, Paged, Write
from brain_client.decorators import listing, operation
from brain_client.pagination import Listing
from brain_client.plans import Plan
from brain_client.resource import Resource, Runner, each, segment
from brain_client.results import Discard, Memory, SourceWeight


class Attention(Resource[Runner]):
    @listing
    def discards(self, **options: Unpack[Paged]) -> Listing[Discard]:
        """What `ingest` discarded lately."""
        return self._list("/attention/discards", Discard, self._read_scoped(options))

    @operation
    def rescue(self, discard: Id, **write: Unpack[Write]) -> Plan[Memory]:
        """Store a discard after all."""
        return self._post(f"/attention/discards/{segment(discard)}/rescue", Memory, write)

    @operation
    def sources(self) -> Plan[list[SourceWeight]]:
        """The weight of each source."""
        return self._get("/attention/sources", each(SourceWeight))

    @operation
    def set_weight(self, source: str, weight: float | None, **write: Unpack[Write]) -> Plan[list[SourceWeight]]:
        """Set a source's weight, from 0 to 1, or with None remove it. Returns them all."""
        body = {"source": source, "weight": weight, **write}
        return self._post("/attention/sources", each(SourceWeight), body, keep_none=True)
