"""`brain.lexicon`: the links between terms that recall follows."""

from typing import Unpack

from brain_client.arguments import Id, Paged, ScopedWrite, Write
from brain_client.decorators import listing, operation
from brain_client.pagination import Listing
from brain_client.plans import Plan
from brain_client.resource import Resource, Runner, nothing, segment
from brain_client.results import LexiconLink


class Lexicon(Resource[Runner]):
    @listing
    def list(
        self, term: str | None = None, *, kind: str | None = None, **options: Unpack[Paged]
    ) -> Listing[LexiconLink]:
        """All links, or those of one term. With `kind="blocked"`, the pairs that were removed."""
        return self._list("/lexicon", LexiconLink, self._read_scoped({"term": term, "kind": kind, **options}))

    @operation
    def add(self, term: str, related: str, **write: Unpack[ScopedWrite]) -> Plan[LexiconLink]:
        """Link two terms, so that a search for one finds the other."""
        return self._post("/lexicon", LexiconLink, self._scoped({"term": term, "related": related, **write}))

    @operation
    def remove(self, term: str, related: str, **write: Unpack[ScopedWrite]) -> Plan[None]:
        """Remove the link between two terms, and block it from being learned again."""
        return self._post("/lexicon/remove", nothing, self._scoped({"term": term, "related": related, **write}))

    @operation
    def unblock(self, term: str, related: str, **write: Unpack[ScopedWrite]) -> Plan[None]:
        """Let a removed pair be learned again."""
        return self._post("/lexicon/unblock", nothing, self._scoped({"term": term, "related": related, **write}))

    @operation
    def pin(self, link: Id, pinned: bool = True, **write: Unpack[Write]) -> Plan[LexiconLink]:
        """Keep a learned link from fading, or with False let it fade again."""
        return self._post(f"/lexicon/{segment(link)}", LexiconLink, {"pinned": pinned, **write}, method="PATCH")
