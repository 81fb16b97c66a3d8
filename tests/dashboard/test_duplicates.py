from memories.lookup import find_memory
from memories.upkeep import duplicates, plans


def test_the_inbox_finds_the_copies_that_curating_finds(bud):
    def store(text, day, **fields):
        return find_memory(bud.actor, bud.remember(text, occurred_at=f"2026-01-{day:02}T10:00:00Z", **fields)["id"])

    store("Backups run nightly", 1)
    store("backups  run nightly.", 2, tags=["ops"], title="Schedule")
    store("Äpfel sind bestellt", 3)
    store("äpfel sind\u00a0bestellt!", 4, tags=["obst"])
    for day in range(5, 14):
        store("The pier closes at six", day)
    store("Invoices go to Ines", 14)
    stays = store("Invoices go to Ines", 15)
    duplicates.keep(bud.actor, stays)
    curated = {(copy.pk, kept.pk) for copy, kept in plans.plan_curate(stays.scope, older_than_days=36500).copies}
    assert len(curated) == 11
    assert set(duplicates.find_repeats(stays.team_id, [stays.scope_id])) == curated
