from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import httpx


def first_id(sh, line):
    return sh.json(line)["results"][0]["id"]


def test_retention_is_shown_set_and_lifted_and_asks_before_it_erases(sh):
    sh("brain store 'A call in 2019' --at 2019-01-01 --scope ./customer")
    assert "1 memory" in sh("brain retention ./customer 30 --dry-run")
    assert sh.run("brain retention ./customer 30", "n\n").code == 1
    assert "no retention period" in sh("brain retention ./customer")
    assert "after 36500 days" in sh("brain retention './*' 36500")
    assert "after 30 days." in sh("brain retention ./customer 30 --yes")
    assert "inherits" in sh("brain retention ./customer --lift")
    assert sh.run("brain retention ./customer 30 --lift").code == 2


def test_secrets_are_masked_revealed_and_cut_after_asking(sh):
    sh("brain store 'My card is 4111 1111 1111 1111'")
    assert "4111" not in sh("brain recall card") + sh("brain list") + sh("brain secrets list")
    assert "4111" in sh("brain recall card --reveal") and "4111" in sh("brain list --reveal")
    id = first_id(sh, "brain secrets list")
    assert sh.run(f"brain secrets cut {id}", "n\n").code == 1
    assert "card number out of 1 record" in sh(f"brain secrets cut {id} --yes")
    assert "[removed: card number]" in sh(f"brain show {id}")


def test_a_profile_is_shown_and_corrected(sh):
    sh("brain facts set Ines diet vegan")
    id = sh.json("brain profile --speaker ines")["entries"][0]["id"]
    sh(f"brain profile pin {id}")
    sh(f"brain profile remove {id}")
    assert "vegan" not in sh("brain profile --speaker Ines")
    sh(f"brain profile remove {id} --undo")
    sh(f"brain profile correct {id} vegetarian")
    assert "diet: vegetarian" in sh("brain profile --speaker Ines")


def test_slots_are_removed_or_promoted(sh):
    gone, kept = (sh.json(f"brain wm add '{text}'")["slots"][0]["id"] for text in ("Buy milk", "The van is blue"))
    sh(f"brain wm remove {gone}")
    sh(f"brain wm promote {kept}")
    assert "milk" not in sh("brain wm") + sh("brain list") and "van is blue" in sh("brain list")
    assert sh.json("brain stats")["total"] == 1 and "active" in sh("brain stats").lower()


def test_entities_are_merged_and_a_relation_retracted(sh):
    relation = sh.json("brain relations add Bob works_at Acme")["id"]
    sh("brain facts set Robert age 40")
    sh(f"brain entities merge {first_id(sh, 'brain entities list Bob')} {first_id(sh, 'brain entities list Robert')}")
    assert sh("brain facts get Bob age") == "40\n" and "Acme" in sh("brain graph Robert")
    sh(f"brain relations retract {relation}")
    assert "Acme" not in sh("brain relations list --history")


def test_conflict_is_rejected_and_reflections_are_settled(sh):
    sh("brain facts set Mae birthday 'September 12' --permanent")
    sh("""brain store "Mae's birthday is October 3." """)
    sh(f"brain store 'The dentist appointment is on {datetime.now(UTC).date() + timedelta(days=2)}.'")
    sh("brain consolidate")
    dentist = next(each for each in sh.json("brain reflections")["results"] if "dentist" in each["text"])["id"]
    assert sh(f"brain reflections acknowledge {dentist}") == "Acknowledged 1 reflection\n"
    assert sh(f"brain reflections dismiss {dentist}") == "Dismissed 1 reflection\n"
    assert "dentist" in sh("brain reflections list --state dismissed")
    sh(f"brain facts reject {first_id(sh, 'brain facts conflicts')}")
    assert sh("brain facts conflicts") == "" and sh("brain facts get Mae birthday") == "September 12\n"


def test_procedure_is_edited_and_copied_and_a_proposal_rejected(sh, monkeypatch):
    monkeypatch.setenv("BRAIN_AGENT", "member:admin")
    sh("""brain proc create pack --title Pack --steps '["Fold", "Run tests"]' --scope shared""")
    assert "version 2" in sh("brain proc edit pack --title 'Pack well'")
    sh("brain proc share pack ./spare --copy")
    assert "Pack well" in sh("brain proc show pack --scope ./spare")
    for _ in range(3):
        sh("brain --agent runner proc fail pack --step 2 --error 'Tests timed out' --fix 'Raised the timeout to 60s'")
    proposal = sh.json("brain --agent runner proc evolve pack")["proposal"]["id"]
    sh(f"brain proposals reject {proposal}")
    assert "pack" in sh("brain proposals list --state rejected") and "60s" not in sh("brain proc diff pack")
    # The other tests expect nothing in the shared scope.
    sh("brain proc retire pack")


def test_link_is_pinned(sh):
    sh("brain lexicon add k8s kubernetes")
    assert "k8s" in sh(f"brain lexicon pin {first_id(sh, 'brain lexicon list k8s')}")


def test_merge_writes_a_summary(sh):
    for text in ("The nightly Postgres backup failed", "The nightly Postgres backup ran late"):
        sh(f"brain store '{text}' --tag backup")
    assert "Nothing to do" in sh("brain upkeep merge --min-cluster 2 --part 2")
    assert "Made 1 change" in sh("brain upkeep merge --min-cluster 2 --apply")
    assert "Summary of 2" in sh("brain list")


def test_wait_for_a_busy_server_is_told(newcomer, monkeypatch):
    refusal = {"error": {"code": "rate_limited", "message": "Too many."}}
    answer = httpx.Response(429, json=refusal, headers={"Retry-After": "9"})
    monkeypatch.setattr(httpx.HTTPTransport, "handle_request", lambda *request: answer)
    monkeypatch.setattr("brain_client.runners.time", SimpleNamespace(sleep=(pauses := []).append))
    done = newcomer.run("brain who")
    assert (done.code, done.out) == (7, "") and len(pauses) == 3 and min(pauses) >= 9
    assert done.err.splitlines() == ["brain: Waiting 9 s, as the server asks: Too many."] * 3 + ["brain: Too many."]
