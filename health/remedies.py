"""Remedies: what mends each metric."""

from dataclasses import dataclass

from health.formulas import HIGH_IMPORTANCE


@dataclass(frozen=True)
class Remedy:
    words: str
    # What would give the metric a score, where there is too little data.
    to_begin: str = "Keep storing what happens."


FRESHNESS = Remedy("Check that the agent runs and that its key works.")
CONSOLIDATION_DEBT = Remedy("Run sleep. If the backlog stays, check that the worker runs, and read sleep's reports.")
IMPORTANCE_CALIBRATION = Remedy(
    f"Keep importance {HIGH_IMPORTANCE} and above for the exceptional, and lower it on routine notes."
)
EMOTIONAL_DIVERSITY = Remedy("Give each memory the emotion that fits it, or leave it out to have it estimated.")
FACT_CONSISTENCY = Remedy(
    "Settle each conflict. Where a value flips or scopes disagree, retract what was wrong.",
    to_begin="Facts come from sleep, or can be set directly.",
)
PROCEDURE_HEALTH = Remedy(
    "Evolve a failing procedure, or roll back a change that made it worse.", to_begin="Report how each run went."
)
RECORDING_CADENCE = Remedy("Have the agent store what happens as it works, and import the days that it missed.")
