"""A note is about whom its title names."""

import pytest

from facts.models import Fact
from memories.models import Update
from tests.memories.updates.test_detection import changes


def note(caller, *said):
    for month, (fields, text) in enumerate(said, 1):
        caller.remember(
            text, occurred_at=f"2026-0{month}-01", **({"title": fields} if isinstance(fields, str) else fields)
        )
    caller.sleep()


@pytest.mark.parametrize(
    "said",
    [
        [("Family › Ruta › Life", "- Lives in Vilnius"), ("Family › Emil › Life", "- Lives in Graz")],
        [("Ruta", "Lives in Vilnius."), ("Tomas Berg", "Moved to Bergen.")],
        [("Anna Berg", "She works at Telia."), ("Tomas Berg", "He now works at Siemens.")],
        [("Ruta", "Birthday is 3 March."), ("Emil", "Birthday is 9 June.")],
        [("Ruta", "Lives in Vilnius."), ({}, "I moved to Porto last week.")],
        [("Ruta", "Lives in Vilnius."), ("Ruta", "I moved to Porto last week.")],
        [("Ruta", "Works at Telia."), ({}, "Ruta moved to Bergen.")],
        [("Tomas Berg", "Lives in Oslo."), ({}, "Anna Berg moved to Bergen.")],
        [("Aiko Mori", "Lives in Kyoto."), ("Ken Mori", "Brother of Aiko Mori. Moved to Osaka.")],
        [("Aiko", "Lives in Kyoto."), ("Aiko › Brother", "Moved to Osaka.")],
        [("Family", "Jonas works at Siemens."), ("Jonas's wife", "Left Siemens and now works at Bosch.")],
        [("Production", "The database runs on Postgres 15."), ("Staging", "The database now runs on Postgres 17.")],
        [("atlas-api › Staging", "The port is 8080."), ("Orlo › Staging", "The port is 9090.")],
        [("search-api", "The timeout is 30 seconds."), ("mailer", "The timeout is now 60 seconds.")],
        [("Mum", "Lives in Cardiff."), ("Dad", "Moved to Bristol.")],
        [({}, "I live in Graz."), ("nadia okafor", "Moved to Leipzig.")],
        [("atlas-api", "The port is 8080."), ("ledger-api", "The port is 9090.")],
        [("Ruta", "Wohnt seit Jahren in Vilnius."), ("Emil", "Ist letzte Woche nach Graz gezogen.")],
    ],
)
def test_news_of_one_changes_nothing_under_anothers_name(bud, said):
    note(bud, *said)
    assert not Update.objects.exists()


@pytest.mark.parametrize(
    "said",
    [
        [("Tomas Berg", "Lives in Oslo."), ("Tomas Berg", "Moved to Bergen.")],
        [("Family › Tomas › Home", "Lives in Oslo."), ("Tomas › News", "Moved to Bergen.")],
        [("Tomas Berg", "Lives in Oslo."), ({}, "Tomas moved to Bergen.")],
        [("Tomas Berg", "Lives in Oslo."), ({"speaker": "Tomas"}, "I moved to Bergen last week.")],
        [({}, "Tomas Berg lives in Oslo."), ("Tomas Berg", "Moved to Bergen.")],
        [("Mori family › Aiko (sister)", "Lives in Kyoto."), ("Aiko", "Moved to Osaka.")],
        [("Infra › Staging", "It runs on Postgres 15."), ("Staging", "It now runs on Postgres 17.")],
        [("Personal Info", "Lives in Oslo."), ({}, "I moved to Bergen last week.")],
        [({}, "I live in Graz."), ("Big Day", "Moved to Porto.")],
        [("Call with Ruta", "Malik works at Orlo."), ("Call with Emil", "Malik works at Quillon now.")],
        [("Orlo", "The standup is at 9:30."), ("Schedule Change", "The standup is at 10.")],
        [
            ({"title": "Orlo", "role": "user"}, "Live in Oslo btw"),
            ({"title": "Ruta", "role": "user"}, "Moved to Bergen."),
        ],
    ],
)
def test_news_of_the_same_one_still_does(bud, said):
    note(bud, *said)
    assert changes() == {(said[0][1], said[1][1])}


def test_sections_of_one_time_stand_side_by_side(bud):
    for title, port in (("Printer", 631), ("Router", 443)):
        bud.remember(f"The port is {port}.", title=title, occurred_at="2026-03-01")
    bud.sleep()
    assert not Update.objects.exists()


def test_a_move_under_a_name_is_not_the_writers(bud):
    note(bud, ("Home", "Moved to Porto."), ("Tomas Berg", "Moved to Bergen."))
    assert list(Fact.objects.values_list("value", flat=True)) == ["Porto"]


def test_a_leading_name_serves_as_a_heading(bud):
    moved = ("Emil_Berg: Lives in Graz", "Emil_Berg: Moved to Linz in May")
    others = ("Ruta: Lives in Vilnius", "**Ruta:** Works at Telia", "Emil_Berg: Works at Siemens")
    note(bud, *(({}, text) for text in (*others, *moved, "ledger-api: The owner is Ruta", "Noor: Moved to Porto")))
    assert changes() == {moved} and Update.objects.count() == 1


def test_a_thing_with_no_name_gives_no_fact_under_anothers(bud):
    note(bud, ("Notes", "The database runs on Postgres 15."), ("Staging", "The database runs on Postgres 17."))
    note(bud, ("Dunmore Farms", "Deliveries moved to Thursdays."), ("mailer", "Upgraded to Python 3.13."))
    assert [fact.slot.object.name if fact.slot.object else fact.value for fact in Fact.objects.all()] == ["Postgres 15"]
