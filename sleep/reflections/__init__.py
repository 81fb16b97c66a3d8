"""The last stage of sleep. `stage` runs a finder for each kind of reflection, and keeps the best few."""
