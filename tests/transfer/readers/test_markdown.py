import pytest

from core.errors import Invalid
from tests.transfer.readers.helpers import detected, essence, faults, field, read, utc

LOG = """---
tags: [ops, garden]
---
# Tuesday, 5 May 2026

- 07:15 Watered the beds
  and the pots
- Ordered twine

## 9:40 - Pump repair
The seal was worn.

~~~
# not a heading
~~~

### Parts
One seal.

## Harvest (4:05 PM)
- Radishes
- Chard

## 18:00 Locked the shed

## Notes
"""

RUNBOOK = """# Runbook: Flush the café's filter

Do it monthly.

## Before
1. Gloves

## Steps
1. Close the valve
2. Rinse:
   1. cold
   2. warm

```
3. not a step
```

3) Open the valve

## After
Wash up.
"""


def test_sections_and_loose_bullets_become_memories_with_their_times():
    records = read(LOG, "log.md", zone="Europe/Vienna")
    assert list(
        zip(field("title", records), field("content", records), field("occurred_at", records), strict=True)
    ) == [
        (None, "Watered the beds\n  and the pots", utc(2026, 5, 5, 5, 15)),
        (None, "Ordered twine", utc(2026, 5, 4, 22)),
        ("Pump repair", "The seal was worn.\n\n~~~\n# not a heading\n~~~", utc(2026, 5, 5, 7, 40)),
        ("Pump repair › Parts", "One seal.", utc(2026, 5, 5, 7, 40)),
        ("Harvest", "- Radishes\n- Chard", utc(2026, 5, 5, 14, 5)),
        ("Locked the shed", "Locked the shed", utc(2026, 5, 5, 16)),
    ]
    assert field("tags", records)[0] == ["ops", "garden"]


def test_the_date_in_the_name_comes_before_the_title_and_the_folder():
    plain = read(LOG, "2026-05-06.md")
    assert field("occurred_at", plain)[1] == utc(2026, 5, 6)
    assert essence(read(LOG.replace("\n", "\r\n").encode("utf-16"), "backup-2027-01-01/2026-05-06.md")) == essence(
        plain
    )


def test_the_same_line_on_two_days_is_two_memories():
    assert read("- Fed the hens", "2026-05-05.md")[0].key != read("- Fed the hens", "2026-05-06.md")[0].key


def test_undated_notes_are_knowledge_and_dated_headings_date_what_is_below():
    records = read(
        "# Notes\n\n## Soil\nIt is clay.\n\n## 2026-04-01\n- Limed it\n### 10:00 Rain\nAll day.", "MEMORY.md"
    )
    assert field("type", records) == ["world", "experience", "experience"]
    assert field("occurred_at", records) == [None, utc(2026, 4, 1), utc(2026, 4, 1, 10)]


def test_a_runbook_becomes_a_procedure():
    [procedure] = read(RUNBOOK, "filter.md")
    assert procedure.slug == "flush-the-cafe-s-filter"
    assert [step.split("\n")[0] for step in procedure.steps] == ["Close the valve", "Rinse:", "Open the valve"]
    assert "2. warm" in procedure.steps[1]
    assert all(words in procedure.description for words in ("Do it monthly.", "Gloves", "Wash up."))


def test_a_numbered_list_is_a_runbook_only_where_that_is_plain_or_chosen():
    ranking = "# Best apples\n1. Cox\n2. Topaz\n"
    assert detected(ranking, "apples.md") == detected(RUNBOOK, "2026-05-05.md") == "markdown"
    assert read(ranking, format="runbook")[0].steps == ["Cox", "Topaz"]
    assert read("# Sow\n## Step 1: Dig\nDeep.\n## Step 2: Rake", format="runbook")[0].steps == ["Dig\nDeep.", "Rake"]
    with pytest.raises(Invalid, match="numbered list"):
        read("# Apples\n- Cox", format="runbook")


