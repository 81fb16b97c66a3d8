from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memories.attention.classifier import TextType, read
from memories.attention.habits import Habits
from memories.attention.kinds import kind_of, template
from memories.attention.scoring import Action, Familiarity, Signals, is_routine, judge
from tests.memories.attention.logs import FAULTS, STYLES, invented_log


def actions(lines, weight=0.5):
    habits = Habits(None, [], datetime(2031, 3, 1, tzinfo=UTC))
    for line in lines:
        reading = read(line)
        kind = kind_of(line, reading.sort)
        action = judge(Signals(reading, weight), habits.familiarity(kind)).action
        habits.notice(kind, kept=action != Action.DISCARD, routine=is_routine(reading))
        yield action


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(("error_share", "weight"), [(0.05, 0.9), (0.6, 0.5), (0.3, 0)])
def test_a_log_keeps_every_kind_of_error_and_little_else(style, error_share, weight):
    log = list(invented_log(style, error_share))
    taken = list(actions([line for line, *_ in log], weight))
    firsts = {}
    for (_, kind, is_error), action in zip(log, taken, strict=True):
        if is_error:
            firsts.setdefault(kind, action)
    assert len(firsts) > len(FAULTS) * 0.9
    assert {kind for kind, action in firsts.items() if action != Action.STORE} == set()
    assert len(log) - taken.count(Action.DISCARD) <= len(log) / 10


@pytest.mark.parametrize(
    ("text", "sort"),
    [
        ("WARN Slow read, status: ERROR", TextType.WARNING),
        ("INFO 3 ERROR counters were reset", TextType.INFO),
        ("E0301 10:02:11.1 sync.go:44] pod is stuck", TextType.ERROR),
        ('{"level":"error","msg":"pod is stuck"}', TextType.ERROR),
        ("ERROR:root:pod is stuck", TextType.ERROR),
        ("Mar  1 10:02:11 gate sshd[81]: fatal: cannot bind", TextType.FATAL),
        ("I Starting the activity", TextType.INFO),
        ("I live in Graz", TextType.STATEMENT),
        ("I REALLY hate olives", TextType.STATEMENT),
        ("In 2019 I moved to Graz", TextType.STATEMENT),
        ("Notice period is three months", TextType.STATEMENT),
        ("Fine, we go with plan B", TextType.STATEMENT),
        ("Vitamin D helps her sleep", TextType.STATEMENT),
        ("Gate code 4821", TextType.STATEMENT),
        ("Gate code 482113", TextType.STATEMENT),
        ("Staging runs Postgres 16.2", TextType.STATEMENT),
        ("Ravi prefers snake_case names", TextType.STATEMENT),
        ("女儿对花生过敏", TextType.STATEMENT),
        ("humidity 41%", TextType.MEASUREMENT),
        ("Thank you so much!", TextType.SMALL_TALK),
        ("👍", TextType.SMALL_TALK),
        ("wl0::setPower(1) state=2", TextType.MACHINE),
    ],
)
def test_the_sort_of_a_text_is_recognised(text, sort):
    assert read(text).sort == sort


def test_a_log_without_levels_is_thinned_too_and_a_person_is_still_heard():
    lines = [line.split(" ", 1)[1] for line, *_ in invented_log("plain", 0.05)]
    *taken, last = actions([*lines, "The boiler was serviced in March"])
    assert len(taken) - taken.count(Action.DISCARD) <= len(taken) / 10
    assert last == Action.STORE


def test_statements_that_differ_in_one_word_are_all_kept():
    foods = [
        "peanuts",
        "shellfish",
        "eggs",
        "milk",
        "soy",
        "wheat",
        "sesame",
        "kiwi",
        "celery",
        "mustard",
        "lupin",
        "fish",
        "oats",
        "corn",
    ]
    assert set(actions(f"My daughter is allergic to {food}" for food in foods)) == {Action.STORE}


def test_a_programs_sentences_go_to_the_digest_but_a_persons_never_do():
    taken = list(actions(f"Job {number} finished in time." for number in range(30)))
    assert taken == [Action.STORE] * 20 + [Action.SUMMARIZE] * 10
    assert set(actions(f"My locker code is {1000 + number}" for number in range(30))) == {Action.STORE}


@pytest.mark.parametrize(
    "form",
    [
        "The locker code is {}",
        "bitte tisch für {} personen",
        "table for {} please",
        "Stell die Heizung auf {}°",
        "Set the thermostat to {}°C",
        "Bitte den Termin auf den {}.03.2031 legen",
        "W piątek będzie {} osób",
        "E poi prenota per {} persone.",
        "Error in my booking, we are {} people",
        "请把温度调到{}°",
        "予約を{}名に変更してください。",
        "Измените бронь на {} человек",
        "Customer Ana wants {} boxes",
    ],
)
def test_what_people_state_does_not_habituate(form):
    assert set(actions(form.format(number) for number in range(1, 13))) == {Action.STORE}


@given(st.integers(0), st.ip_addresses(v=4), st.uuids())
def test_numbers_addresses_and_ids_do_not_make_a_new_kind(number, address, id):
    line = "ERROR job {} on {} failed: {}"
    assert template(line.format(number, address, id)) == template(line.format(1, "10.0.0.1", "7f"))


@given(st.text(), st.floats(0, 1), st.floats(0, 1), st.floats(0, 1e6))
def test_any_text_gets_a_score_in_range_and_reasons(text, weight, feeling, seen):
    reading = read(text)
    verdict = judge(Signals(reading, weight, feeling), Familiarity(kind=seen))
    assert 0 <= verdict.score <= 1
    assert verdict.reasons
    assert all(len(key) == 32 for key in kind_of(text, reading.sort).keys)
