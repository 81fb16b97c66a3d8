"""Remedies: what mends each metric."""

from dataclasses import dataclass

from health.formulas import HIGH_IMPORTANCE


@dataclass(frozen=True)
class Remedy:
    # For pages, reflections and prompts, whose readers may never have seen the API.
    words: str
    # The API's advice adds these. `brain` knows their spelling, and shows its own commands instead.
    routes: str
    # What would give the metric a score, where there is too little data.
    to_begin: str = "Keep storing what happens with POST /memories or POST /ingest."


FRESHNESS = Remedy(
    "Check that the agent runs and that its key works.",
    "It stores what happens with POST /memories or POST /ingest.",
)
CONSOLIDATION_DEBT = Remedy(
    "Run sleep. If the backlog stays, check that the worker runs, and read sleep's reports.",
    "POST /sleep starts a cycle, and GET /sleep/runs lists the reports.",
)
IMPORTANCE_CALIBRATION = Remedy(
    f"Keep importance {HIGH_IMPORTANCE} and above for the exceptional, and lower it on routine notes.",
    "PATCH /memories/{id} changes it.",
)
EMOTIONAL_DIVERSITY = Remedy(
    "Give each memory the emotion that fits it, or leave it out to have it estimated.",
    "PATCH /memories/{id} with emotion null estimates it afresh.",
)
FACT_CONSISTENCY = Remedy(
    "Settle each conflict. Where a value flips or scopes disagree, retract what was wrong.",
    "Read GET /facts/conflicts, and decide with POST /facts/review/{id}/accept or /reject. "
    "Read GET /facts?history=true and retract with DELETE /facts/{id}.",
    to_begin="Facts come from sleep, or from POST /facts.",
)
PROCEDURE_HEALTH = Remedy(
    "Evolve a failing procedure, or roll back a change that made it worse.",
    "Use POST /procedures/{slug}/evolve or POST /procedures/{slug}/rollback.",
    to_begin="Report how each run went with POST /procedures/{slug}/runs.",
)
RECORDING_CADENCE = Remedy(
    "Have the agent store what happens as it works, and import the days that it missed.",
    "Fill those in with POST /memories/batch, giving each memory its occurred_at.",
)
