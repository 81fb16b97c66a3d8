"""ChatGPT, Claude, Claude Code and mem0, as they write their files."""

import json
from pathlib import Path

import pytest

from memories.models import Memory
from tests.callers import ok
from tests.transfer.readers.chat_samples import EDITED, FILES, MARKED, MEM0, START, TRANSCRIPT, chatgpt, claude
from tests.transfer.readers.helpers import detected, faults, field, only, read, utc
from tests.transfer.uploads import imported, zipped
from transfer.importer import readers
from transfer.importer.readers.claude_code import _INSERTED
from transfer.importer.records import FactRecord, MemoryRecord

MEMORIES = {
    "conversations_memory": "**Work context**\n\nInes is a vet.\n\nShe runs a clinic.\n\n*Earlier*\n- Lived in Graz",
    "project_memories": {"p1": "The shop opens in May."},
    "memory_files": [{"path": "/tea.md", "content": "---\nname: tea\n---\n- Likes oolong"}],
}


@pytest.mark.parametrize(
    ("written", "said"),
    [
        (MARKED, "Ask Mara Lindqvist about it."),
        ("\ue203It rains\ue204 \ue200filecite\ue202turn0file0\ue202L1-L2\ue201.\ue206", "It rains."),
        ("See \ue200url\ue202Docs\ue202https://example.org\ue201.", "See Docs (https://example.org)."),
        ('Buy \ue200product_entity\ue202["turn0product1","Kettle"]\ue201', "Buy Kettle"),
        ('\ue200products\ue202{"selections":[["t1","Pot"],["t2","Pan"]]}\ue201', "Pot, Pan"),
        ('So \ue200genui\ue202{"math":{"content":"x^2"}}\ue201', "So x^2"),
        ('\ue200image_group\ue202{"query":["a"]}\ue201\nHi\ue200navlist\ue202News\ue202turn0news1\ue201', "Hi"),
        ("Old【4:0†source】 \uf8ff, cut \ue200cite\ue202turn0", "Old \uf8ff, cut"),
    ],
)
def test_chatgpts_markers_leave_only_their_words(written, said):
    assert field("content", read([chatgpt(written)])) == [said]


def test_claude_gives_the_newest_branch():
    assert field("content", read(EDITED)) == ["My father is allergic to penicillin.", "Tell his doctor."]
    resumed = claude(("a", START, "human", "A"), ("b", START, "human", "B"), ("c", "a", "assistant", "C"))
    assert field("content", read(resumed)) == ["A", "C"]


@pytest.mark.parametrize("parents", [(None, None), (START, "gone"), ("b", "a")])
def test_claude_loses_nothing_to_missing_or_circular_links(parents):
    chat = claude(("a", parents[0], "human", "A"), ("b", parents[1], "assistant", "B"))
    assert field("content", read(chat)) == ["A", "B"]


def test_claudes_memories_are_read_a_paragraph_at_a_time():
    records = read([MEMORIES])
    assert list(zip(field("title", records), field("content", records), strict=True)) == [
        ("Work context", "Ines is a vet."),
        ("Work context", "She runs a clinic."),
        ("Earlier", "Lived in Graz"),
        (None, "The shop opens in May."),
        ("/tea.md", "Likes oolong"),
    ]


def test_a_transcript_gives_only_what_the_user_and_claude_said():
    records = read(FILES["session.jsonl"])
    assert field("content", records) == [
        "Which port does the café use?",
        "It uses 7070.",
        "Make it 8080.",
        "Now it is 8080.",
    ]
    assert (field("role", records), faults(records)) == (["user", "assistant"] * 2, {})
    assert detected(TRANSCRIPT[0]) == "claude-code"


def test_side_files_and_attachments_get_one_note_and_ones_own_files_are_read(bud):
    session = "code/0b1f6f0e-5a57-4f0c-9d35-3c1b7a8e0001"
    side = {
        "export/file-abc.dat": "note,date\nAttached,2026-01-01\n",
        "export/file-9XyZ-plan.md": "# Plan\n\nAttached",
        "export/sora.json": "{}",
        "export/next_years.json": '[{"text": "Unknown"}]',
        "export/projects/p1.json": '{"name": "Shop", "description": "A project"}',
        f"{session}/tool-results/a.txt": "Output",
        f"{session}/subagents/agent-1.meta.json": "{}",
    }
    wanted = {
        "export/conversations-000.json": FILES["chatgpt.json"],
        "export/memories.json": json.dumps([MEMORIES]),
        "export/2026-03-15.md": "- My own note",
        "mine.json": '[{"text": "My own row"}]',
        f"{session}.jsonl": FILES["session.jsonl"],
    }
    result = imported(bud, "all.zip", zipped(side | wanted))
    assert result["formats"] == dict.fromkeys(["chatgpt", "claude", "markdown", "jsonl", "claude-code"], 1)
    assert (result["problems"], result["notes"]) == ([], ["Passed over 7 files: attachments, media or side files."])


