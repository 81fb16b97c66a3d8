import pytest

from core.errors import Invalid
from tests.transfer.readers.helpers import detected, essence, field, read, utc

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
        ("Parts", "One seal.", utc(2026, 5, 5, 7, 40)),
        ("Harvest", "- Radishes\n- Chard", utc(2026, 5, 5, 14, 5)),
        ("Locked the shed", "Locked the shed", utc(2026, 5, 5, 16)),
    ]
    assert field("tags", records)[0] == ["ops", "garden"]


def test_the_date_in_the_name_comes_before_the_title_and_a_folder_counts_for_nothing():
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
