"""Which words of a turn are kept for a profile."""

import pytest

from context.profile.classifier import pick


def kept(text):
    return [(each.kind, text[each.start : each.end]) for each in pick(text)]


@pytest.mark.parametrize(
    ("turn", "words"),
    [
        ("find me a thai place, im severely allergic to peanuts", "im severely allergic to peanuts"),
        ("what can i cook tonight im allergic to eggs", "im allergic to eggs"),
        ("Not sure if I told you but I'm allergic to penicillin", "I'm allergic to penicillin"),
        ("Check if it has nuts, I'm allergic", "Check if it has nuts, I'm allergic"),
        ("Any restaurants that are safe for my peanut allergy?", "my peanut allergy"),
        ("My son is 4. He's allergic to sesame.", "My son is 4. He's allergic to sesame."),
        ('My friend wrote "I am allergic to bees and cats". Anyway I\'m vegan.', "I'm vegan."),
    ],
)
def test_health_is_found_inside_a_turn_and_can_be_understood_alone(turn, words):
    assert kept(turn) == [("health", words)]


@pytest.mark.parametrize(
    "turn",
    [
        "Please proofread this:\n\nI am a nurse and I live in Leeds. I'm allergic to cats.",
        "Let's role play. I'm a knight and I live in a castle.",
        "```\n# I'm allergic to nuts\n```",
        "> I live in Oslo.",
        "Weird dream last night. I live in a lighthouse and my husband is a walrus.",
        "What if I'm allergic to the new cat",
        "How do I know whether I'm allergic to nuts?",
        "Suppose I'm a nurse, and I live in Leeds.",
        "my password is [secret: password]",
        "?!",
        "",
    ],
)
def test_what_is_not_said_of_oneself_is_left(turn):
    assert kept(turn) == []
