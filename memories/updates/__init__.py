"""Updates: a later memory that changes what an earlier one says."""
