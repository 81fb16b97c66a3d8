import pytest

from context.models import ProfileEntry
from context.profile.entries import read_profile
from context.profile.people import users_in
from memories.models import Memory
from tests.callers import ok


def noted(caller, sentence, kind="health", *, before="", after="", **fields):
    """A user's turn with one sentence in the profile, whatever sleep would make of it."""
    given = {name: value for name, value in {"role": "user", **fields}.items() if value is not None}
    turn = caller.remember(before + sentence + after, **given)
    memory = Memory.objects.get(uid=turn["id"])
    entry = ProfileEntry.of_sentence(memory, len(before), len(before + sentence), kind=kind)
    entry.save()
    return {"id": str(entry.uid), "memory": turn}


def texts(caller, *scopes, **who):
    return [entry.text for entry in read_profile(caller.actor, caller.actor.scopes_to_read(scopes), **who).entries]


def test_the_only_user_is_meant_whatever_their_case(bud):
    noted(bud, "I love jazz.", "preference", speaker="Ines")
    noted(bud, "I am coeliac.", speaker="INES")
    bud.remember("Noted.", role="assistant", speaker="Bud")
    assert texts(bud) == texts(bud, speaker="ines") == ["I am coeliac.", "I love jazz."]


@pytest.mark.parametrize("role", [{"role": "user"}, {}])
def test_among_two_users_only_a_name_or_the_latest_turn_tells(bud, role):
    noted(bud, "I am coeliac.", speaker="Ines", session="s", role=role.get("role"))
    bud.remember("Hello", speaker="Omar", session="t", **role)
    assert texts(bud) == texts(bud, session="t") == texts(bud, session="new") == []
    assert texts(bud, session="s") == texts(bud, speaker="Ines", session="t") == ["I am coeliac."]


@pytest.mark.parametrize("who", [{}, {"speaker": "User"}, {"speaker": "Anna"}])
def test_two_customers_are_never_joined(bud, who):
    noted(bud, "I am coeliac.", scope="./a", session="s", **who)
    noted(bud, "I am vegan.", scope="./b", session="t", **who)
    assert texts(bud, "./*") == texts(bud, "./*", speaker=who.get("speaker", "user")) == []
    assert texts(bud, "./a") == texts(bud, "./*", session="s") == ["I am coeliac."]


def test_a_name_holds_across_scopes_but_user_does_not(bud):
    for scope, sentence in (("agent:bud", "I am coeliac."), ("shared", "I am vegan.")):
        noted(bud, sentence, scope=scope, speaker="Ines")
        noted(bud, f"{sentence} Really.", scope=scope)
    assert len(texts(bud, speaker="Ines")) == 2
    assert texts(bud, speaker="user") == []


def test_entry_follows_its_source(bud):
    path = f"/memories/{noted(bud, 'I am coeliac.')['memory']['id']}"
    ok(bud.patch(path, content="Hello. I am coeliac."))
    assert texts(bud) == ["I am coeliac."]
    bud.delete(path)
    assert texts(bud) == []
    ok(bud.post(f"{path}/restore"))
    assert texts(bud) == ["I am coeliac."]
    ok(bud.patch(path, content="Hello."))
    assert not ProfileEntry.objects.exists()


def test_current_facts_that_were_set_are_entries(bud):
    bud.remember("Hello", speaker="Ines", role="user")
    ok(bud.post("/facts", entity="ines", key="city", value="Graz", valid_from="2020-01-01"))
    ok(bud.post("/facts", entity="ines", key="city", value="Porto", valid_from="2024-01-01"))
    ok(bud.post("/facts", entity="Ines", key="allergy", value="peanuts", permanent=True))
    ok(bud.post("/facts", entity="Omar", key="allergy", value="fish"))
    ok(bud.post("/relations", subject="Ines", predicate="married_to", object="Omar"))
    assert texts(bud) == ["allergy: peanuts", "city: Porto", "married to Omar"]


def test_relation_that_only_repeats_a_sentence_is_left_out(bud):
    noted(bud, "Is allergic to peanuts", speaker="Ines")
    for thing in ("peanuts", "latex"):
        ok(bud.post("/relations", subject="Ines", predicate="allergic_to", object=thing))
    assert texts(bud) == ["allergic to latex", "Is allergic to peanuts"]


@pytest.mark.parametrize("role", [{"role": "user"}, {}])
def test_a_few_of_many_customers_tell_that_there_is_no_only_user(bud, role):
    bud.remember_all([{"content": "Hello", "scope": f"./{number}"} for number in range(30)], speaker="Ines", **role)
    users = users_in(bud.actor.scopes_to_read(["*"]))
    assert 1 < len(users) <= 10


@pytest.mark.parametrize(("others", "role"), [("Omar", "user"), ("Assistant", None)])
def test_the_only_user_is_found_among_many_scopes(bud, others, role):
    bud.remember_all([{"content": "Hello", "scope": f"./{number}"} for number in range(30)], speaker=others)
    noted(bud, "I am coeliac.", speaker="Ines", scope="./z", role=role)
    assert texts(bud, "*") == ["I am coeliac."]
