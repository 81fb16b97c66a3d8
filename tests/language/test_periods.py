from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from language.periods import asks_when, find_periods, mentions_time

LONDON = ZoneInfo("Europe/London")
NOW = datetime(2024, 6, 12, 15, tzinfo=UTC)  # A Wednesday.
seeded = settings(derandomize=True, deadline=None, max_examples=200)


def named_days(text, now=NOW, zone=LONDON):
    """Each period as its first and last day, or as its only day."""
    shown = []
    for period in find_periods(text, now, zone):
        first, last = period.start.astimezone(zone).date(), (period.end - timedelta.resolution).astimezone(zone).date()
        shown.append(str(first) if first == last else f"{first}..{last}")
    return " ".join(shown)


SPELLINGS = {
    "2023-05-08": [
        "2023-05-08",
        "2023/05/08",
        "2023-05-08T10:30:00Z",
        "2023-05-09T00:30:00+09:00",
        "2023-05-08 10:30",
        "8 May 2023",
        "May 8th, 2023",
        "8 May,2023",
        "may 8,2023",
        "08-May-2023",
        "8.5.2023",
        "我在2023年5月8日做了什么",
        "on Monday, 8 May 2023",
        "8 May last year",
        "the Monday before 10 May 2023",
        "two days after 6 May 2023",
        "the second Monday of May 2023",
    ],
    "2024-05-08": ["the 8th of May", "on 8 may", "May 8"],
    "2023-09-03": ["Sept. 3"],
    "2024-02-29": ["29 February"],
    "2023-08-05 2023-05-08": ["5/8/2023", "5/8/23"],
    "2023-05-13": ["13/5/2023", "5/13/2023"],
    "2023-05-05": ["5/5/2023"],
    "2023-05-01..2023-05-31": ["2023-05", "May 2023", "May of 2023", "2023年5月", "05/2023", "May '23"],
    "2024-05-01..2024-05-31": ["in May", "during may", "last month", "last May", "this May"],
    "2024-06-01..2024-06-30": ["in June", "this month"],
    "2023-07-01..2023-07-31": ["in July", "the July invoice"],
    "2022-01-01..2022-12-31": ["in 2022", "the year before last", "2022年"],
    "2021-01-01..2022-12-31": ["in 2021-2022", "between 2021 and 2022", "from 2021 to 2022"],
    "2022-06-01..2022-08-31": ["summer 2022", "the summer of 2022"],
    "2023-06-01..2023-08-31": ["last summer"],
    "2021-12-01..2022-02-28 2022-12-01..2023-02-28": ["winter 2022"],
    "2024-07-01..2024-09-30": ["Q3 2024", "2024-Q3", "the third quarter of 2024", "next quarter"],
    "2023-06-01..2023-06-10": ["early June 2023", "the beginning of June 2023"],
    "2023-06-11..2023-06-20": ["mid-June 2023"],
    "2023-06-21..2023-06-30": ["late June 2023", "end of June 2023"],
    "2023-06-01..2023-06-15": ["the first half of June 2023"],
    "2023-08-01..2023-08-07": ["first week of August 2023"],
    "2023-08-25..2023-08-31": ["the last week of August 2023", "last week of August"],
    "2023-06-02..2023-06-08": ["the week before 9 June 2023"],
    "2023-06-03..2023-06-04": ["last weekend before June 9, 2023", "the first weekend of June 2023"],
    "2024-05-03..2024-05-09": ["between 3 and 9 May", "May 3-9", "from 3 May to 9 May"],
    "2023-08-11..2023-08-15": ["between August 11 and August 15 2023", "2023-08-11 to 2023-08-15"],
    "2023-05-01..2023-07-31": ["from May to July 2023", "May-July 2023", "from May 2023 until July"],
    "2024-05-01..2024-07-31": ["from May to July"],
    "2022-11-01..2023-02-28": ["from November to February 2023"],
    "2022-05-01..2022-05-31 2022-07-01..2022-07-31": ["in May and July 2022"],
    "2024-03-01..2024-06-12": ["since March", "from March until today"],
    "1000-01-01..2023-05-02": ["before 3 May 2023"],
    "1000-01-01..2023-03-31": ["as of March 2023", "by March 2023"],
    "2023-05-04..8999-12-31": ["after 3 May 2023"],
    "2024-06-12": ["today", "this morning", "on Wednesday", "2 hours ago"],
    "2024-06-11": ["yesterday", "last Tuesday", "YESTERDAY's build"],
    "2024-06-11..2024-06-12": ["last night", "in the last 24 hours"],
    "2024-06-10": ["the day before yesterday", "on Monday"],
    "2024-06-13": ["tomorrow", "next Thursday", "this Thursday"],
    "2024-06-05": ["last Wednesday", "Wednesday last week"],
    "2024-06-10..2024-06-16": ["this week"],
    "2024-06-03..2024-06-09": ["last week"],
    "2024-06-10..2024-06-14": ["from Monday to Friday"],
    "2024-06-08..2024-06-09": ["last weekend", "over the weekend"],
    "2023-01-01..2023-12-31": ["last year"],
    "2024-06-09": ["3 days ago"],
    "2024-05-21": ["twenty-two days ago"],
    "2024-05-26..2024-06-01": ["two weeks ago"],
    "2024-02-26..2024-04-27": ["a couple of months ago"],
    "2024-06-02..2024-06-12": ["in the past 10 days"],
    "2024-06-05..2024-06-12": ["in the last week", "over the past week"],
    "2024-05-08..2024-06-12": ["last few weeks"],
}


