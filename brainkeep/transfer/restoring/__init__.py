"""Reading Brainkeep's own export back in."""

from brainkeep.transfer.restoring.destination import Options
from brainkeep.transfer.restoring.lines import recognises
from brainkeep.transfer.restoring.slices import restore_slice

__all__ = ["Options", "recognises", "restore_slice"]
