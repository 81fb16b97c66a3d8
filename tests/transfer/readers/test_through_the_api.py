import json

from tests.callers import ok
from tests.transfer.readers.helpers import chatgpt_chat
from tests.transfer.readers.test_markdown import RUNBOOK
from tests.transfer.uploads import imported, zipped


def test_a_missing_time_or_title_loses_no_chat_and_a_second_import_adds_none(bud):
    chats = [
        chatgpt_chat("a", ("user", "The pond froze over", 1767268800), create_time=1767268800),
        chatgpt_chat("b", ("user", "The hens have stopped laying", None)),
        chatgpt_chat("c", ("user", "The fence needs paint", 1767268900), title=None),
    ]
    export = zipped({"conversations.json": json.dumps(chats)})
    first, second = (imported(bud, "export.zip", export) for _ in range(2))
    assert (first["imported"], first["problems"], second["imported"]) == (3, [], 0)
    stored = ok(bud.get("/memories"))["results"]
    assert sorted(memory["session"] for memory in stored) == ["chatgpt:a", "chatgpt:b", "chatgpt:c"]


def test_a_table_saved_again_by_a_spreadsheet_adds_nothing(bud):
    assert imported(bud, "a.csv", "note,date\nCafé visit,2026-03-15\n")["imported"] == 1
    assert imported(bud, "b.csv", "Text;Day\r\nCafé visit;15.03.2026\r\n".encode("cp1252"))["imported"] == 0
    assert [memory["occurred_at"] for memory in ok(bud.get("/memories"))["results"]] == ["2026-03-15T00:00:00Z"]


def test_a_runbook_can_be_fetched_as_a_procedure(bud):
    assert imported(bud, "filter.md", RUNBOOK)["problems"] == []
    assert ok(bud.get("/procedures/flush-the-cafe-s-filter"))["steps"][-1] == "Open the valve"
