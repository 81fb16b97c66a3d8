import socket
from contextlib import suppress
from random import Random

import pytest
from django.db import OperationalError
from schemathesis.core.failures import FailureGroup

from memories.serializers import MemorySerializer
from tests.contract.offline import offline
from tests.contract.probe import CONFORMANCE, Probe, undone

pytestmark = pytest.mark.django_db

CASES_FOR_EACH_ROUTE = 4


@pytest.fixture(scope="module")
def populated(django_db_setup, django_db_blocker):
    with django_db_blocker.unblock(), undone():
        yield Probe()


@pytest.fixture
def probe(populated):
    with offline():
        yield populated


def test_every_route_answers_a_sound_request_and_its_repeat_as_the_schema_says(probe):
    refused = {}
    for name, operation in probe.operations.items():
        repeats = "Idempotency-Key" in {header.name for header in operation.headers}
        with undone():
            answers = [probe.send(probe.sound_case(name, **{"Idempotency-Key": "k"})) for _ in range(1 + repeats)]
        if answers[0].status_code >= 300 or answers[-1].status_code != answers[0].status_code:
            refused[name] = [(answer.status_code, answer.content[:200]) for answer in answers]
    assert refused == {}, "A new route needs a sound request in world.py"


def test_generated_requests_crash_nothing_and_are_answered_as_the_schema_says(probe):
    statuses = []
    for name in probe.operations:
        for case in probe.generated_cases(name, CASES_FOR_EACH_ROUTE, Random(name)):
            with undone():
                statuses.append(probe.send(case).status_code)
    assert sum(status < 300 for status in statuses) > len(statuses) / 4
    assert {400, 404} <= set(statuses)


def test_refusals_that_no_input_brings_about_are_as_the_schema_says(probe, bud, settings, monkeypatch):
    def status(caller):
        return probe.send(probe.sound_case("remember"), caller, CONFORMANCE).status_code

    def away(secret):
        raise OperationalError

    assert status(bud.with_key(read_only=True)) == 403
    settings.RATE_LIMIT = 1
    assert 429 in [status(bud) for _ in range(4)]
    bud.key = "unknown"
    assert status(bud) == 401
    monkeypatch.setattr("accounts.keys.admit", away)
    assert status(bud) == 503


def test_an_answer_with_a_field_that_the_schema_lacks_is_noticed(probe, monkeypatch):
    show = MemorySerializer.to_representation
    monkeypatch.setattr(MemorySerializer, "to_representation", lambda *given: show(*given) | {"colour": "red"})
    with pytest.raises(FailureGroup) as caught:
        probe.send(probe.sound_case("get_memory"))
    assert "colour" in str(caught.value.exceptions[0])


def test_a_connection_is_stopped_and_noticed_even_if_its_error_is_swallowed():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with pytest.raises(AssertionError, match="tried to connect"), offline(), suppress(OSError):
            socket.create_connection(listener.getsockname()).close()
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()
