"""The fixture holds some files, and the records that the first release's readers made of them."""

import json
from pathlib import Path

from tests.callers import ok
from tests.transfer.uploads import imported, zipped
from transfer.importer.readers import values

EARLIER = json.loads(Path(__file__).with_name("first_release_markdown.json").read_text())
FILES = EARLIER["files"]


def as_imported_earlier(caller):
    for procedure in EARLIER["procedures"]:
        ok(caller.post("/procedures", **procedure))
    return {memory["content"]: ok(caller.post("/memories", **memory))["id"] for memory in EARLIER["memories"]}


def stored(caller, **where):
    memories = ok(caller.get("/memories", limit=100, **where))["results"]
    return sorted(
        (each["title"] or "", each["content"], each["occurred_at"] if each["type"] == "experience" else "")
        for each in memories
    )


def test_a_second_import_leaves_what_a_first_would_have(bud):
    as_imported_earlier(bud)
    dry, real, again = (imported(bud, "notes.zip", zipped(FILES), dry_run=each) for each in (True, False, False))
    # The hens' second day, which was taken for the first, and a description, which was dropped.
    assert (dry["imported"], real["imported"], again["imported"]) == (2, 2, 0)
    assert real["problems"] == again["problems"] == []
    assert ["earlier release" in str(each["notes"]) for each in (dry, real, again)] == [True, True, False]
    updated = stored(bud)
    imported(bud, "notes.zip", zipped(FILES), scope="./fresh")
    assert stored(bud, scope="./fresh") == updated
    assert ("Backup check", "All tapes read.", "2026-03-18T07:30:00Z") in updated


def test_what_was_edited_or_forgotten_stays_so(bud):
    ids = as_imported_earlier(bud)
    ok(bud.patch(f"/memories/{ids['- Allergic to latex']}", title="Gloves"))
    ok(bud.patch(f"/memories/{ids['It thawed.']}", content="It froze."))
    bud.delete(f"/memories/{ids['- Allergic to sesame']}")
    assert imported(bud, "notes.zip", zipped(FILES))["imported"] == 2
    now = stored(bud)
    assert {("Gloves", "- Allergic to latex", ""), ("Pond", "It froze.", "")} <= set(now)
    assert "sesame" not in str(now)


def test_parent_headings_and_front_matter_are_searched_and_quoted(bud):
    result = imported(bud, "notes.zip", zipped(FILES))
    assert [note.partition(":")[0] for note in result["notes"] if "no date" in note] == ["family.md", "style.md"]
    text = ok(bud.post("/context", query="What is Emil allergic to?"))["text"]
    assert "Emil › Health: - Allergic to latex" in text
    assert all("Ruta › Health" in line for line in text.splitlines() if "sesame" in line)
    assert "latex" in ok(bud.post("/recall", query="What is Emil allergic to?"))["results"][0]["content"]
    assert "Keep them small" in ok(bud.post("/context", query="review style"))["text"]
    assert "How Ana likes" in ok(bud.post("/context", query="pull requests"))["text"]


def test_the_report_names_only_the_first_undated_files(bud):
    notes = imported(bud, "a.zip", zipped({f"{n}.md": f"- Bed {n} is dug" for n in range(8)}), dry_run=True)["notes"]
    assert [note.partition(":")[0] for note in notes] == [*(f"{n}.md" for n in range(5)), "Further files"]


def test_a_lead_in_heads_the_bullets_below_it(bud):
    text = (
        "**Priya**\n- Moved to Risk.\n- Likes tea.\n\nTo buy:\n\n- Nails\n\n**Never deploy on Fridays.**\n- Rest\n\n"
        "**Alone**\n\nIt rained.\n\n14:30 Standup:\n- Short\n"
    )
    imported(bud, "2026-03-15.md", text.encode())
    titles = {content: title for title, content, _ in stored(bud)}
    assert {content: title for content, title in titles.items() if title} == {
        "Moved to Risk.": "Priya",
        "Likes tea.": "Priya",
        "Nails": "To buy",
    }
    assert {"**Never deploy on Fridays.**", "Rest", "**Alone**", "Standup:", "Short"} < titles.keys()
    assert len(titles) == 9


def test_bullets_that_an_earlier_release_imported_get_their_lead_in(bud):
    key = values.Keys("markdown").next(None, None, "", "Moved to Risk.")
    earlier = bud.remember("Moved to Risk.", type="world", source="markdown", external_id=key)
    assert imported(bud, "MEMORY.md", b"**Priya**\n- Moved to Risk.\n")["imported"] == 0
    assert ok(bud.get(f"/memories/{earlier['id']}"))["title"] == "Priya"
