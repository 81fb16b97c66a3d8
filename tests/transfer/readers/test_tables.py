import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from core import limits
from core.errors import Invalid
from tests.transfer.readers.helpers import detected, essence, faults, field, read, utc
from transfer.exporter import spreadsheet
from transfer.importer.readers import decoding

CLEAN = (
    "content,occurred_at,confidence,room\n"
    '"Crème brûlée, “twice”",2026-03-15 14:30,0.5,Küche\n"Two\nlines",2026-04-02,1,\n'
)
SAVED = {
    "mark": CLEAN.encode("utf-8-sig"),
    **{name: CLEAN.encode(name) for name in ("utf-16", "cp1252")},
    "big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "title": "Notes\nKept by the kitchen, spring\n,,,\n" + CLEAN + ",,,\n",
    "decomposed": CLEAN.replace("è", "e\u0300").replace("ü", "u\u0308"),
    "german": "sep=;\nNOTE;Date;Time;Confidence;Room\nCrème brûlée, “twice”;15.03.2026;14:30;0,5;Küche\n"
    '"Two\nlines";02.04.2026;;1;\n',
    "american": "Text\tTimestamp\tconfidence\troom\nCrème brûlée, “twice”\t3/15/2026 2:30 PM\t50%\tKüche\n"
    '"Two\nlines"\t4/2/26\t1.0\n',
    "pipes": 'room|text|date|confidence\nKüche|Crème brûlée, “twice”|46096.604167|.5\n|"Two\nlines"|2 April 2026|1',
    "json": '{"Text": "Crème brûlée, “twice”", "time": 1773585000000, "confidence": "0.5", "room": "Küche"}\n'
    '{"content": "Two\\nlines", "date": "2026-04-02", "confidence": 1}',
}


def test_a_row_is_a_memory_and_unknown_columns_are_its_metadata():
    assert read(CLEAN)[0].fields == {
        "content": "Crème brûlée, “twice”",
        "type": "experience",
        "occurred_at": utc(2026, 3, 15, 14, 30),
        "confidence": 0.5,
        "metadata": {"room": "Küche"},
    }


@pytest.mark.parametrize("way", SAVED)
def test_the_same_data_saved_another_way_gives_the_same_records_and_keys(way):
    records = read(SAVED[way])
    assert (essence(records), faults(records)) == (essence(read(CLEAN)), {})


