from memories.models.attention import Discard, Habit, SourceWeight
from memories.models.consolidation import StageProgress, Unconsolidated
from memories.models.episodes import LIVE_STATES, Link, Memory
from memories.models.indexes import Change, Chunk, EmbeddingModel, PendingVector, Posting
from memories.models.lexicon import Association, AssociationSource, LexiconProgress
from memories.models.reflections import Lead, Reflection, ReflectionProgress, ReflectionSource
from memories.models.updates import Update
from memories.models.upkeep import KeptCopy, Summary, UpkeepRun
from memories.models.usage import FadingRule, Usage
from memories.models.working_memory import ClearedTurns, Slot

__all__ = [
    "LIVE_STATES",
    "Association",
    "AssociationSource",
    "Change",
    "Chunk",
    "ClearedTurns",
    "Discard",
    "EmbeddingModel",
    "FadingRule",
    "Habit",
    "KeptCopy",
    "Lead",
    "LexiconProgress",
    "Link",
    "Memory",
    "PendingVector",
    "Posting",
    "Reflection",
    "ReflectionProgress",
    "ReflectionSource",
    "Slot",
    "SourceWeight",
    "StageProgress",
    "Summary",
    "Unconsolidated",
    "Update",
    "UpkeepRun",
    "Usage",
]
