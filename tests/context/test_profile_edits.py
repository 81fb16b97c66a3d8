import pytest

from context.models import ProfileEntry
from mcp_server.tool import call
from mcp_server.tools import TOOLS
from memories.models import Memory
from tests.callers import ok, refusal
from tests.context.test_profile import noted
from tests.erase.residue import erase, erase_scope, erase_subject, residue
from tests.transfer.exported import export, records, restore, with_records

KEY = "sk-proj-" + "Fk7" * 16


def entries(caller, **query):
    return ok(caller.get("/profile", **query))["entries"]


def texts(caller, **query):
    return [entry["text"] for entry in entries(caller, **query)]


def path(entry):
    return f"/profile/entries/{entry['id']}"


def test_profile_names_its_speaker_and_cites_each_entry(bud):
    said = noted(bud, "I am coeliac.", speaker="Ines", occurred_at="2025-03-01")
    profile = ok(bud.get("/profile"))
    [entry] = profile["entries"]
    assert (profile["speaker"], entry["as_of"][:10], entry["sources"]) == ("Ines", "2025-03-01", [said["memory"]["id"]])
    bud.remember("Hello", speaker="Omar", role="user")
    assert ok(bud.get("/profile")) == {"speaker": None, "entries": []}


def test_a_model_reads_a_profile_or_is_told_to_name_somebody(bud):
    noted(bud, "I am coeliac.", speaker="Ines")
    noted(bud, "I am vegan.", speaker="Omar")
    assert "speaker" in call(TOOLS["get_profile"], bud.actor, {}).content[0].text
    [entry] = call(TOOLS["get_profile"], bud.actor, {"speaker": "omar"}).structured_content["entries"]
    assert entry["text"] == "I am vegan."
    told = call(TOOLS["context"], bud.actor, {"query": "Find me a restaurant", "speaker": "Omar"}).content[0].text
    assert "I am vegan." in told


def test_pinned_comes_first_and_only_a_writer_may_pin(bud, mae, outsider):
    noted(bud, "I am coeliac.")
    jazz = noted(bud, "I love jazz.", "preference")
    refusal(outsider.patch(path(jazz), pinned=True), 404)
    refusal(mae.patch(path(jazz), pinned=True), 404)
    mae.grant("agent:bud")
    refusal(mae.patch(path(jazz), pinned=True), 403)
    refusal(mae.post(f"{path(jazz)}/correct", text="I love polka."), 403)
    assert ok(bud.patch(path(jazz), pinned=True))["pinned"]
    assert texts(bud) == ["I love jazz.", "I am coeliac."]


def test_removed_stays_out_through_repeats_edits_and_sleep_until_it_is_brought_back(bud):
    entry = noted(bud, "I am allergic to peanuts.")
    assert bud.delete(path(entry)).status_code == 204
    noted(bud, "i am allergic to peanuts!", before="As I said. ")
    ok(bud.patch(f"/memories/{entry['memory']['id']}", content="Hi. I am allergic to peanuts."))
    bud.sleep()
    assert texts(bud) == [] and texts(bud, removed=True) == ["I am allergic to peanuts."]
    ok(bud.patch(path(entry), removed=False))
    assert [text.lower()[:-1] for text in texts(bud)] == ["i am allergic to peanuts"]


def test_correction_supersedes_the_source_and_the_old_words_do_not_return(bud):
    noted(bud, "I live in Graz.", "identity", before="Hello. ", occurred_at="2024-01-01")
    entry = noted(bud, "I live in Graz.", "identity", after=" I love jazz.", occurred_at="2025-01-01", session="s")
    jazz = ProfileEntry.of_sentence(
        Memory.objects.get(uid=entry["memory"]["id"]), 16, 28, kind="preference", pinned=True
    )
    jazz.save()

    fixed = ok(bud.post(f"{path(entry)}/correct", text="I live in Klagenfurt."))
    bud.sleep()
    assert (fixed["id"], fixed["corrected"], fixed["as_of"][:10]) == (entry["id"], True, "2025-01-01")
    assert texts(bud) == ["I love jazz.", "I live in Klagenfurt."]
    assert bud.listed(session="s") == ["I live in Klagenfurt. I love jazz."]
    assert bud.memory(entry["memory"])["state"] == "superseded"

    ok(bud.post(f"{path(entry)}/correct", text="I live in Graz."))
    assert texts(bud) == ["I love jazz.", "I live in Graz."]
    assert "text" in refusal(bud.post(f"{path(entry)}/correct", text=" "))["fields"]


def test_a_fact_is_pinned_corrected_and_removed_like_a_sentence(bud):
    ok(bud.post("/facts", entity="Ines", key="allergy", value="peanuts", permanent=True))
    ok(bud.post("/relations", subject="Ines", predicate="married_to", object="Omar"))
    allergy, married = entries(bud, speaker="Ines")
    ok(bud.patch(path(married), pinned=True))
    ok(bud.post(f"{path(married)}/correct", text="married to Omer"))
    allergy = ok(bud.post(f"{path(allergy)}/correct", text="allergy: cashews"))
    assert texts(bud, speaker="Ines") == ["married to Omer", "allergy: cashews"]
    bud.delete(path(allergy))
    assert texts(bud, speaker="Ines") == ["married to Omer"]
    assert [(each["value"], each["permanent"]) for each in ok(bud.get("/facts"))["results"]] == [("cashews", True)]


def test_secrets_are_masked_kept_by_a_correction_and_cut(bud):
    entry = noted(bud, "I love jazz.", "preference", after=f" My key is {KEY} today.")
    fixed = ok(bud.post(f"{path(entry)}/correct", text=f"Always use {KEY} for me."))
    assert fixed["text"].endswith("] for me.") and "Fk7" not in ProfileEntry.objects.get(uid=entry["id"]).text
    assert bud.memory({"id": fixed["sources"][0]})["content"].count(KEY) == 2
    ok(bud.post(f"/memories/{fixed['sources'][0]}/cut-secrets"))
    assert not residue("Fk7Fk7")


@pytest.mark.parametrize("how", ["memory", "scope", "subject"])
def test_entries_go_with_an_erasure(bud, how):
    entry = noted(bud, "I am allergic to quince.", speaker="Zorblatt", scope="./c42")
    fixed = ok(bud.post(f"{path(entry)}/correct", text="I am allergic to quince jam."))
    if how == "memory":
        erase(bud, {"id": fixed["sources"][0]})
    elif how == "scope":
        erase_scope(bud, "./c42")
    else:
        erase_subject(bud, "Zorblatt")
    assert not ProfileEntry.objects.exists() and not residue("quince")


def test_what_people_did_survives_export_and_restore(bud, outsider):
    ok(bud.patch(path(noted(bud, "I love jazz.", "preference")), pinned=True))
    bud.delete(path(noted(bud, "I am vegan.")))
    ok(bud.post(f"{path(noted(bud, 'I live in Graz.', 'identity'))}/correct", text="I live in Linz."))
    bud.delete(path(ok(bud.post("/facts", entity="user", key="shoe size", value="38"))))
    data = export(bud)
    assert restore(outsider, data)["problems"] == []
    assert restore(outsider, data)["imported"] == 0
    for query in ({}, {"removed": True}):
        assert entries(outsider, **query) == entries(bud, **query) != []


def test_a_file_cannot_put_other_words_into_a_profile(bud, outsider):
    noted(bud, "I am vegan.")
    data = export(bud)
    lines = [each | {"text": "I eat meat."} if each["record"] == "profile_entry" else each for each in records(data)]
    restore(outsider, with_records(data, lines))
    assert texts(outsider) == []
