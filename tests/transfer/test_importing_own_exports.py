import pytest

from tests.callers import ok
from tests.transfer.exported import export
from tests.transfer.uploads import imported


@pytest.fixture
def table(bud):
    bud.remember("The pond froze over")
    bud.remember("Invoices go by post", scope="./c42")
    bud.remember("Lunch is at noon", scope="shared")
    return export(bud, format="csv", scope="*")


def test_its_own_csv_is_already_there(bud, table):
    result = imported(bud, "e.csv", table)
    assert (result["imported"], result["already_there"], result["notes"]) == (0, 3, [])
    assert len(ok(bud.get("/memories", scope="*"))["results"]) == 3


def test_rows_that_are_gone_go_back_to_their_scopes_once(bud, table):
    for number, memory in enumerate(ok(bud.get("/memories", scope="*"))["results"]):
        table = table.replace(memory["id"].encode(), f"00000000-0000-4000-8000-{number:012}".encode())
    result = imported(bud, "e.csv", table)
    assert (result["scopes"], result["notes"]) == ({"agent:bud": 1, "agent:bud/c42": 1, "shared": 1}, [])
    assert imported(bud, "e.csv", table)["imported"] == 0


def test_only_what_the_importer_can_see_is_already_there(mae, table):
    result = imported(mae, "e.csv", table)
    assert (result["imported"], result["already_there"]) == (2, 1)
    assert all(scope.startswith("agent:mae/") for scope in result["scopes"])


def test_the_markdown_export_warns_that_it_restores_nothing(bud, table):
    [note] = imported(bud, "e.md", export(bud, format="markdown"), dry_run=True)["notes"]
    assert "Only the JSON Lines export restores" in note


@pytest.mark.parametrize(
    ("name", "text", "advice"),
    [
        ("2026-03-15.md", "# Deploy\n\n1. Pull\n2. Restart\n", 'format "runbook"'),
        ("stdin", "## Deploy\nIt went well.\n", "no date"),
        ("today.md", "- 14:30 Deployed the API\n", "no date"),
        ("2026-03-15.md", "- 14:30 Deployed the API\n", ""),
        ("MEMORY.md", "- Mae likes tea\n", "MEMORY.md: Entries with no date"),
    ],
)
def test_markdown_that_may_be_misread_gets_a_note(bud, name, text, advice):
    notes = imported(bud, name, text, dry_run=True)["notes"]
    assert [advice in note for note in notes] == [True] * bool(advice)
