import pytest
from hypothesis import given
from hypothesis import strategies as st

from memories.decisions import Alternative, Decision, write
from memories.lexicon.associations import UNSEEN_MEMORIES, npmi
from memories.lexicon.phrases import LEARNED_WORDS, phrase_of, phrases_in

COUNTS = st.integers(2, 100_000)


def test_npmi_is_one_for_inseparable_words_and_zero_by_chance():
    assert npmi(1, 5, 5, 1_000) == pytest.approx(1)
    assert npmi(0.1, 100, 100, 1_000 - UNSEEN_MEMORIES) == pytest.approx(0)


@given(st.floats(0.3, 1), COUNTS, COUNTS, COUNTS)
def test_npmi_never_passes_one(share, cue_count, partner_count, size):
    assert npmi(share, cue_count, partner_count, size) <= 1 + 1e-9


def test_phrases_keep_their_spelling_and_end_at_punctuation_and_stop_words():
    found = set(phrases_in("Ana's (Café Noir), and C++ builds").values())
    assert found == {"Ana", "Café", "Noir", "Café Noir", "C++", "builds", "C++ builds"}


@given(st.text())
def test_phrases_hold_only_terms_of_the_text(text):
    for phrase, typed in phrases_in(text).items():
        assert typed
        assert len(phrase) <= LEARNED_WORDS
        assert set(phrase) <= set(phrase_of(text))


def test_labels_that_the_server_writes_are_no_phrases():
    decision = write(Decision("tea", "cold", "warmth", "cost", [Alternative("coffee", "bitter")]))
    assert set(phrases_in(decision).values()) == {"tea", "cold", "warmth", "cost", "coffee", "bitter"}
    for text in ("Summary of 12 memories:\n- tea", "Digest of 2026-03-01\n40× tea"):
        assert set(phrases_in(text).values()) == {"tea"}
    assert "Decision" in phrases_in("Decision trees overfit").values()
