"""`brain.profiles`: read what is known about a user, and pin, correct or remove an entry."""

from typing import Unpack

from brain_client.arguments import Id, Scopes, Write
from brain_client.decorators import operation
from brain_client.plans import Plan
from brain_client.resource import Resource, Runner, segment
from brain_client.results import ProfileEntry, UserProfile


class Profiles(Resource[Runner]):
    @operation
    def get(
        self,
        speaker: str | None = None,
        *,
        session: str | None = None,
        removed: bool | None = None,
        **scopes: Unpack[Scopes],
    ) -> Plan[UserProfile]:
        """Of `speaker`, else of the user of `session`, else of the only user. `removed` lists what was taken out."""
        query = {"speaker": speaker, "session": session, "removed": removed, **scopes}
        return self._get("/profile", UserProfile, self._read_scoped(query))

    @operation
    def pin(self, id: Id, pinned: bool = True, **write: Unpack[Write]) -> Plan[ProfileEntry]:
        """Put it first, and keep sleep from dropping it."""
        return self._post(_path(id), ProfileEntry, {"pinned": pinned, **write}, method="PATCH")

    @operation
    def correct(self, id: Id, text: str, **write: Unpack[Write]) -> Plan[ProfileEntry]:
        """Supersedes its memory with the sentence replaced, or gives its fact another value."""
        return self._post(f"{_path(id)}/correct", ProfileEntry, {"text": text, **write})

    @operation
    def remove(self, id: Id, **write: Unpack[Write]) -> Plan[None]:
        """Sleep will not add it again. Its memory or fact stays."""
        return self._delete(_path(id), write)

    @operation
    def restore(self, id: Id, **write: Unpack[Write]) -> Plan[ProfileEntry]:
        """Bring a removed entry back."""
        return self._post(_path(id), ProfileEntry, {"removed": False, **write}, method="PATCH")


def _path(id: Id) -> str:
    return f"/profile/entries/{segment(id)}"
