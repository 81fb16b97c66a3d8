import re

from memories.recall.signals import SIGNALS
from tests.docs.pages import DOCS


def test_the_documented_signals_are_exactly_those_that_rank():
    table = (DOCS / "recall.md").read_text().split("| Signal |")[1].split("\n\n")[0]
    first_cells = re.findall(r"^\| (.+?) \|", table, re.MULTILINE)

    assert set(re.findall(r"`(\w+)`", " ".join(first_cells))) == set(SIGNALS)
