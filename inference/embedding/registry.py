"""The model registry of this process: each is loaded once, one that cannot load keeps nobody waiting, and a
worker gives an idle one's memory back.
"""

import gc
import logging
import os
import threading
import time
from dataclasses import dataclass, field
from typing import Any, cast

from core import allocator
from inference.embedding import cache
from inference.embedding.errors import ModelUnavailable, describe, unavailable
from inference.embedding.model import KINDS, Embedder, Model, PairClassifier, Reranker, Runtime
from inference.embedding.preparation import prepared

logger = logging.getLogger(__name__)

# Soon enough that a repair is noticed, seldom enough that failing attempts cost little.
RETRY_SECONDS = 30.0
# Enough to download and export a small model on a slow machine.
WAIT_SECONDS = 180.0

_lock = threading.Lock()

IDLE_SECONDS = 45
CHECK_SECONDS = 5
# The value that glibc starts with.
MAPPED_BYTES = 128 * 1024


@dataclass
class _Attempt:
    # A retry starts with the failure before it, which callers get until it ends.
    failure: str = ""
    model: Model | None = None
    started_at: float = field(default_factory=time.monotonic)
    ended_at: float = 0.0
    asked_at: float = 0.0
    ended: threading.Event = field(default_factory=threading.Event)


_attempts: dict[tuple[cache.Kind, str], _Attempt] = {}
_inherited: list[_Attempt] = []


def load(name: str, *, wait_seconds: float = WAIT_SECONDS) -> Embedder:
    """The model, prepared first if need be. Raises ModelUnavailable.

    Callers wait for the first attempt only, until it is `wait_seconds` old; it goes on without them.
    After a failure they get the error at once, and retries run in the background.
    """
    return cast(Embedder, _load("embedder", name, wait_seconds))


def load_reranker(name: str, *, wait_seconds: float = WAIT_SECONDS) -> Reranker:
    """As `load`, for a cross-encoder."""
    return cast(Reranker, _load("reranker", name, wait_seconds))


def load_judge(name: str, *, wait_seconds: float = WAIT_SECONDS) -> PairClassifier:
    """As `load`, for the model that the adapter was fitted to."""
    return cast(PairClassifier, _load("judge", name, wait_seconds))


def is_loaded(name: str, kind: cache.Kind = "embedder") -> bool:
    attempt = _attempts.get((kind, name))
    return attempt is not None and attempt.model is not None


def is_loading(name: str, kind: cache.Kind = "embedder") -> bool:
    """Whether the first attempt is still under way."""
    attempt = _attempts.get((kind, name))
    return attempt is not None and not attempt.failure and not attempt.ended.is_set()


def unload(name: str, kind: cache.Kind = "embedder") -> None:
    """Forget the model, or its failure. Whoever still holds it can go on using it."""
    with _lock:
        _attempts.pop((kind, name), None)


def unload_idle(idle_seconds: float) -> bool:
    """Forget the models that nobody has asked for in this long. Whether there was one."""
    with _lock:
        since = time.monotonic() - idle_seconds
        idle = [key for key, each in _attempts.items() if each.model and max(each.asked_at, each.ended_at) < since]
        for key in idle:
            del _attempts[key]
    return bool(idle)


def _load(kind: cache.Kind, name: str, wait_seconds: float) -> Model:
    with _lock:
        attempt = _attempts.get((kind, name))
        if attempt is None or _retry_is_due(attempt):
            attempt = _Attempt(failure=attempt.failure if attempt else "")
            threading.Thread(target=_run, args=(kind, name, attempt), name=f"load-{kind}", daemon=True).start()
            _attempts[kind, name] = attempt
        attempt.asked_at = time.monotonic()
    if not attempt.failure:
        attempt.ended.wait(max(0.0, attempt.started_at + wait_seconds - time.monotonic()))
    if attempt.model:
        return attempt.model
    raise ModelUnavailable(attempt.failure) if attempt.failure else unavailable(name, "it is still loading")


def _retry_is_due(attempt: _Attempt) -> bool:
    return attempt.ended.is_set() and not attempt.model and time.monotonic() - attempt.ended_at >= RETRY_SECONDS


def _run(kind: cache.Kind, name: str, attempt: _Attempt) -> None:
    try:
        attempt.model = _open(kind, name)
    except Exception as error:
        attempt.failure = str(error if isinstance(error, ModelUnavailable) else unavailable(name, describe(error)))
        logger.warning("%s", attempt.failure)
    finally:
        attempt.ended_at = time.monotonic()
        attempt.ended.set()


def _open(kind: cache.Kind, name: str) -> Model:
    entry, profile = prepared(name, kind=kind)
    runtime: Runtime
    # Each runtime is imported only when it is used: torch alone takes seconds and hundreds of megabytes.
    if profile.runtime == "onnx-int8":
        from inference.embedding.onnx_runtime import OnnxRuntime

        runtime = OnnxRuntime(entry, profile)
    else:
        from inference.embedding.torch_runtime import TorchRuntime, open_model

        runtime = TorchRuntime(open_model(entry / cache.TORCH_MODEL, kind))
    # Reading a large vocabulary takes four times the memory that it keeps.
    allocator.trim()
    return KINDS[kind](name, profile, runtime)


def _start_afresh_after_fork() -> None:
    global _lock
    _lock = threading.Lock()
    # A fork leaves threads behind that may hold a model's locks. So it can be neither used nor freed.
    _inherited.extend(_attempts.values())
    _attempts.clear()


os.register_at_fork(after_in_child=_start_afresh_after_fork)


def watch(**signal: Any) -> None:
    # Or the heap would grow with every reload.
    allocator.map_blocks_from(MAPPED_BYTES)
    threading.Thread(target=_watch, name="unload-idle-models", daemon=True).start()


def give_back(idle_seconds: float) -> None:
    if unload_idle(idle_seconds):
        gc.collect()
    allocator.trim()


def _watch() -> None:
    while True:
        time.sleep(CHECK_SECONDS)
        give_back(IDLE_SECONDS)
