"""What an embedder and a reranker have in common."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

import numpy as np
from tokenizers import Tokenizer

from core.embedding import cache
from core.embedding.errors import ModelUnavailable, describe, unavailable

# A query and a passage.
Pair = tuple[str, str]

# Python's strings can hold halves of surrogate pairs, which tokenizers refuse.
_SURROGATE = re.compile("[\ud800-\udfff]")


class Runtime(Protocol):
    def encode(self, texts: list[str], prompt: str, *, query: bool) -> np.ndarray: ...

    def score(self, pairs: list[Pair]) -> np.ndarray: ...


class Model:
    """Threads may share one."""

    def __init__(self, name: str, entry: Path, profile: cache.Profile) -> None:
        self.name = name
        self.profile = profile
        self.runtime = profile.runtime
        self._tokenizer = Tokenizer.from_file(str(entry / cache.TOKENIZER))
        # PyTorch spreads each batch over the cores by itself.
        self._side_by_side = profile.runtime != "torch"

    @contextmanager
    def _running(self) -> Iterator[None]:
        try:
            yield
        except ModelUnavailable:
            raise
        except Exception as error:  # The runtimes' errors have no narrower base in common.
            raise unavailable(self.name, f"running it failed ({describe(error)})") from error

    def _finite(self, output: np.ndarray) -> np.ndarray:
        if not np.isfinite(output).all():
            raise unavailable(self.name, "it returned values that are not numbers")
        return output.astype(np.float32, copy=False)


def well_formed(text: str) -> str:
    return _SURROGATE.sub("\ufffd", text)
