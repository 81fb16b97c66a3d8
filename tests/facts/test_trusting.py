"""What sleep asserts with no LLM is right, and what a later memory changes is never plainly current."""

import pytest

from accounts.models import Scope
from facts.models import Assertion
from sleep import due
from tests.callers import ok
from tests.facts.helpers import draw, tell


def hear(caller, *texts, **fields):
    said = [caller.remember(text, speaker="Noor", role="user", **fields) for text in texts]
    caller.sleep()
    return said


def known(caller):
    facts = {(each["entity"], each["key"], each["value"]) for each in ok(caller.get("/facts"))["results"]}
    relations = ok(caller.get("/relations"))["results"]
    return facts | {(each["subject"], each["predicate"], each["object"]) for each in relations}


@pytest.mark.parametrize(
    "text",
    [
        "Please fix my student's essay.\n\nMy name is Pablo. I live in Seville.",
        "What do you think of my friend's cover letter?\n\nI work at Fjordline. I live in Bergen.",
        "Let's play a game where I am a pirate. I live in Tortuga.",
        "I had the strangest dream. I live in Atlantis and I work at NASA.",
        "got this from a recruiter: Hi Marit, I work at Talentix and I live in Dublin.",
        "Luis sent me this\nI love anchovies and I drive a Seat Ibiza",
        "Two truths and a lie! I own a Ferrari. I was born in Peru.",
        "Let's play D&D, you're the DM. I live in Neverwinter.",
        "Ruta: I live in Kaunas.\nEmil: I work at Fjordline.",
        "user: hello\nassistant: Hello.\nI live in Paris.",
        "I live in Ghent. Sorry, I meant Bruges.",
        "I live in Ghent, no wait, Bruges.",
        "Lena joined Tom for lunch.",
        "I live in Excel these days.",
        "We bumped the kitchen to 15k.",
        "~~The wiki runs on web-02.~~",
        "- [ ] Migrated the shop to Postgres",
        "Pasta and pesto sound like great options!",
    ],
)
def test_what_is_not_so_gives_nothing(bud, text):
    hear(bud, text)
    assert known(bud) == set()


@pytest.mark.parametrize(
    ("text", "fact"),
    [
        ("[Wed 2026-06-10 12:00 CET] I live in Ghent.", ("Noor", "location", "Ghent")),
        ("Ana lives in Rome and plans to stay.", ("Ana", "location", "Rome")),
        ("User mentioned that she is vegetarian", ("User", "diet", "vegetarian")),
        ("Update: I live in Ghent.", ("Noor", "location", "Ghent")),
        ("Noor: I live in Ghent.\nEmil: I live in Oslo.", ("Noor", "location", "Ghent")),
        ("Lena joined Fjordline in March.", ("Lena", "employer", "Fjordline")),
    ],
)
def test_what_is_so_gives_the_fact(bud, text, fact):
    hear(bud, text)
    assert known(bud) == {fact}


def test_an_accounts_number_is_no_phone(bud):
    hear(bud, "Account number is ACC-55102", "My number is +44 20 7946 0958.")
    assert known(bud) - {("Account", "number", "ACC-55102")} == {("Noor", "phone", "+44 20 7946 0958")}


def test_role_play_goes_on_in_its_session(bud):
    [home] = hear(bud, "I live in Ghent.")
    hear(bud, "Let's play a game: I'm a pirate!", "I live in Tortuga.", session="game")
    assert known(bud) == {("Noor", "location", "Ghent")}
    assert ok(bud.get(f"/memories/{home['id']}"))["updated_by"] is None
    assert [each["text"] for each in ok(bud.get("/profile"))["entries"]] == [home["content"]]
    assert [each["value"] for each in ok(bud.get("/facts/review"))["results"]] == ["Tortuga"]


@pytest.mark.parametrize("order", [1, -1])
def test_a_dislike_ends_the_liking_whichever_is_read_first(bud, order):
    for text, day in [("I love liquorice.", "2024-01-01"), ("I hate liquorice.", "2025-01-01")][::order]:
        hear(bud, text, occurred_at=day)
    assert known(bud) == {("Noor", "dislikes", "liquorice")}


def test_namesakes_are_two_people(bud):
    hear(bud, "My sister Anna lives in Turku.", "My dentist Anna lives in Riga.", "Anna works at Fjordline.")
    assert known(bud) == {
        ("Noor", "has_sister", "Anna"),
        ("Anna", "location", "Turku"),
        ("Noor", "dentist", "Anna (dentist)"),
        ("Anna (dentist)", "location", "Riga"),
    }


def test_fact_is_questioned_while_a_later_memory_changes_its_source(bud):
    old, new = hear(bud, "I live in Graz.", "We finally got the keys to the flat in Porto, all moved in.")
    [fact] = ok(bud.get("/facts", q="Where do I live?"))["results"]
    assert (fact["value"], fact["questioned_by"]) == ("Graz", new["id"])
    ok(bud.post(f"/memories/{old['id']}/undo-update"))
    assert ok(bud.get(f"/facts/{fact['id']}"))["questioned_by"] is None


def test_what_older_rules_drew_is_drawn_afresh_and_decisions_stay(bud):
    texts = ["I live in Excel these days.", "Ines lives in Ghent.", "I live in hope."]
    wrong, right, accepted = hear(bud, *texts)
    draw(wrong, "Excel", "desk")
    draw(accepted, "hope", "motto")
    tell(bud, "Ines", "car", "Volvo")
    Assertion.objects.filter(value="hope").update(status="accepted", decided_at=Scope.objects.last().created_at)
    Assertion.objects.update(rules=0)
    assert due.idle(Scope.objects.last().created_at).exists()
    bud.sleep()
    assert {value for *_, value in known(bud)} == {"Ghent", "hope", "Volvo"}
    assert not Assertion.objects.by_old_rules().exists()
    assert Assertion.objects.filter(source__uid=right["id"]).count() == 1


def test_facts_wait_while_the_judge_is_away(bud, settings, tmp_path):
    name, settings.JUDGE_MODEL = settings.JUDGE_MODEL, str(tmp_path / "absent")
    bud.remember("I live in Graz.", speaker="Noor")
    for _ in range(4):
        assert "So facts wait" in bud.sleep()["notes"][0]
    settings.JUDGE_MODEL = name
    assert bud.sleep()["facts"] == 1


def test_a_managers_manager_is_on_a_path_after_one_sleep(bud):
    hear(bud, "Tom Becker is my manager.", "Tom reports to Helen Okafor.")
    path = ok(bud.get("/graph/path", start="Noor", end="Helen Okafor"))
    assert [node["name"] for node in path["nodes"]] == ["Noor", "Tom Becker", "Helen Okafor"]
