"""Finding the memories that answer a query. pipeline.py runs the stages, and signals.py has all that is scored."""

from memories.recall.pipeline import recall, recall_batch
from memories.recall.query import QueryVector
from memories.recall.types import MODES, Answer, Hit, RecallRequest

__all__ = ["MODES", "Answer", "Hit", "QueryVector", "RecallRequest", "recall", "recall_batch"]
