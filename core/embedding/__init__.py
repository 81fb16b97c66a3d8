"""Embedding and reranking, with any sentence-transformers model. Importing this loads no model and no runtime."""

from core.embedding.embedder import Embedder
from core.embedding.errors import ModelUnavailable
from core.embedding.loading import is_loaded, load, load_reranker, unload
from core.embedding.preparation import is_prepared, prepare, weights_of
from core.embedding.reranker import Reranker

DEFAULT_MODEL = "intfloat/e5-small-v2"

__all__ = [
    "DEFAULT_MODEL",
    "Embedder",
    "ModelUnavailable",
    "Reranker",
    "is_loaded",
    "is_prepared",
    "load",
    "load_reranker",
    "prepare",
    "unload",
    "weights_of",
]