@pytest.mark.parametrize(("text", "expected"), [(text, days) for days, texts in SPELLINGS.items() for text in texts])
def test_usual_spellings_name_their_days(text, expected):
    assert named_days(text) == expected
    assert named_days(f"What happened {text}?") == expected


@pytest.mark.parametrize(
    "text",
    [
        "",
        "what uses port 2019",
        "the lake formed 40000 years ago",
        "1,500 years ago",
        "version 1.2.3",
        "version 1.2.2023",
        "10.0.0.1",
        "QX-2019",
        "QX-2019-05",
        "CVE-2021-44228",
        "error 2023",
        "it timed out after 2000 ms",
        "grew from 2048 to 4096",
        "may I ask",
        "march to the gate",
        "what did May say",
        "did April talk to June",
        "a song by May",
        "in May's house",
        "step 3 may fail",
        "this may help",
        "beans in Spring Boot",
        "the last week of the trip",
        "31 February 2023",
        "2023-13-45",
        "9" * 5000 + " days ago",
    ],
    ids=lambda text: text[:40],
)
def test_numbers_names_and_verbs_are_not_dates(text):
    assert find_periods(text, NOW, LONDON) == []


def test_period_carries_the_words_as_typed():
    text = "İn Zoë's notes: Late  June 2023, or yesterday?"
    found = find_periods(text, NOW, LONDON)
    assert [(period.text, period.span) for period in found] == [("Late  June 2023", (16, 31)), ("yesterday", (36, 45))]


def test_days_are_reckoned_in_the_zone():
    (period,) = find_periods("today", NOW, ZoneInfo("Asia/Tokyo"))
    assert (period.start, period.end) == (NOW, NOW + timedelta(days=1))


def test_day_whose_midnight_was_skipped_has_23_hours():
    (period,) = find_periods("4 November 2018", NOW, ZoneInfo("America/Sao_Paulo"))
    assert period.end - period.start == timedelta(hours=23)


@seeded
@given(
    st.dates(date(1950, 1, 1), date(2099, 12, 31)),
    st.sampled_from(["%Y-%m-%d", "%Y/%m/%d", "%d %B %Y", "%B %d, %Y", "%b. %d %Y", "%A, %d %b %Y", "%d.%m.%Y"]),
)
def test_any_day_is_read_back(day, spelling):
    assert named_days(f"what broke on {day.strftime(spelling)}?") == str(day)


@seeded
@given(st.dates(date(2000, 1, 1), date(2000, 12, 31)), st.dates(date(1990, 1, 1), date(2090, 1, 1)))
def test_day_with_no_year_is_the_latest_that_has_begun(day, today):
    found = date.fromisoformat(named_days(day.strftime("%d %B"), datetime.combine(today, time(12), LONDON)))
    assert (found.month, found.day) == (day.month, day.day)
    assert timedelta(0) <= today - found < timedelta(days=366 * (4 if (day.month, day.day) == (2, 29) else 1))


PHRASES = [text for texts in SPELLINGS.values() for text in texts] + ["31/31/2023", "0 May", "999 years ago"]
LINKS = [" ", "-", " to ", " and ", " between ", " since ", " the week before ", " late ", " last 999 days of "]
EDGES = [datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC), NOW]


@settings(seeded, max_examples=500)
@given(
    st.lists(st.tuples(st.sampled_from(LINKS) | st.text(max_size=3), st.sampled_from(PHRASES)), max_size=4),
    st.sampled_from(EDGES) | st.datetimes(timezones=st.just(UTC)),
    st.sampled_from(["UTC", "Pacific/Apia", "America/Sao_Paulo", "Pacific/Kiritimati"]),
)
def test_any_text_at_any_time_gives_sound_periods(pieces, now, zone):
    text = "".join(link + phrase for link, phrase in pieces)
    for period in find_periods(text, now, ZoneInfo(zone)):
        assert period.start < period.end
        assert text[slice(*period.span)] == period.text


def test_endless_chain_of_dates_is_read():
    assert len(find_periods("May 2023 to " * 2000, NOW, LONDON)) == 1000


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I ran yesterday", True),
        ("We moved last week.", True),
        ("That was two years ago", True),
        ("See you on Friday", True),
        ("We met in 2019", True),
        ("The call is at 3 pm", True),
        ("Backups run at 02:00", True),
        ("It listens on port 2019", False),
        ("You may march on", False),
        ("I am 3 among many", False),
        ("", False),
    ],
)
def test_statement_holds_a_time(text, expected):
    assert mentions_time(text) is expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("When did we last get the boiler serviced?", True),
        ("when boiler serviced", True),
        ("The boiler: when was it serviced, and did it help?", True),
        ("In what year did she move?", True),
        ("What was the date of the launch?", True),
        ("what time is the call", True),
        ("How long ago was that?", True),
        ("Since when has he played?", True),
        ("Do you know when she left?", True),
        ("what did she do when it rained", False),
        ("When it rained, what did she do?", False),
        ("What time zone is the server in?", False),
        ("Whenever you like", False),
        ("How long is the bridge?", False),
    ],
)
def test_question_asks_for_a_time(text, expected):
    assert asks_when(text) is expected