def test_mem0_dates_a_memory_by_its_update():
    assert field("occurred_at", read(MEM0)) == [utc(2025, 1, 5, 10), utc(2025, 9, 1, 10)]


def test_mem0_says_when_it_is_one_page_of_many():
    assert "2 of 90" in faults(read(MEM0 | {"count": 90}))["the whole file"]
    assert "one page" in faults(read({"next": "https://example.org/?page=2"} | MEM0))["the whole file"]
    assert faults(read({"count": 20, "results": MEM0["results"] * 10})) == {}


def test_mem0s_relation_goes_to_its_user_or_is_reported():
    stray = {"source": "rex", "relationship": "is_a", "target": "dog"}
    records = read(MEM0 | {"relations": [*MEM0["relations"], stray]})
    said = [(each.owner, each.statement.entity, each.statement.value) for each in only(FactRecord, records)]
    assert said == [("alice", "alice", "new york"), ("customer_2", "customer_2", "rex")]
    assert list(faults(records)) == ["relations"]
    alone = read({"relations": [stray], "results": MEM0["results"][:1]})
    assert [each.owner for each in only(FactRecord, alone)] == ["alice"]


def test_mem0s_memories_are_about_their_users(bud):
    result = imported(bud, "mem0.json", FILES["mem0.json"])
    assert (result["kinds"], result["problems"]) == ({"memories": 2, "relations": 2}, [])
    bud.sleep(scope="./alice")
    bud.sleep(scope="./customer_2")
    alice, other = (ok(bud.post("/context", query="Dinner?", scopes=[f"./{n}"])) for n in ("alice", "customer_2"))
    assert "alice: I am allergic to peanuts" in alice["text"].partition("## Profile")[2]
    assert "customer_2: Prefers aisle seats" in other["text"].partition("## Profile")[2]
    assert "peanuts" not in other["text"]


def test_what_the_first_release_imported_is_mended_and_not_doubled(bud, monkeypatch):
    earlier = json.loads(Path(__file__).with_name("chat_samples_first_release.json").read_text())
    with monkeypatch.context() as patch:
        patch.setattr(readers, "read", lambda _, source: (MemoryRecord(**each) for each in earlier[source.name]))
        assert imported(bud, "all.zip", zipped(FILES))["imported"] == sum(map(len, earlier.values()))
    bud.sleep(scope="./alice")
    before = Memory.objects.count()
    for _ in range(2):
        assert imported(bud, "all.zip", zipped(FILES))["problems"] == []
        assert Memory.objects.count() == before
    texts = set(Memory.objects.values_list("content", flat=True))
    assert texts >= {"Ask Mara Lindqvist about it.", "Which port does the café use?", "I am allergic to peanuts"}
    bud.sleep(scope="./alice")
    assert ok(bud.get("/profile?scope=./alice"))["entries"][0]["text"] == "I am allergic to peanuts"


def test_mem0s_relation_is_no_newer_than_its_users_memories():
    memories = [{"memory": f"Likes tea {day}", "user_id": "ann", "created_at": f"2026-01-0{day}"} for day in (5, 2)]
    records = read({"results": memories, "relations": [{"source": "ann", "relationship": "likes", "target": "tea"}]})
    assert [each.statement.valid_from for each in only(FactRecord, records)] == [utc(2026, 1, 5)]


def test_mem0s_relation_is_as_old_as_the_memory_that_states_it():
    texts = {"Lives in Lyon": 2, "Moved to Nantes": 5, "Visited Lyon": 7}
    memories = [{"memory": text, "user_id": "ann", "created_at": f"2026-01-0{day}"} for text, day in texts.items()]
    relations = [{"source": "ann", "relationship": how, "target": "lyon"} for how in ("lives_in", "misses")]
    records = only(FactRecord, read({"results": memories, "relations": relations}))
    assert [each.statement.valid_from for each in records] == [utc(2026, 1, 2), utc(2026, 1, 7)]


def test_facts_from_mem0s_memories_are_their_users(bud):
    imported(bud, "mem0.json", json.dumps({"results": [{"memory": "Is vegetarian", "user_id": "carla"}]}))
    bud.sleep()
    assert [(each["entity"], each["value"]) for each in ok(bud.get("/facts"))["results"]] == [("carla", "vegetarian")]


def test_a_reminder_inside_a_prompts_line_is_not_the_users():
    from_program = _INSERTED.sub("", "Why is it flaky?<system-reminder>be nice</system-reminder>")
    assert from_program == "Why is it flaky?"
