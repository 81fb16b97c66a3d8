"""What `python -m tests.fuzz` has found, each as its smallest case."""

import re
import unicodedata
from datetime import UTC
from random import Random

import pytest

from tests.fuzz import dates as fuzzed_dates
from tests.fuzz import readers as fuzzed_readers
from tests.transfer.readers.helpers import chatgpt_chat, faults, field, only, read
from tests.transfer.uploads import imported, zipped
from transfer.importer.readers import dates
from transfer.importer.records import Remark, Skipped

TURNS = [("user", "Why no eggs?", 1767268800), ("assistant", "Short days.", 1767268801)]


@pytest.mark.parametrize("digits", [599, 600, 5_000, 40_000])
@pytest.mark.parametrize("sign", ["", "-"])
def test_a_number_of_any_length_is_kept(sign, digits):
    number = sign + "7" * digits
    records = read(f'[{{"text": "Frost","count":{number},"note 2": "{number}"}}, {{"text": "Thaw"}}]')
    assert field("content", records) == ["Frost", "Thaw"]
    kept = field("metadata", records)[0]
    assert str(kept["count"]) == kept["note 2"] == number


@pytest.mark.parametrize("number", ["1e" + "9" * 5_000, "1-" + "9" * 5_000, "1e99999999999999999999"])
def test_a_number_that_cannot_be_read_keeps_what_came_before(number):
    records = read(f'[{{"text": "Frost"}}, {{"text": "Thaw", "count": {number}}}]')
    assert field("content", records) == ["Frost"]
    assert "damaged here" in faults(records)["item 2"]


def test_escaped_emoji_survive_in_a_long_text_with_no_spaces():
    text = "雪🌱" * 10_000
    assert field("content", read([{"text": text}])) == [text]


def test_a_run_of_combining_marks_is_normalised_in_short_pieces(monkeypatch):
    lengths, normalize = [], unicodedata.normalize
    monkeypatch.setattr(unicodedata, "normalize", lambda form, text: lengths.append(len(text)) or normalize(form, text))
    [content] = field("content", read("- Cafe\u0301 x" + "\u0323\u0301" * 2_000, "a.md"))
    assert content.startswith("Café x") and len(content) == 4_006
    assert max(lengths) < 50


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252"])
@pytest.mark.parametrize(
    "text", ["£5", "é", "Zoë’s café", "½ cup at 180°", "ÄÖÜ äöü ß", "hyvää päivää", "Tschüß“ – 5 €"]
)
def test_a_short_file_is_read_rightly(text, encoding):
    records = read(f"- {text}".encode(encoding), "a.md")
    assert (field("content", records), faults(records)) == ([text], {})


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
@pytest.mark.parametrize(
    "text", ["→ ✓ done", "Łódź", "明天上午我们在公司开会", "ありがとうございました", "ok 😊", "═" * 20]
)
def test_other_scripts_and_symbols_are_no_damage(text, encoding):
    records = read(f"- {text}".encode(encoding), "a.md")
    assert (field("content", records), faults(records)) == ([text], {})


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        ("- Grüße\n".encode() + "- Café\n".encode("cp1252"), "UTF-8 but for some bytes"),
        ("- Привет, как дела сегодня?\n".encode() + b"- Caf\xe9\n", "UTF-8 but for some bytes"),
        (bytes(range(256)) * 4, "not text"),
        (b"\xff\xfe- Frost on the pond\n", "marked as UTF-16"),
        ("- Frost\n".encode("utf-16") + b"- Thaw\r\n", "marked as UTF-16"),
        (b"- Frost\n" + b"\0" * 3_000 + b"\n- Thaw\n", "Zero bytes"),
        ("- Grüße aus Kö".encode()[:-1], "replaced by"),
    ],
    ids=["mixed", "mixed cyrillic", "binary", "false mark", "appended", "zeros", "cut"],
)
def test_damaged_bytes_are_a_problem_that_names_the_cause(bud, data, cause):
    assert cause in imported(bud, "a.md", data, dry_run=True)["problems"][0]["why"]


def test_a_replacement_character_that_was_saved_as_such_is_no_damage():
    assert faults(read("- Caf\ufffd", "a.md")) == {}


def test_the_text_around_zero_bytes_is_kept():
    assert field("content", read(b"- Frost\n" + b"\0" * 3_000 + b"\n- Thaw\n", "a.md")) == ["Frost", "Thaw"]


def test_text_in_front_matter_is_kept():
    records = read("---\ndate: 2026-03-15\nmood: calm\nnote: >\n  Buy seeds\n---\n- Thaw\n", "a.md")
    assert field("content", records) == ["Thaw"]
    assert field("metadata", records)[0] == {"front_matter": {"mood": "calm", "note": "Buy seeds"}}
    [runbook] = read("---\nowner: Ana\n---\n# Runbook\n1. Dig\n2. Sow\n", "a.md")
    assert runbook.description == "owner: Ana"
    assert "front matter" in faults(read("---\nnote: Frost\n---\n", "a.md"))["line 1"]


