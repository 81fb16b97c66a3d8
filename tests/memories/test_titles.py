import pytest

from memories.versions import still_fits
from tests.callers import ok

CHOICE = {"context": "We need a store", "rationale": "It is simple"}


@pytest.mark.parametrize(
    ("title", "old", "new"),
    [
        ("Teal gate", "The gate is teal.", "The gate is amber."),
        ("Staging port 6543", "Staging is on port 6543.", "Staging is on port 7000, and production on 6543."),
        ("Lives in Graz", "Ines lives in Graz.", "Ines lives in Linz and works in Graz."),
        ("Ines in Graz", "Ines lives in Graz.", "Ines moved from Graz to Linz."),
        ("Graz address", "Ines lives in Graz.", "Ines left Graz for Linz."),
        ("Graz address", "Ines lives in Graz.", "Graz is no longer her home."),
        ("Emil eats meat", "Emil eats meat.", "Emil doesn't eat meat."),
        ("Vegetarian", "Emil eats only plants.", "Emil eats steak daily."),
        ("Tuesday meeting", "The meeting is on Tuesday.", "The Tuesday meeting is cancelled."),
        ("Blood group A+", "Her blood group is A+.", "Her blood group is A-."),
        ("Cache on", "The cache is on.", "The cache is off."),
        ("Limit 1.5", "The limit is 1.5 GB.", "The limit is 5.1 GB."),
        ("Keep at -5", "Keep it at -5 degrees.", "Keep it at 5 degrees."),
        ("Costs $5", "It costs $5.", "It costs €5."),
        ("Anna kommt", "Anna kommt.", "Anna kommt nicht."),
        ("住在北京", "她住在北京", "她住在上海"),
    ],
)
def test_title_that_the_new_text_does_not_bear_out_is_dropped(title, old, new):
    assert not still_fits(title, old, new)


@pytest.mark.parametrize(
    ("title", "old", "new"),
    [
        ("Gate colour", "The gate is teal.", "The gate is amber."),
        ("Staging database", "The staging database is on port 6543.", "The staging database is on port 7000."),
        ("Office address", "The office is at 5 Main Street.", "The office moved to 9 Oak Road."),
        ("Ines's phone number", "Ines is on 555 0100.", "Ines is on 555 0199."),
        ("Vegetarian", "emil eats only plants", "Emil eats only plants."),
    ],
)
def test_title_that_names_the_topic_stays(title, old, new):
    assert still_fits(title, old, new)


def test_successor_takes_a_given_title_or_one_that_fits(bud):
    def title_after(title, /, **given):
        old = bud.remember(f"The gate is teal. {given}", title=title)
        return ok(bud.post(f"/memories/{old['id']}/supersede", content="The gate is amber.", **given))["title"]

    assert title_after("Teal gate") is None
    assert title_after("Gate colour") == "Gate colour"
    assert title_after("Teal gate", title="Once teal") == "Once teal"


def test_revised_decision_loses_a_title_that_names_what_it_now_rejects(bud):
    first = ok(bud.post("/decisions", choice="Use Postgres", title="Postgres", **CHOICE))
    second = ok(bud.post("/decisions", choice="Use Postgres", tradeoffs="None", supersedes=first["id"], **CHOICE))
    rejected = [{"option": "Use Postgres"}]
    third = ok(bud.post("/decisions", choice="Use SQLite", alternatives=rejected, supersedes=second["id"], **CHOICE))
    assert (second["title"], third["title"]) == ("Postgres", None)
