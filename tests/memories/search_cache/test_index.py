"""The index against plain Python, over any history of additions and removals."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from memories.search_cache.index import COUNT_BITS, Batch, Index, IndexSet

TERMS, DIMENSIONS = "abcd", 16
# A document's counts of terms and its number of vectors, or None for its removal.
DOCUMENTS = st.none() | st.tuples(st.dictionaries(st.sampled_from(TERMS), st.integers(1, 3)), st.integers(0, 3))
HISTORIES = st.lists(st.dictionaries(st.integers(1, 30), DOCUMENTS, max_size=20), max_size=5)


def vectors_of(id, count):
    rows = np.random.default_rng([id, count]).standard_normal((count, DIMENSIONS), np.float32)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def replayed(history):
    index, documents = Index.empty(DIMENSIONS), {}
    for step in history:
        added = {id: each for id, each in sorted(step.items()) if each}
        rows = {id: row for row, id in enumerate(added, len(index.live))}
        ids = np.array(list(added), int)
        postings = {
            term: np.array([rows[id] << COUNT_BITS | t[term] for id, (t, _) in added.items() if term in t], np.uint32)
            for term in TERMS
        }
        batch = Batch(
            {"id": ids, "key": ids, "scope": ids % 2, "length": ids},
            {term: packed.tobytes() for term, packed in postings.items()},
            np.array([rows[id] for id, (_, count) in added.items() for _ in range(count)], np.int32),
            np.vstack([vectors_of(0, 0), *(vectors_of(id, count) for id, (_, count) in added.items())]),
        )
        index = index.without(step).extended(batch)
        documents = {id: each for id, each in (documents | step).items() if each}
    return IndexSet([index]), documents


@given(HISTORIES)
def test_it_holds_the_terms_of_the_latest_version_of_each_document(history):
    found, documents = replayed(history)
    holders = {term: [id for id, (terms, _) in documents.items() if term in terms] for term in TERMS}

    assert sorted(found.ids()) == sorted(documents)
    assert found.frequencies(TERMS) == {term: len(ids) for term, ids in holders.items() if ids}
    assert set(found.holding("ab", 99, "scope")) == set(holders["a"]) & set(holders["b"])
    assert found.counts(range(32), TERMS).tolist() == [
        [documents[id][0].get(term, 0) if id in documents else 0 for term in TERMS] for id in range(32)
    ]
    by_count = sorted(holders["a"], key=lambda id: (documents[id][0]["a"], id), reverse=True)
    assert found.by_words({"a": 1.0}, 3, (1, 0)) == by_count[:3]


@given(HISTORIES, st.integers(1, 9))
def test_it_finds_the_nearest_among_those_that_pass(history, every):
    everything, documents = replayed(history)
    found, [query] = everything.only(lambda index: index["id"] % every == 0), vectors_of(99, 1)
    exact = {id: (vectors_of(id, n) @ query).max() for id, (_, n) in documents.items() if n and id % every == 0}

    products = found.products(range(32), query)
    assert products.keys() == exact.keys()
    assert np.allclose([products[id][0] for id in exact], list(exact.values()), atol=0.02)
    assert np.allclose([exact[id] for id in found.by_meaning(query, 3)], sorted(exact.values())[::-1][:3], atol=0.04)
