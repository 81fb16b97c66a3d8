"""Restore: reading Brainkeep's own export back in."""

from transfer.restore.batches import restore_slice
from transfer.restore.destination import Options
from transfer.restore.lines import recognises

__all__ = ["Options", "recognises", "restore_slice"]
