import numpy as np
import pytest

from memories.recall import QueryVector, RecallRequest, recall, signals
from memories.vectors import current_encoder
from tests.callers import ok
from tests.memories.recall.notes import HOUSEHOLD


def test_a_registered_signal_is_scored_and_explained(bud, monkeypatch):
    monkeypatch.setitem(signals.SIGNALS, "from_user", None)

    @signals.signal(5.0, "The user said it", fitted=False)
    def from_user(pool, values):
        return np.array([each.role == "user" for each in pool.candidates], dtype=float)

    bud.remember_all([*HOUSEHOLD, {"content": "It is cold in here", "role": "user"}])

    best = ok(bud.post("/recall", query="boiler serviced", explain=True))["results"][0]

    assert best["content"] == "It is cold in here"
    assert best["explain"]["signals"]["from_user"] == {"value": 1, "weight": 5, "part": 5, "reason": "The user said it"}


def test_a_vector_that_is_passed_in_is_the_one_searched_for(bud):
    bud.remember_all(HOUSEHOLD)
    encoder = current_encoder()
    vector = QueryVector(encoder, encoder.embedder.embed_queries(["What does the cat eat?"])[0])

    answer = recall(bud.actor, RecallRequest("boiler", mode="vectors", vector=vector))

    assert answer.vector is vector
    assert answer.hits[0].memory.content == "The cat refuses any food with fish in it"


def test_an_answer_has_the_scores_of_the_candidates_that_it_leaves_out(bud):
    bud.remember_all(HOUSEHOLD, session="home")

    answer = recall(bud.actor, RecallRequest("boiler", n=1))

    scores = answer.scores
    best = scores.candidates[scores.totals.argmax()]
    assert len(scores.candidates) == len(HOUSEHOLD) and list(scores.values) == list(signals.SIGNALS)
    assert (best.id, scores.totals.max()) == (answer.hits[0].memory.pk, pytest.approx(answer.hits[0].score, abs=1e-6))
    assert best.after in {each.id for each in scores.candidates}