def test_text_in_an_id_column_or_an_unknown_field_is_kept():
    assert field("metadata", read("id,note\n1,Frost\nBuy seeds,Thaw\n", "a.csv")) == [None, {"id": "Buy seeds"}]
    assert field("metadata", read([{"memory": "Frost", "hash": "0", "why": "Cold"}])) == [{"why": "Cold"}]
    assert field("metadata", read({"memories": [{"summary": "Frost", "why": "Cold"}]})) == [{"why": "Cold"}]


def test_a_short_heading_with_nothing_below_it_is_noted():
    [remark] = only(Remark, read("## Buy seeds\n## Pond\nFrost\n", "2026-03-15.md"))
    assert "nothing below it" in remark.text


def test_a_log_to_which_utf_16_was_appended_keeps_both_parts():
    data = b"- Frost on the pond\n" * 100 + "- Thaw at last\r\n".encode("utf-16-le") * 2
    assert field("content", read(data, "a.md")) == ["Frost on the pond"] * 100 + ["Thaw at last"] * 2


def test_rows_above_what_was_taken_for_the_header_are_not_lost_in_silence():
    [remark] = only(Remark, read("Art,Eintrag\nidea,Frost\nnote,Thaw\nidea,Rain\n", "a.csv"))
    assert remark.text.startswith("Line 3 of a table was taken for its header")
    assert only(Remark, read("My garden,\n\nnote,date\nFrost,2026-03-15\n", "a.csv")) == []


@pytest.mark.parametrize("table", ['note,tags\n"Thaw,a\n"Frost",b\nRain,c\n', 'note\n"Thaw\n"Frost"\nRain\n'])
def test_rows_that_an_open_quote_runs_together_are_reported(table):
    records = read(table, "a.csv")
    assert faults(records)["line 2"].startswith("Lines up to 3 were read as one row")
    together, last = field("content", records)
    assert "Thaw" in together and "Frost" in together and last == "Rain"


@pytest.mark.parametrize(
    "cell", ['"Thaw\nat last"', '"Thaw,\n\n""at"" ""last"" "', '"Thaw\nat last"  ', '"Thaw" at last']
)
def test_a_cell_of_several_lines_or_with_quotes_is_no_problem(cell):
    records = read(f"note,tags\n{cell},a\nRain,c\n", "a.csv")
    assert (faults(records), field("tags", records)) == ({}, [["a"], ["c"]])


def test_chatgpt_messages_that_are_cut_off_from_the_branch_are_reported():
    chat = chatgpt_chat("a", *TURNS)
    chat["mapping"]["2"]["parent"] = "gone"
    records = read([chat])
    assert field("content", records) == ["Short days."]
    assert faults(records) == {"conversation 1": "Its chain of parents is broken, so 1 message could not be placed."}


def test_a_chatgpt_message_that_is_no_object_is_reported():
    chat = chatgpt_chat("a", *TURNS)
    chat["mapping"]["1"]["message"] = ["Why no eggs?"]
    assert "not JSON objects" in faults(read([chat]))["conversation 1"]


def test_chatgpt_messages_of_another_branch_count_as_skipped():
    records = read([chatgpt_chat("a", *TURNS, current_node="1")])
    assert (field("content", records), len(only(Skipped, records)), faults(records)) == (["Why no eggs?"], 1, {})


def test_observations_under_another_name_are_reported():
    records = read({"entities": [{"name": "Bed", "entityType": "place", "observation": ["Sunny"]}], "relations": []})
    assert "none named observations" in faults(records)["item 1"]


def test_muninn_refs_of_an_unknown_kind_are_kept():
    ref = {"_type": "link", "title": "Pond liners"}
    assert field("metadata", read({"memories": [{"summary": "It leaks", "refs": [ref]}]})) == [{"refs": [ref]}]


def test_a_time_that_trips_the_date_library_is_only_unreadable():
    with pytest.raises(ValueError, match="cannot be read"):
        dates.read("2026-03-15", UTC, clock="2:" + "9" * 40)


@pytest.mark.parametrize(("at", "byte"), [(-4, 0x7F), (30, 0xFF)], ids=["offset", "name"])
def test_a_zip_with_a_damaged_header_is_reported_at_once(bud, at, byte):
    data = bytearray(zipped({"é.md": "- Frost"}))
    data[at] = byte
    [problem] = imported(bud, "notes.zip", bytes(data))["problems"]
    assert problem == {"place": "é.md", "why": "It is damaged in the ZIP. Download or pack it again."}


def test_a_line_that_is_not_json_is_told_where():
    records = read('{"text": "Frost"}\n{"text": "Thaw",}\n')
    assert re.fullmatch(r"It is not valid JSON from character 1[67] on\.", faults(records)["line 2"])


def test_json_in_a_code_fence_is_told_why_it_is_not_read(bud):
    [problem] = imported(bud, "a.json", '```json\n[{"text": "Frost"}]\n```\n')["problems"]
    assert "Remove the code fence" in problem["why"]


def test_a_file_with_no_records_says_so(bud):
    assert imported(bud, "a.csv", "note,date\n")["notes"] == ["A file that was read as csv holds no records."]


@pytest.mark.parametrize(("module", "cases"), [(fuzzed_readers, 60), (fuzzed_dates, 500)])
def test_the_fuzzer_finds_nothing_in_its_first_cases(module, cases):
    with module.target() as target:
        for number in range(cases):
            target.make(Random(number)).check()
