"""`Brain` and `AsyncBrain`: the sync and the async client, which share every operation."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, Self, Unpack

from brain_client.arguments import MemoryFields
from brain_client.errors import ConfigError, FlushError, InvalidRequestError
from brain_client.operations.attention import Attention
from brain_client.operations.erasure import Erasure
from brain_client.operations.facts import Entities, Facts, Relations
from brain_client.operations.general import General
from brain_client.operations.lexicon import Lexicon
from brain_client.operations.memories import Memories
from brain_client.operations.procedures import Procedures
from brain_client.operations.profiles import Profiles
from brain_client.operations.recall import Recall
from brain_client.operations.reflections import Reflections
from brain_client.operations.transfer import Transfer
from brain_client.operations.upkeep import Upkeep
from brain_client.operations.webhooks import Webhooks
from brain_client.operations.working_memory import WorkingMemorySlots
from brain_client.plans import Plan
from brain_client.profiles import Profile, resolve_profile
from brain_client.resource import Runner, each
from brain_client.results import Memory
from brain_client.write_queue import WriteQueue, log

if TYPE_CHECKING:
    from asyncio import Task

    from brain_client.runners import AsyncRunner, SyncRunner

# Leaves a small CPU the time to embed a full batch.
TIMEOUT_SECONDS = 120.0
RETRIES = 3


class _Client(Memories[Runner], Recall[Runner], Upkeep[Runner], Erasure[Runner], Transfer[Runner], General[Runner]):
    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        agent: str | None = None,
        scope: str | None = None,
        timeout_seconds: float = TIMEOUT_SECONDS,
        retries: int = RETRIES,
    ) -> None:
        profile = resolve_profile(url, key, agent, scope)
        runner = self._start(profile, timeout_seconds)
        super().__init__(profile, runner, retries)
        self.facts: Facts[Runner] = Facts(profile, runner, retries)
        self.relations: Relations[Runner] = Relations(profile, runner, retries)
        self.procedures: Procedures[Runner] = Procedures(profile, runner, retries)
        self.working_memory: WorkingMemorySlots[Runner] = WorkingMemorySlots(profile, runner, retries)
        self.reflections: Reflections[Runner] = Reflections(profile, runner, retries)
        self.profiles: Profiles[Runner] = Profiles(profile, runner, retries)
        self.entities: Entities[Runner] = Entities(profile, runner, retries)
        self.lexicon: Lexicon[Runner] = Lexicon(profile, runner, retries)
        self.attention: Attention[Runner] = Attention(profile, runner, retries)
        self.webhooks: Webhooks[Runner] = Webhooks(profile, runner, retries)
        self._queue = WriteQueue(self._store)
        self._closed = False

    def _start(self, profile: Profile, timeout_seconds: float) -> Runner:
        """Imports late: httpx and asyncio are slow to load, and `brain --help` has no need of them."""
        raise NotImplementedError

    def _enqueue(self, fields: Mapping[str, Any]) -> int:
        if self._closed:
            raise ConfigError("This client is closed. Make a new one.")
        if fields.get("idempotency_key"):
            raise InvalidRequestError("A background write shares its batch's idempotency_key. Use external_id.")
        return self._queue.add(self._memory(fields))

    def _store(self, memories: list[dict[str, Any]], key: str) -> Plan[Any]:
        if len(memories) == 1:
            # Sent alone, its error names the field, and no place in a batch that the caller never saw.
            return self._post("/memories", Memory, {**memories[0], "idempotency_key": key})
        return self._post("/memories/batch", each(Memory), {"memories": memories, "idempotency_key": key})


class Brain(_Client["SyncRunner"]):
    """One agent's connection to one server. What is not given comes from the environment, then the saved logins.

    Threads may share it. Each write carries an Idempotency-Key, so a retry cannot double it.
    """

    def _start(self, profile: Profile, timeout_seconds: float) -> "SyncRunner":
        from concurrent.futures import ThreadPoolExecutor

        from brain_client.runners import SyncRunner

        # The thread starts with the first background write, and Python lets it finish before it exits.
        self._writer = ThreadPoolExecutor(1, "brain-client")
        return SyncRunner(profile, timeout_seconds)

    def remember_later(self, content: str, type: str | None = None, **fields: Unpack[MemoryFields]) -> None:
        """As `remember`, but it returns at once and is written in the background. `flush` reports how it went."""
        number = self._enqueue({"content": content, "type": type, **fields})
        self._writer.submit(self._runner.run, self._queue.send(number))

    def flush(self) -> int:
        """Wait for the background writes so far, and return how many were stored. Raises FlushError if any failed."""
        if self._queue.settled < self._queue.added:
            self._writer.submit(self._runner.run, self._queue.send(self._queue.added)).result()
        return self._queue.report()

    def close(self) -> None:
        """Flush, then let go of the connections."""
        self._closed = True
        try:
            # Not through `flush` alone: while Python exits, no more work can be handed to a thread.
            self._writer.shutdown()
            self._runner.run(self._queue.send(self._queue.added))
            self._queue.report()
        finally:
            self._runner.http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with _not_masking(error):
            self.close()


class AsyncBrain(_Client["AsyncRunner"]):
    """`Brain` for asyncio: the same methods, awaited, and `async for` over lists. Use it within one event loop."""

    def _start(self, profile: Profile, timeout_seconds: float) -> "AsyncRunner":
        import asyncio

        from brain_client.runners import AsyncRunner

        self._sending = asyncio.Lock()
        self._writer: Task[None] | None = None
        return AsyncRunner(profile, timeout_seconds)

    async def remember_later(self, content: str, type: str | None = None, **fields: Unpack[MemoryFields]) -> None:
        """As `remember`, but it returns at once and is written in the background. `flush` reports how it went."""
        import asyncio

        self._enqueue({"content": content, "type": type, **fields})
        if self._writer is None or self._writer.done():
            self._writer = asyncio.create_task(self._write_all())

    async def flush(self) -> int:
        """Wait for the background writes so far, and return how many were stored. Raises FlushError if any failed."""
        await self._write(self._queue.added)
        return self._queue.report()

    async def close(self) -> None:
        """Flush, then let go of the connections."""
        self._closed = True
        try:
            await self.flush()
        finally:
            await self._runner.http.aclose()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        with _not_masking(error):
            await self.close()

    async def _write(self, up_to: int) -> None:
        async with self._sending:
            await self._runner.run(self._queue.send(up_to))

    async def _write_all(self) -> None:
        try:
            while self._queue.settled < self._queue.added:
                await self._write(self._queue.added)
        finally:
            if left := self._queue.added - self._queue.settled:
                log.warning("%d background write(s) were cut off. Close the client before its event loop ends.", left)


@contextmanager
def _not_masking(error: BaseException | None) -> Iterator[None]:
    """An error that ends a `with` block stays the one that is raised, with failed writes as a note on it."""
    try:
        yield
    except FlushError as failed:
        if error is None:
            raise
        error.add_note(str(failed))
