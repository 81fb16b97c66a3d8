"""`brain.reflections`: list, acknowledge and dismiss the reflections that sleep makes."""

from collections.abc import Iterable
from operator import itemgetter
from typing import Unpack

from brain_client.arguments import Id, Paged, Write
from brain_client.decorators import listing, operation
from brain_client.pagination import Listing
from brain_client.plans import Plan
from brain_client.resource import Resource, Runner, segment
from brain_client.results import Reflection


class Reflections(Resource[Runner]):
    @listing
    def list(
        self, *, kind: str | None = None, state: str | None = None, **options: Unpack[Paged]
    ) -> Listing[Reflection]:
        """Those that wait, unless `state` is acknowledged or dismissed."""
        return self._list("/reflections", Reflection, self._read_scoped({"kind": kind, "state": state, **options}))

    @operation
    def get(self, id: Id) -> Plan[Reflection]:
        """One reflection, such as a webhook has told of."""
        return self._get(f"/reflections/{segment(id)}", Reflection)

    @operation
    def acknowledge(self, id: Id, **write: Unpack[Write]) -> Plan[int]:
        """Mark it as seen. Returns how many changed: 0 if it was settled already."""
        return self._post(f"/reflections/{segment(id)}/acknowledge", itemgetter("acknowledged"), write)

    @operation
    def acknowledge_batch(self, ids: Iterable[Id], **write: Unpack[Write]) -> Plan[int]:
        """As `acknowledge`, for several in one request."""
        body = {"ids": [getattr(one, "id", one) for one in ids], **write}
        return self._post("/reflections/acknowledge", itemgetter("acknowledged"), body)

    @operation
    def dismiss(self, id: Id, **write: Unpack[Write]) -> Plan[int]:
        """Mark it as of no use. Returns how many changed."""
        return self._post(f"/reflections/{segment(id)}/dismiss", itemgetter("dismissed"), write)
