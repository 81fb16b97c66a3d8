import json

import pytest

from core import limits
from tests.transfer.readers.helpers import faults, field, read

LONG = json.dumps({"text": "x" * limits.IMPORT_LINE_CHARS})


@pytest.mark.parametrize("rest", ["", "\n", '\n{"text": "kept"}\n'], ids=["alone", "ended", "followed"])
def test_the_limit_holds_for_the_first_line(rest):
    records = read(LONG + rest, "a.jsonl")
    assert "longer than" in faults(records)["line 1"]
    assert field("content", records) == ["kept"] * ("kept" in rest)


def test_a_line_at_the_limit_and_a_longer_list_on_one_line_are_read():
    assert faults(read(LONG.replace("x" * 12, "", 1) + "\n", "a.jsonl")) == {}
    assert len(field("content", read(f'{{"memories": [{LONG}, {{"text": "too"}}]}}', "a.json"))) == 2
