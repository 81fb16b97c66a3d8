"""`brain.working_memory`: an agent's short-term slots."""

from collections.abc import Sequence
from operator import itemgetter
from typing import Unpack

from brain_client.arguments import Id, Session, SessionWrite, Time, Write
from brain_client.decorators import operation
from brain_client.plans import Plan
from brain_client.resource import Resource, Runner, segment
from brain_client.results import AddedSlots, Memory, WorkingMemory


class WorkingMemorySlots(Resource[Runner]):
    @operation
    def show(self, **place: Unpack[Session]) -> Plan[WorkingMemory]:
        """Your slots, and the session's latest turns."""
        return self._get("/working-memory", WorkingMemory, self._scoped(place))

    @operation
    def add(
        self,
        content: str,
        *,
        kind: str | None = None,
        priority: int | None = None,
        expires_at: Time | None = None,
        ttl_seconds: int | None = None,
        **write: Unpack[SessionWrite],
    ) -> Plan[AddedSlots]:
        """Add or renew a slot: a goal, context, task or note. When it is full, the least valuable one is evicted."""
        slot = {"content": content, "kind": kind, "priority": priority}
        expiry = {"expires_at": expires_at, "ttl_seconds": ttl_seconds}
        return self._post("/working-memory", AddedSlots, self._scoped({**slot, **expiry, **write}))

    @operation
    def remove(self, slot: Id, **write: Unpack[Write]) -> Plan[None]:
        """Drop one slot."""
        return self._delete(f"/working-memory/{segment(slot)}", write)

    @operation
    def promote(
        self,
        slot: Id,
        *,
        type: str | None = None,
        title: str | None = None,
        tags: Sequence[str] | None = None,
        importance: int | None = None,
        priority: int | None = None,
        **write: Unpack[Write],
    ) -> Plan[Memory]:
        """Make a lasting memory of a slot."""
        fields = {"type": type, "title": title, "tags": tags, "importance": importance, "priority": priority}
        return self._post(f"/working-memory/{segment(slot)}/promote", Memory, {**fields, **write})

    @operation
    def clear(self, *, kind: str | None = None, **write: Unpack[SessionWrite]) -> Plan[int]:
        """Empty it, or drop the slots of one kind. Returns how many went."""
        return self._post("/working-memory/clear", itemgetter("cleared"), self._scoped({"kind": kind, **write}))

    @operation
    def dump(self, **place: Unpack[Session]) -> Plan[str]:
        """The slots as Markdown, which `load` reads."""
        return self._get("/working-memory/dump", itemgetter("markdown"), self._scoped(place))

    @operation
    def load(self, markdown: str, *, replace: bool | None = None, **write: Unpack[SessionWrite]) -> Plan[AddedSlots]:
        """Fill the slots from Markdown."""
        body = self._scoped({"markdown": markdown, "replace": replace, **write})
        return self._post("/working-memory/load", AddedSlots, body)
