"""The queue of background writes: sent in order, in batches, and with every failure kept."""

import json
import logging
import threading
from collections import deque
from collections.abc import Callable
from typing import Any
from uuid import uuid4

from brain_client.errors import BrainError, FailedWrite, FlushError
from brain_client.plans import Plan

# Small enough for a modest CPU to embed well within the timeout, and far below the limit on a body.
BATCH_MEMORIES = 100
BATCH_BYTES = 500_000
# These say that nothing was stored, and that one memory may be to blame.
_REFUSALS = {400, 403, 404, 409, 413, 422}

log = logging.getLogger("brain_client")


class WriteQueue:
    """Any thread may add. Only one plan from `send` may run at a time."""

    def __init__(self, store: Callable[[list[dict[str, Any]], str], Plan[Any]]) -> None:
        self._store = store
        self._lock = threading.Lock()
        self._waiting: deque[bytes] = deque()
        # A batch stays here with its Idempotency-Key until it is settled, so an interrupted send can be taken up again.
        self._batches: deque[tuple[str, list[dict[str, Any]]]] = deque()
        self._failures: list[FailedWrite] = []
        self._stored = 0
        self.added = 0
        self.settled = 0

    def add(self, memory: dict[str, Any]) -> int:
        """Returns its number. It is encoded at once, so later changes to the caller's lists do not reach it."""
        from brain_client.transport import encode

        encoded = encode(memory)
        with self._lock:
            self._waiting.append(encoded)
            self.added += 1
            return self.added

    def send(self, up_to: int) -> Plan[None]:
        while self.settled < up_to:
            if not self._batches:
                self._batches.append((str(uuid4()), self._next_batch()))
            key, memories = self._batches[0]
            try:
                yield from self._store(memories, key)
            except BrainError as error:
                if len(memories) > 1 and getattr(error, "status", None) in _REFUSALS:
                    # A batch is all or nothing. Halving it finds each bad memory, and keeps the order of the rest.
                    half = len(memories) // 2
                    self._batches[0] = (str(uuid4()), memories[half:])
                    self._batches.appendleft((str(uuid4()), memories[:half]))
                else:
                    # Also logged, as a program may end without ever calling flush.
                    log.warning("%d background write(s) failed: %s", len(memories), error)
                    self._settle(error)
            else:
                self._settle(None)

    def report(self) -> int:
        """How many were stored since the last report. Raises FlushError if any failed."""
        with self._lock:
            stored, failures, self._stored, self._failures = self._stored, self._failures, 0, []
        if failures:
            raise FlushError(failures, stored)
        return stored

    def _next_batch(self) -> list[dict[str, Any]]:
        batch: list[dict[str, Any]] = []
        size = 0
        while self._waiting and len(batch) < BATCH_MEMORIES and size < BATCH_BYTES:
            encoded = self._waiting.popleft()
            batch.append(json.loads(encoded))
            size += len(encoded)
        return batch

    def _settle(self, error: BrainError | None) -> None:
        with self._lock:
            _, memories = self._batches.popleft()
            self.settled += len(memories)
            if error:
                self._failures += [FailedWrite(memory, error) for memory in memories]
            else:
                self._stored += len(memories)
