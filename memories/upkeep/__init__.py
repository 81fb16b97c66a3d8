"""Upkeep: merging, curating and pruning one scope. `plans` says what would be done; `runs` does it, and undoes it."""