@pytest.mark.parametrize(
    "path",
    [
        "journal/2026/03/15.md",
        "journal\\2026\\3\\15.md",
        "2026/03/15/notes.md",
        "2026-03/15.md",
        "2026/03-15.md",
        "2026/03-March/15 Sunday.md",
        "2026/March/15th.md",
        "2026/2026-03/15.md",
        "2026-03-15/notes.md",
        "2027-01-01/2026-03-15 trip/notes.md",
    ],
)
def test_the_day_may_be_in_the_path(path):
    records = read("- 9:30 Frost\n# 2026-04-01\n- Thaw", path)
    assert field("occurred_at", records) == [utc(2026, 3, 15, 9, 30), utc(2026, 4, 1)]


@pytest.mark.parametrize("path", ["backup-2026-03-15/notes.md", "2026/03/notes.md", "2026/13/45.md"])
def test_a_path_that_names_no_day_dates_nothing(path):
    records = read("## Backup (11:30 PM)\nFine.", path)
    assert (field("occurred_at", records), field("title", records)) == ([None], ["Backup (11:30 PM)"])
    assert "no date" in records[-1].text


@pytest.mark.parametrize(
    ("heading", "at"),
    [
        ("Backup (11:30 PM PST)", (16, 7, 30)),
        ("Backup 11:30 p.m. PT", (16, 6, 30)),
        ("Backup - 11:30pm (Eastern time)", (16, 3, 30)),
        ("11:30 PM CET: Backup", (15, 22, 30)),
        ("[9:00 UTC+5:30] Backup", (15, 3, 30)),
        ("Backup at 9:00 America/New_York", (15, 13)),
        ("2026-03-15T09:00:00-08:00 Backup", (15, 17)),
        ("2026-03-15T09:00Z Backup", (15, 9)),
        ("07:00-08:00 Backup", (15, 7)),
        ("Backup (2:00-3:00 PM)", (15, 14)),
        ("Backup (11:00-1:00 PM)", (15, 11)),
    ],
)
def test_times_with_halves_of_the_day_and_zones(heading, at):
    [record] = read(f"## {heading}\nFine.", "2026-03-15.md")
    assert (record.fields["title"], record.fields["occurred_at"]) == ("Backup", utc(2026, 3, *at))


def test_a_word_is_no_zone_and_an_ambiguous_zone_is_reported_unless_it_is_the_teams():
    assert field("content", read("- 10:00 CT scan\n- 11:00 API down", "2026-01-15.md")) == ["CT scan", "API down"]
    log = "## Backup (9:00 CST)\nFine."
    assert "ambiguous" in faults(read(log, "2026-01-15.md"))["line 1"]
    [record] = read(log, "2026-01-15.md", zone="America/Chicago")
    assert record.fields["occurred_at"] == utc(2026, 1, 15, 15)


def test_front_matter_keeps_values_as_they_were_meant():
    said = {"country": "no", "version": "1.10", "at": "12:30", "last seen": "Use when: late", "fix": "See #12"}
    said |= {"owner": "@ana", "up": "[[Garden]]"}
    block = "".join(f"{name}: {value}\n" for name, value in said.items())
    records = read(f"---\n{block}a: &x {{b: [007]}} # why\nc: *x\ntags: #soil #lab\n---\n- Clay", "a.md")
    assert field("metadata", records) == [{"front_matter": said | {"a": {"b": ["007"]}, "c": {"b": ["007"]}}}]
    assert field("tags", records) == [["soil", "lab"]]


@pytest.mark.parametrize(
    "block",
    [
        "a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n},' * 30}]\n" for n in range(7)),
        "a: &a [*a]\n",
        "a: " + "[ " * 2_000 + "\n",
        "a: b\n- Frost\n",
    ],
    ids=["aliases", "circle", "nesting", "invalid"],
)
def test_front_matter_that_cannot_be_read_is_reported_and_kept_as_text(block):
    records = read(f"---\n{block}---\n- Thaw", "a.md")
    assert "YAML" in faults(records)["line 1"]
    assert field("content", records)[0].startswith("a")
