"""Recall, search, hints and context."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, Unpack

from brain_client.arguments import RecallOptions, RecallSinceOptions, Scopes, Time
from brain_client.decorators import operation
from brain_client.plans import Plan, Result
from brain_client.resource import Resource, Runner, as_bodies, each, with_scopes
from brain_client.results import Context, Hints, RecallAnswer, SearchResults


class Recall(Resource[Runner]):
    @operation
    def recall(self, query: str | None = None, **options: Unpack[RecallOptions]) -> Plan[RecallAnswer]:
        """The memories that best answer `query`, or with no query the newest that pass the filters."""
        return self._ask("/recall", RecallAnswer, {"query": query, **options})

    @operation
    def recall_since(
        self, since: Time, query: str | None = None, **options: Unpack[RecallSinceOptions]
    ) -> Plan[RecallAnswer]:
        """As `recall`, among what happened at or after `since`."""
        return self._ask("/recall", RecallAnswer, {"query": query, "since": since, **options})

    @operation
    def recall_batch(
        self, queries: Iterable[str | Mapping[str, Any]], **options: Unpack[RecallOptions]
    ) -> Plan[list[RecallAnswer]]:
        """Up to 100 recalls in one request. Each is a query, or a mapping whose options beat the shared ones."""
        shared = self._read_scoped(options, "scopes")
        bodies = [shared | with_scopes(one, "scopes") for one in as_bodies(queries, "query")]
        return self._post("/recall/batch", each(RecallAnswer), {"queries": bodies})

    @operation
    def recall_hints(
        self,
        context: str | None = None,
        *,
        terms: Sequence[str] | None = None,
        n: int | None = None,
        **scopes: Unpack[Scopes],
    ) -> Plan[Hints]:
        """Short previews of what might be worth recalling, for a text or for some terms."""
        return self._ask("/hints", Hints, {"context": context, "terms": terms, "n": n, **scopes})

    @operation
    def search(
        self,
        query: str,
        *,
        n: int | None = None,
        reinforce: bool | None = None,
        rerank: bool | None = None,
        reveal: bool | None = None,
        **scopes: Unpack[Scopes],
    ) -> Plan[SearchResults]:
        """Memories, facts, relations and procedures at once."""
        body = {"query": query, "n": n, "reinforce": reinforce, "rerank": rerank, "reveal": reveal}
        return self._ask("/search", SearchResults, {**body, **scopes})

    @operation
    def context(
        self,
        query: str | None = None,
        *,
        session: str | None = None,
        speaker: str | None = None,
        max_tokens: int | None = None,
        reinforce: bool | None = None,
        now: Time | None = None,
        rerank: bool | None = None,
        **scopes: Unpack[Scopes],
    ) -> Plan[Context]:
        """All that an agent should know before it answers, as text for its prompt."""
        body = {"query": query, "session": session, "max_tokens": max_tokens, "reinforce": reinforce, "now": now}
        return self._ask("/context", Context, {**body, "speaker": speaker, "rerank": rerank, **scopes})

    def _ask(self, path: str, read: Callable[[Any], Result], options: Mapping[str, Any]) -> Plan[Result]:
        return self._post(path, read, self._read_scoped(options, "scopes"))
