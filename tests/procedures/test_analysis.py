import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference import embedding
from procedures.evolution.analysis import analyse
from procedures.evolution.clusters import name_clusters
from procedures.serializers import PatternsSerializer
from procedures.steps import Failure, Step

STEPS = [Step(text, id=text) for text in ("build", "test", "push", "deploy")]


@pytest.fixture(scope="module")
def embedder():
    return embedding.load(embedding.DEFAULT_MODEL, wait_seconds=900)


def failed(*step_ids, error="timed out"):
    return [Failure(step_id, error, "") for step_id in step_ids]


def test_a_step_that_fails_twice_is_a_repeat_offender_and_one_that_fails_once_is_not():
    failures = [Failure("push", "boom", "", is_new=False), *failed("build", "push")]
    patterns = analyse(STEPS, failures, None).as_json()
    assert patterns["repeat_offenders"] == [{"step": 3, "step_id": "push", "text": "push", "count": 2, "new_count": 1}]
    assert patterns["brittle_chains"] == []


def test_neighbours_form_a_chain_across_a_guard_whose_failures_count_against_its_step():
    steps = [*STEPS[:2], Step("check", id="guard", guards="push", guard_kind="auth"), *STEPS[2:]]
    [chain] = analyse(steps, failed("test", "guard"), None).brittle_chains
    assert (chain.steps, chain.step_ids, chain.count) == ([2, 4], ["test", "push"], 2)


def test_failures_on_no_step_or_a_removed_one_count_in_clusters_alone():
    patterns = analyse(STEPS, failed("", "", "gone", "gone"), None)
    assert [(one.name, one.count, one.steps) for one in patterns.error_clusters] == [("timeout", 4, [])]
    assert patterns.repeat_offenders == []


@pytest.mark.parametrize(
    ("error", "name"),
    [
        ("Connection timed out", "timeout"),
        ("context deadline exceeded", "timeout"),
        ("gave up waiting after 30s", "timeout"),
        ("requests.exceptions.ReadTimeout", "timeout"),
        ("HTTP 401", "auth"),
        ("git@example.com: Permission denied (publickey)", "auth"),
        ("EACCES: open '/etc/network/timeout.conf'", "permission"),
        ("dial tcp 10.0.0.4:443: connection refused", "network"),
        ("net::ERR_CONNECTION_REFUSED", "network"),
        ("ConnectionError", "network"),
        ("Login failed: account is locked", "auth"),
        ("OOMKilled", "resources"),
        ("got 404 from the registry", "not found"),
        ("timed out waiting for the state lock", "conflict"),
        ("status: 429", "rate limit"),
        ("KeyError: 'DATABASE_URL'", "configuration"),
        ("Traceback (most recent call last):\n  in timeout\nModuleNotFoundError: No module named 'yaml'", "dependency"),
        ("422 Unprocessable Entity", "validation"),
        ("crashed on line 404", "other"),
        ("500 rows were skipped", "other"),
    ],
)
def test_keywords_and_status_codes_need_no_model(error, name):
    assert name_clusters([error], None)[error].partition(":")[0] == name


def test_errors_without_a_keyword_go_by_meaning(embedder):
    expected = {
        "waited 5 minutes and nothing came back": "timeout",
        "you need admin rights for this": "permission",
        "branch was modified by someone else": "conflict",
    }
    assert name_clusters(list(expected), embedder) == expected
    assert all(name.startswith("other: ") for name in name_clusters(list(expected), None).values())


@pytest.mark.parametrize("with_model", [True, False])
def test_unknown_errors_group_among_themselves(embedder, with_model):
    errors = ["checksum mismatch in part 1", "segmentation fault", "checksum mismatch in part 22"]
    first, second, third = name_clusters(errors, embedder if with_model else None).values()
    assert first == third == "other: checksum mismatch in part 1"
    assert second == "other: segmentation fault"


@given(st.lists(st.builds(Failure, st.sampled_from(["", "gone", "build", "test"]), st.text(), st.just(""))))
def test_every_error_counts_once_and_the_api_shows_it_all(failures):
    patterns = analyse(STEPS, failures, None)
    assert sum(one.count for one in patterns.error_clusters) == sum(bool(one.error.strip()) for one in failures)
    assert PatternsSerializer(patterns.as_json()).data == patterns.as_json()
