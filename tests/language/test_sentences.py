from random import Random

import pytest

from language import sentences
from language.negations import has_negation


@pytest.mark.parametrize(
    "marked",
    [
        "It froze. |Did it thaw? |Yes!",
        "moved to graz. |love it here! |u coming?",
        "Dr. Ito met Mrs. Oh on Jan. 5 at No. 7. |They talked, e.g. about J. K. Rowling.",
        "I said no. |2 people left. |It took 40 ms. |We chose plan B. |It worked.",
        "We meet at 5 p.m. on Friday. |Bring cups, plates etc. |Ana cooks.",
        "Steps:\n|1. Dig the bed. |Rake it.\r\n\r\n  |2. Sow\n|- Water",
        "Version 3.11.2 is at example.org/a.html?b=1 now. |It costs 4.50.",
        'She said "Stop." |(He did.) |Well… |fine',
        "明日は会議です。|本当！？|「はい。」|好的",
        "هل أنت بخير؟ |نعم",
        "यह घर है। |वह पेड़ है।",
    ],
)
def test_a_text_is_split_at_the_bars(marked):
    assert sentences.split(marked.replace("|", "")) == [each.strip() for each in marked.split("|")]


def test_spans_are_in_order_and_leave_out_only_white_space():
    random = Random(1)
    for _ in range(500):
        text = "".join(random.choices([*'aB1.!?。」"  \n\r', "Dr.", "ms."], k=random.randrange(20)))
        offsets = [offset for span in sentences.spans(text) for offset in span]
        assert offsets == sorted(offsets)
        assert all(each and each == each.strip() for each in sentences.split(text))
        assert "".join("".join(sentences.split(text)).split()) == "".join(text.split())


@pytest.mark.parametrize("text", ["It is NOT done", "it didn’t fail", "i dont know", "Nothing broke", "zero errors"])
def test_negations_are_found(text):
    assert has_negation(text)


def test_a_word_that_only_holds_a_negation_is_none():
    assert not has_negation("Nora wants a note on the canteen's knot")
