"""Restore: reading Brainkeep's own export back in."""

from transfer.restore.destination import Options
from transfer.restore.lines import recognises
from transfer.restore.slices import restore_slice

__all__ = ["Options", "recognises", "restore_slice"]
