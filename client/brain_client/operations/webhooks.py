"""`brain.webhooks`: the team's webhooks and their logs, with an admin's key that is not pinned."""

from collections.abc import Iterable
from typing import Unpack

from brain_client.arguments import Id, Write
from brain_client.decorators import listing, operation
from brain_client.pagination import Listing
from brain_client.plans import Plan
from brain_client.resource import Resource, Runner, segment
from brain_client.results import Delivery, Webhook


class Webhooks(Resource[Runner]):
    @listing
    def list(self, *, limit: int | None = None) -> Listing[Webhook]:
        """Newest first."""
        return self._list("/webhooks", Webhook, {"limit": limit})

    @operation
    def create(self, url: str, *, owner: str, events: Iterable[str], **write: Unpack[Write]) -> Plan[Webhook]:
        """Send what `owner`, such as agent:bud, may read to a URL. Keep the result's `secret`: it is shown once."""
        return self._post("/webhooks", Webhook, {"url": url, "owner": owner, "events": [*events], **write})

    @operation
    def switch(self, webhook: Id, active: bool, **write: Unpack[Write]) -> Plan[Webhook]:
        """Switch it on or off."""
        return self._post(f"/webhooks/{segment(webhook)}", Webhook, {"active": active, **write}, method="PATCH")

    @operation
    def rotate(self, webhook: Id, **write: Unpack[Write]) -> Plan[Webhook]:
        """Make a new `secret`. The old one signs too for a day."""
        return self._post(f"/webhooks/{segment(webhook)}/rotate", Webhook, write)

    @operation
    def delete(self, webhook: Id, **write: Unpack[Write]) -> Plan[None]:
        """Delete it with its log."""
        return self._delete(f"/webhooks/{segment(webhook)}", write)

    @operation
    def test(self, webhook: Id, **write: Unpack[Write]) -> Plan[Delivery]:
        """Queue a test. `deliveries` tells how it went."""
        return self._post(f"/webhooks/{segment(webhook)}/test", Delivery, write)

    @listing
    def deliveries(self, webhook: Id, *, limit: int | None = None) -> Listing[Delivery]:
        """Its log, newest first."""
        return self._list(f"/webhooks/{segment(webhook)}/deliveries", Delivery, {"limit": limit})

    @operation
    def resend(self, delivery: Id, **write: Unpack[Write]) -> Plan[Delivery]:
        """Queue a delivery again, under the same id."""
        return self._post(f"/webhooks/deliveries/{segment(delivery)}/resend", Delivery, write)
