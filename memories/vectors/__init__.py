"""The memories' vectors: which model makes them, writing them, and catching up on those that are missing."""

from memories.vectors.backlog import embed_now
from memories.vectors.chunks import Embedded, literal, save_vectors
from memories.vectors.current import Encoder, adopt_configured_model, current_encoder, current_model

__all__ = [
    "Embedded",
    "Encoder",
    "adopt_configured_model",
    "current_encoder",
    "current_model",
    "embed_now",
    "literal",
    "save_vectors",
]
