import sqlite3
from contextlib import closing

import pytest

from core.errors import Invalid
from tests.transfer.readers.helpers import faults, field, only, read, utc
from transfer.importer.records import FactRecord

EPISODES = """
CREATE TABLE episodes (id INTEGER PRIMARY KEY, date, time, content, importance, agent);
INSERT INTO episodes VALUES (1, '2026-01-10', '09:00', 'Frost', 40, 'gardener'),
    (2, '2026-01-11', NULL, 'Thaw', 'x', 'shared');
"""


def database(script):
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.executescript(script)
        return connection.serialize()


def test_episodes_have_local_times_owners_and_values_in_range():
    frost, thaw = records = read(database(EPISODES), zone="Europe/Vienna")
    assert field("occurred_at", records) == [utc(2026, 1, 10, 8), utc(2026, 1, 10, 23)]
    assert field("importance", records) == [10, None]
    assert (frost.owner, frost.is_shared, thaw.owner, thaw.is_shared) == ("gardener", False, "", True)


def test_superseded_facts_come_before_the_current_one_whatever_their_stamps():
    facts = """
    CREATE TABLE facts (id, entity, key, value, source_episode_id, superseded_by, created_at);
    INSERT INTO facts VALUES (1, 'bed', 'crop', 'kale', 1, NULL, '2026-02-01 10:00:00'),
        (2, 'bed', 'crop', 'peas', NULL, 1, '2026-02-01 10:00:00'),
        (3, 'bed', 'crop', 'rye', 9, 2, '2026-01-01T10:00:00');
    """
    records = read(database(EPISODES + facts), zone="Europe/Vienna")
    assert [(fact.statement.value, fact.statement.valid_from) for fact in only(FactRecord, records)] == [
        ("rye", utc(2026, 1, 1, 9)),
        ("peas", utc(2026, 2, 1, 9, 59, 59)),
        ("kale", utc(2026, 2, 1, 10)),
    ]
    assert records[-1].source_key == records[0].key


def test_facts_db_keeps_category_and_permanence():
    script = (
        "CREATE TABLE facts (entity, key, value, category, permanent); INSERT INTO facts VALUES ('a', 'b', 7, 'c', 1)"
    )
    [fact] = read(database(script))
    assert (fact.statement.value, fact.statement.category, fact.statement.permanent) == ("7", "c", True)


def test_procedures_keep_their_version_and_runs_and_slots_their_kind():
    script = """
    CREATE TABLE procedures (id, slug, version, steps, success_count, failure_count);
    INSERT INTO procedures VALUES (1, 'sow', 3, '["Dig", {"action": "Rake"}]', 2, 1), (2, 'bad', 1, 'not JSON', 0, 0);
    CREATE TABLE procedure_history (procedure_id, event_type, failed_step, description);
    INSERT INTO procedure_history VALUES (1, 'failure', 2, 'Stones'), (1, 'evolved', NULL, '');
    CREATE TABLE working_memory (slot_type, content); INSERT INTO working_memory VALUES ('goal', 'Finish the fence');
    """
    procedure, fault, slot = read(database(script))
    assert (procedure.version, procedure.steps) == (3, ["Dig", "Rake"])
    assert [(run.outcome, run.step) for run in procedure.runs] == [("success", None)] * 2 + [("failure", 2)]
    assert (fault.place, slot.kind) == ("procedures row 2", "goal")


def test_rows_that_are_only_in_the_wal_file_are_read(tmp_path):
    with closing(sqlite3.connect(tmp_path / "brain.db")) as connection:
        connection.executescript("PRAGMA journal_mode = WAL;" + EPISODES)
        files = {path.name: path.read_bytes() for path in tmp_path.iterdir()}
    assert field("content", read(files["brain.db"], "brain.db", beside=files)) == ["Frost", "Thaw"]
    with pytest.raises(Invalid, match="-wal"):
        read(files["brain.db"], "brain.db")


def test_views_and_generated_columns_are_never_run():
    endless = "CREATE VIEW facts AS WITH RECURSIVE n(entity) AS (SELECT 1 UNION ALL SELECT 1 FROM n) SELECT * FROM n;"
    records = read(database(EPISODES + endless + "ALTER TABLE episodes ADD title AS (hex(zeroblob(9)))"))
    assert (field("title", records), faults(records)) == ([None, None], {})


def test_a_damaged_database_is_named_as_such():
    whole = database(EPISODES)
    assert list(faults(read(whole[:4096] + b"\xff" * (len(whole) - 4096)))) == ["episodes"]
    with pytest.raises(Invalid, match="damaged"):
        read(whole[:50])
