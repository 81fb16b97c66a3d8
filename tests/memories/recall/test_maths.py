import math
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from language.periods import Period
from memories.recall.candidates import K1, B, bm25
from memories.recall.query import weigh_terms
from memories.recall.signals import date_fit


def score(count, relative_length):
    return bm25(np.array([[count]]), np.array([relative_length]), np.array([1.0]))[0]


def test_bm25_is_the_textbook_formula():
    [weight] = weigh_terms({"pump": 1}, {"pump": 3}, 10).values()
    assert weight == pytest.approx(math.log(1 + 7.5 / 3.5))
    assert score(2, 3) == pytest.approx(2 * (K1 + 1) / (2 + K1 * (1 - B + 3 * B)))


@given(st.integers(1, 1000), st.floats(0.01, 100))
def test_repeats_help_up_to_a_bound_and_length_hurts(count, length):
    assert 0 < score(count, 2 * length) < score(count, length) < score(count + 1, length) < K1 + 1


@given(st.integers(1, 10**6), st.integers(0, 10**6))
def test_rarer_term_weighs_no_less_and_none_is_negative(frequency, size):
    weights = weigh_terms({"rare": 1, "common": 1}, {"rare": frequency, "common": frequency + 1}, size)
    assert weights["rare"] >= weights["common"] > 0


@given(st.floats(0, 400), st.floats(0, 400))
def test_fit_to_a_date_falls_with_distance(near, further):
    start = datetime(2023, 5, 8, tzinfo=UTC)
    periods = [Period(start, start + timedelta(1), "", (0, 0))]
    for sign in (1, -1):
        closer, farther = (date_fit(start + sign * timedelta(days), periods) for days in (near, near + further))
        assert 1 >= closer >= farther >= 0
