"""The search cache: the terms and vectors of the scopes that are being asked, in the process's own memory.

It only proposes candidates. What is returned is read from Postgres, after the usual access check.
"""

from memories.search_cache.index import Index, IndexSet
from memories.search_cache.sources import Source
from memories.search_cache.store import open_indexes

__all__ = ["Index", "IndexSet", "Source", "open_indexes"]