def test_the_encoding_is_decided_by_the_whole_file():
    text = "note\n" + ("x" * 999 + "\n") * (decoding.HEAD_BYTES // 1000 + 1) + "Tschüß“ – 5 €\n"
    assert field("content", read(text.encode("cp1252")))[-1] == "Tschüß“ – 5 €"


@pytest.mark.parametrize(
    "written",
    [
        *("2026-03-15T15:30", "2026-03-15T09:30-05:00", "2026/3/15 15:30", "15.3.26, 15.30", "1773585000"),
        *("March 15th 2026 3:30pm", "Sun Mar 15 2026 15:30:00 GMT+0100 (CET)", "15-Mar-26 10:30 EDT"),
    ],
)
def test_spellings_of_one_moment(written):
    assert field("occurred_at", read(f"note;date\na;{written}", zone="Europe/Vienna")) == [utc(2026, 3, 15, 14, 30)]


def test_day_and_month_are_told_by_the_column_then_by_the_user_and_never_guessed():
    table = "note,date\na,03/04/2026\n"
    assert field("occurred_at", read(table + "b,25/04/2026", date_order="mdy"))[0] == utc(2026, 4, 3)
    assert field("occurred_at", read(table + "b,04/25/2026"))[0] == utc(2026, 3, 4)
    assert field("occurred_at", read(table, date_order="dmy")) == [utc(2026, 4, 3)]
    with pytest.raises(Invalid, match=r"line 2.*03/04/2026.*ambiguous.*date order"):
        read(table)


def test_a_bad_row_is_named_and_costs_only_itself():
    rows = ["a,March 2026", "b,2026-02-30", ",2026-01-01", "c,2026-01-01,more", "Total,", "kept,", '"cut,2026']
    records = read("\n".join(["note,date", *rows]), "notes.csv")
    assert field("content", records) == ["kept"]
    assert list(faults(records)) == [f"line {number}" for number in (2, 3, 4, 5, 6, 8)]


def test_a_bad_line_of_json_costs_only_itself():
    records = read(
        '{"text": "cut\n{"text": "kept"}\n[1]\n{"text": "' + "x" * limits.IMPORT_LINE_CHARS + '"}\n{"text": "too"}'
    )
    assert (field("content", records), list(faults(records))) == (["kept", "too"], ["line 1", "line 3", "line 4"])


def test_a_value_that_is_not_understood_is_kept_and_reported_once():
    records = read("note,type\na,meeting\nb,call\nc,Decision")
    assert field("type", records) == ["experience", "experience", "decision"]
    assert field("metadata", records) == [{"type": "meeting"}, {"type": "call"}, None]
    assert len(faults(records)) == 1


def test_rows_that_are_alike_stay_apart_and_keep_their_keys_in_a_longer_file():
    rows = "ok,2026-01-01\nok,2026-01-02\nok,2026-01-02\n"
    keys = [record.key for record in read("note,date\n" + rows)]
    assert len(set(keys)) == 3
    assert [record.key for record in read("note,date\nok,2025-12-31\n" + rows)][1:] == keys


def test_row_numbers_link_rows_without_confusing_two_files():
    first, second = read("id,note,refs\n1,a,2\n2,b,")
    assert first.cites == [second.key]
    assert read("id,note\n1,other")[0].key != first.key


def test_a_single_column_keeps_its_commas():
    assert field("content", read('note\nSalt, then pepper\n"Oil, too"')) == ["Salt, then pepper", "Oil, too"]


def test_a_table_without_content_says_so():
    with pytest.raises(Invalid, match="content column"):
        read("a,b\n1,2", "table.csv")


def test_an_exported_csv_reads_back_unguarded_and_revives_nothing():
    class Selection:
        def records(self, _):
            blank = dict.fromkeys(spreadsheet.HEADINGS) | {"author": "bud", "scope": "bud", "state": "active"}
            yield blank | {"content": "=SUM(A1)", "title": "'tis", "valence": -0.5, "tags": ["a,b"]}
            yield blank | {"content": "gone", "state": "forgotten"}

    [(_, fields)] = essence(read("".join(spreadsheet.write(Selection()))))
    assert fields == {"content": "=SUM(A1)", "title": "'tis", "valence": -0.5, "tags": ["a,b"], "type": "experience"}


def test_content_decides_the_format_before_the_name():
    assert detected(CLEAN, "notes.md") == "csv"
    assert detected('{"id": 1, "memory": "a", "importance": 9}', "mem0.csv") == "jsonl"
    assert detected('[{"id": 1, "memory": "a"}]', "notes.csv") == "mem0"
    assert detected("# Monday\n\n## Deploy\nIt went well.\n", "notes.csv") == "markdown"
    assert detected("| date | note |\n|---|---|\n| today | fine |\n", "2026-01-01.md") == "markdown"
    assert detected(bytes(range(256)), "notes.md") is None


# Words, since "éé" in Windows-1252 is as good a "йй" in Windows-1251.
PIECES = [*'ab ,;|\t"\n', " café ", " costs 5 € "]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.lists(st.sampled_from(PIECES)).map("".join).map(str.strip).filter(bool), min_size=1, max_size=5),
    st.sampled_from(",;\t|"),
    st.sampled_from(["utf-8", "utf-16", "cp1252"]),
    st.datetimes(utc(1975, 1, 1).replace(tzinfo=None), utc(2060, 1, 1).replace(tzinfo=None)),
    st.sampled_from(["%Y-%m-%d %H:%M", "%d.%m.%Y %H:%M", "%d/%m/%y %I:%M %p", "%d %B %Y %H:%M"]),
)
def test_whatever_a_spreadsheet_writes_reads_back(notes, separator, encoding, at, spelling):
    table = io.StringIO()
    csv.writer(table, delimiter=separator).writerows([["Note", "Date"], *([n, at.strftime(spelling)] for n in notes)])
    records = read(table.getvalue().encode(encoding), format="csv", date_order="dmy")
    assert field("content", records) == notes
    assert set(field("occurred_at", records)) == {utc(*at.timetuple()[:5])}
