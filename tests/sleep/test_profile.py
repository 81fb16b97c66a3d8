"""What sleep keeps in a profile, and how that follows changes."""

from datetime import timedelta

import pytest
from django.utils import timezone

from context.models import ProfileEntry
from context.profile import selection
from context.profile.entries import read_profile
from memories.models import Memory, StageProgress, Update
from memories.updates import links
from sleep import cycle, profile, stages, tasks
from tests.callers import ok


@pytest.fixture(autouse=True)
def only_given_links(monkeypatch):
    monkeypatch.setattr(cycle, "STAGES", [stage for stage in stages.STAGES if stage.name != "changes"])


def say(caller, text, **fields):
    return caller.remember(text, **{"role": "user", **fields})


def shown(caller, *scopes, **who):
    entries = read_profile(caller.actor, caller.actor.scopes_to_read(scopes), **who).entries
    return [entry.text for entry in entries]


def link(earlier, later, confidence=0.9):
    one, other = (Memory.objects.get(uid=each["id"]) for each in (earlier, later))
    links.record([links.Found(one, other, confidence, (0, len(one.content)), (0, len(other.content)))])


def test_only_a_users_own_lasting_words_are_kept(bud):
    say(bud, "I'm vegetarian and my son has a nut allergy, so what can I cook tonight?")
    say(bud, "thanks! stop sending me walls of text")
    say(bud, "I'm allergic to shellfish.", role="assistant")
    say(bud, "I live in Paris.", role="tool")
    bud.sleep(dry_run=True)
    assert shown(bud) == []
    assert [bud.sleep()["profile_entries"] for _ in range(2)] == [3, 0]
    assert shown(bud) == ["my son has a nut allergy", "I'm vegetarian", "stop sending me walls of text"]


def test_people_and_scopes_stay_apart(bud):
    say(bud, "I'm vegan.", speaker="Ines")
    say(bud, "I have asthma.", speaker="Omar")
    say(bud, "I'm diabetic.", speaker="Omar", scope="./other")
    bud.sleep()
    assert shown(bud, "agent:bud", speaker="Ines") == ["I'm vegan."]
    assert shown(bud, "agent:bud", speaker="Omar") == ["I have asthma."]


def test_repeats_collapse_to_the_latest_but_other_allergies_do_not(bud):
    say(bud, "I'm allergic to peanuts.")
    latest = say(bud, "Remember that I am allergic to peanuts!")
    others = ["I'm allergic to sesame.", "My son is allergic to peanuts."]
    for text in others:
        say(bud, text)
    bud.sleep()
    assert set(shown(bud)) == {latest["content"], *others}
    bud.delete(f"/memories/{latest['id']}")
    assert set(shown(bud)) == {"I'm allergic to peanuts.", *others}


def test_entry_gives_way_down_a_chain_and_returns_when_the_link_is_undone(bud):
    texts = ["I live in Graz, near the river.", "Keys to the Porto flat are finally here.", "Boxes are off to Linz."]
    graz, porto, linz = (say(bud, text) for text in texts)
    link(graz, porto)
    link(porto, linz)
    bud.sleep()
    assert shown(bud) == texts[2:]
    Update.objects.filter(later__uid=linz["id"]).update(undone=True)
    assert shown(bud) == texts[1:2]
    Update.objects.update(undone=True)
    assert shown(bud) == texts[:1]


def test_change_in_everyday_words_reaches_the_profile_in_one_sleep(bud, monkeypatch):
    monkeypatch.setattr(cycle, "STAGES", stages.STAGES)
    say(bud, "I live in Graz, near the river.", occurred_at="2024-01-01")
    moved = say(bud, "We finally got the keys to the flat in Porto, all moved in.", occurred_at="2025-01-01")
    bud.sleep()
    assert shown(bud) == [moved["content"]]


def test_a_move_leaves_the_allergy_in_the_same_sentence(bud):
    link(say(bud, "I live in Graz and I'm allergic to bees."), say(bud, "We moved to Porto last month."))
    bud.sleep()
    assert shown(bud) == ["I'm allergic to bees.", "We moved to Porto last month."]


def test_unsure_link_and_another_persons_words_displace_no_allergy(bud):
    allergy = say(bud, "I'm allergic to bees.", speaker="Ines")
    link(allergy, say(bud, "That was fine in the end.", speaker="Ines"), confidence=0.3)
    link(allergy, say(bud, "The bees are harmless.", speaker="Omar"))
    bud.sleep()
    assert shown(bud, speaker="Ines") == ["I'm allergic to bees."]


def test_wrong_link_costs_no_allergy(bud):
    link(say(bud, "I'm allergic to peanuts."), say(bud, "I have given up caffeine for good."))
    bud.sleep()
    assert "I'm allergic to peanuts." in shown(bud)


def test_every_entry_of_one_turn_reaches_the_context(bud):
    say(bud, "Hi, I'm Sam. I live in Cork. I'm allergic to shellfish. Always reply in British English.")
    bud.sleep()
    text = ok(bud.post("/context", query="Find me a restaurant"))["text"]
    assert all(words in text.partition("## Memories")[0] for words in ("Cork", "shellfish", "British English"))


def test_profile_waits_while_the_judge_is_away(bud, settings, tmp_path):
    say(bud, "I'm coeliac.")
    name, settings.JUDGE_MODEL = settings.JUDGE_MODEL, str(tmp_path / "absent")
    assert "no such folder. So profiles wait" in " ".join(bud.sleep()["notes"])
    settings.JUDGE_MODEL = name
    bud.sleep()
    assert shown(bud) == ["I'm coeliac."]


def test_profile_is_bounded_with_health_first_and_room_is_filled_again(bud, monkeypatch):
    monkeypatch.setattr(selection, "MOST_ENTRIES", 2)
    monkeypatch.setattr(profile, "MOST_OF_A_KIND", 3)
    allergy = say(bud, "I'm allergic to penicillin.", occurred_at=(timezone.now() - timedelta(days=900)).isoformat())
    for liked in ("jazz", "opera", "hiking", "sushi", "chess"):
        say(bud, f"I'm a huge {liked} fan.")
    bud.sleep()
    assert (len(shown(bud)), shown(bud)[0], ProfileEntry.objects.count()) == (2, allergy["content"], 4)
    bud.delete(f"/memories/{allergy['id']}")
    assert [text.endswith("fan.") for text in shown(bud)] == [True, True]


def test_removed_entry_stays_out_when_it_is_read_or_said_again(bud):
    say(bud, "I'm allergic to peanuts.")
    bud.sleep()
    ProfileEntry.objects.update(removed=True)
    StageProgress.objects.all().delete()
    say(bud, "Remember, I am allergic to peanuts!")
    bud.sleep()
    assert shown(bud) == []


@pytest.mark.parametrize("change", ["patch", "supersede"])
def test_corrected_memory_gives_a_corrected_entry(bud, change):
    path, new = f"/memories/{say(bud, 'I am allergic to peanuts.')['id']}", "I am allergic to walnuts."
    bud.sleep()
    ok(bud.patch(path, content=new) if change == "patch" else bud.post(f"{path}/supersede", content=new))
    assert "I am allergic to peanuts." not in shown(bud)
    bud.sleep()
    assert shown(bud) == [new]


def test_what_slept_before_there_were_profiles_gains_one_unasked(bud, time_machine):
    say(bud, "I'm coeliac.")
    bud.sleep()
    ProfileEntry.objects.all().delete()
    StageProgress.objects.all().delete()
    time_machine.move_to(timezone.now() + timedelta(days=30))
    tasks.sleep_when_idle()
    assert shown(bud) == ["I'm coeliac."]
