import json
import textwrap

import pytest
from hypothesis import given
from hypothesis import strategies as st

from language.quotes import CLOSING, MORE_IS_KNOWN, OPENING, RESULTS_NOTICE, without_quotes

BLOCK = f"""{OPENING}

## Facts
- [0a1b2c3d] Ana, allergy: shellfish

## Memories
- [9f8e7d6c] (2031-03-01) Ana: I can't eat "shellfish" {{ever}}.
{CLOSING}"""
RESULTS = {"notice": RESULTS_NOTICE, "degraded": [], "results": [{"content": 'No "shellfish"}', "id": 7, "cut": None}]}
NESTED = BLOCK.replace("Ana: I", " ".join(BLOCK.replace("<", "&lt;").split()))
FORMS = {
    "whole": BLOCK,
    "with MCP's notes": f"{BLOCK}\nSearched without: vectors.\n{MORE_IS_KNOWN}",
    "indented": textwrap.indent(BLOCK, "    "),
    "on one line": " ".join(BLOCK.split()),
    "wrapped": textwrap.fill(BLOCK, 30),
    "with CRLF": BLOCK.replace("\n", "\r\n"),
    "fenced": f"```text\n{BLOCK}\n```",
    "in a JSON string": json.dumps(BLOCK)[1:-1],
    "quoted by a context": NESTED,
    "inside itself": BLOCK.replace("## Memories", f"{BLOCK}\n## Memories"),
    "twice": f"{BLOCK[:-30]}\n{BLOCK}",
    "without its opening": BLOCK.removeprefix(OPENING),
    "without its tags": BLOCK.removeprefix("<memory>").removesuffix(CLOSING),
    "without both ends": BLOCK.removeprefix(OPENING).removesuffix(CLOSING),
    "results": json.dumps(RESULTS, separators=(",", ":")),
    "results, sorted and indented": json.dumps(RESULTS, indent=2, sort_keys=True),
    "results as Python prints them": repr(RESULTS),
    "results in a JSON string": json.dumps(json.dumps(RESULTS))[1:-1],
    "results, cut off": json.dumps(RESULTS)[:-28],
}


@pytest.mark.parametrize("form", FORMS)
def test_a_block_goes_and_the_words_around_it_stay(form):
    assert without_quotes(FORMS[form]) == ""
    assert without_quotes(f"Hello.\n{FORMS[form]}\nI like tea.") == "Hello.\n\nI like tea."


def test_a_context_may_be_cut_off_anywhere():
    for end in range(len("<memory>\nQuoted"), len(BLOCK)):
        assert without_quotes(f"{BLOCK[:end]}\nI like tea.") == "I like tea.", BLOCK[:end]


def test_a_block_quoted_as_in_a_mail_goes():
    assert "shellfish" not in without_quotes(textwrap.indent(BLOCK[:-12], "> ", lambda _: True) + "\nThanks")


@pytest.mark.parametrize(
    "text",
    [
        "<memory>\nI like tea.\n</memory>",
        "## Fixes\n- [0a1b2c3d] Mend the memory leak\n",
        "## Facts\n- Tea is a memory aid",
        '{"notice": "Closed on Monday"}',
    ],
)
def test_text_that_only_resembles_a_block_is_left(text):
    assert without_quotes(text) == text


@given(st.text())
def test_other_text_is_left_as_it_is(text):
    assert without_quotes(text) == text
