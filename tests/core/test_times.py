from datetime import UTC, date, datetime, timedelta, timezone
from zoneinfo import ZoneInfo

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from core.times import day_bounds, format_moment, parse_moment

VIENNA = ZoneInfo("Europe/Vienna")
ZONES = st.sampled_from(["UTC", "Europe/Vienna", "America/Sao_Paulo", "Asia/Kathmandu", "Pacific/Auckland"]).map(
    ZoneInfo
)
OFFSETS = st.integers(-14 * 60, 14 * 60).map(lambda minutes: timezone(timedelta(minutes=minutes)))
MOMENTS = st.datetimes(timezones=OFFSETS).filter(lambda moment: 2 < moment.year < 9998)


@given(MOMENTS, ZONES)
def test_moment_with_a_zone_survives_the_round_trip(moment, zone):
    for text in (moment.isoformat(), moment.isoformat(" "), format_moment(moment)):
        assert parse_moment(text, zone) == parse_moment(text.replace("+", " "), zone) == moment


@given(st.dates(date(1950, 1, 1), date(2100, 1, 1)), ZONES)
@example(date(2018, 11, 4), ZoneInfo("America/Sao_Paulo"))
@example(date(2026, 10, 25), VIENNA)
def test_days_follow_each_other_without_gap_or_overlap(day, zone):
    first, last = day_bounds(day, zone)
    assert first.astimezone(zone).date() == last.astimezone(zone).date() == day
    assert last + timedelta(microseconds=1) == day_bounds(day + timedelta(1), zone)[0]
    assert (parse_moment(str(day), zone), parse_moment(str(day), zone, end_of_day=True)) == (first, last)


@given(st.text() | st.from_regex(r"[0-9]{4}-[01][0-9]-[0-3][0-9][T +Z:.0-9-]{0,16}", fullmatch=True), ZONES)
def test_any_text_is_a_moment_or_gets_advice(text, zone):
    try:
        assert parse_moment(text, zone).tzinfo is UTC
    except ValueError as error:
        assert str(error).startswith(("Use ISO 8601", "The year"))


def test_time_without_a_zone_is_local():
    assert parse_moment("2026-07-01 12:00", VIENNA, end_of_day=True) == datetime(2026, 7, 1, 10, tzinfo=UTC)


@pytest.mark.parametrize("text", ["2026-03-15+02:00", "2026-03-15-05:00", "15.03.2026", "2026", "9999-12-31", ""])
def test_what_could_be_misread_is_refused(text):
    with pytest.raises(ValueError, match=r"ISO 8601|year"):
        parse_moment(text, UTC)


@pytest.mark.parametrize("text", ["0002-01-01", "0002-01-01T00:00:00+05:00", "9998-12-31T23:00:00-05:00"])
def test_a_time_that_an_export_could_not_bring_back_is_refused(text):
    with pytest.raises(ValueError, match="in UTC too"):
        parse_moment(text, VIENNA)
