import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from core.text import clean, fold, shorten
from language.terms import TERM_CHARS, count_terms

ANY_TEXT = st.text(st.characters(exclude_categories=()))
WORDS = st.text("abcdeginrstyéüñøłßжёйσά ", max_size=40)


@given(ANY_TEXT, st.integers(1, 100))
def test_any_text_gives_terms_that_postgres_can_hold(text, repeats):
    for term in count_terms(text * repeats):
        assert 0 < len(term) <= TERM_CHARS
        assert term == clean(term)


@given(ANY_TEXT)
def test_composed_and_decomposed_text_give_the_same_terms(text):
    assert count_terms(unicodedata.normalize("NFC", text)) == count_terms(unicodedata.normalize("NFD", text))


@given(WORDS)
def test_case_and_accents_do_not_matter(text):
    assert count_terms(text) == count_terms(text.upper()) == count_terms(fold(text))


@given(ANY_TEXT, ANY_TEXT)
def test_terms_of_two_lines_are_those_of_each(first, second):
    assert count_terms(f"{first}\n{second}") == count_terms(first) + count_terms(second)


@given(ANY_TEXT, st.integers(1, 30))
def test_shortened_text_is_one_line_that_fits(text, most):
    assert len(shorten(text, most)) <= most
    assert "\n" not in shorten(text, most)


@pytest.mark.parametrize(
    ("stored", "asked"),
    [
        ("The boilers were serviced", "servicing a boiler"),
        ("İzmir Depot", "izmir"),
        ("Straße", "STRASSE"),
        (r"D:\jobs\etl/run.sh", "run.sh"),
        ("deploy-api", "deploy_api"),
        ("deployApi", "deploy-api"),
        ("ticket QX-48213.", "qx48213"),
        ("the warden’s key", "warden's"),
        ("仓库的备用钥匙放在蓝色抽屉里", "备用钥匙"),
        ("ＡＢＣ１２３", "abc123"),
    ],
)
def test_other_spelling_finds_it(stored, asked):
    assert count_terms(asked)
    assert count_terms(asked).keys() <= count_terms(stored).keys()


@pytest.mark.parametrize(("one", "other"), [("C++", "C#"), ("10-1", "101"), ("10.0.0.1", "10.0.1.0"), ("がく", "かく")])
def test_different_names_stay_apart(one, other):
    assert count_terms(one).keys() != count_terms(other).keys()
