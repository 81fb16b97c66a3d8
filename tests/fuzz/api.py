"""No request crashes the server, and every answer is as the OpenAPI schema says. A case is 20 requests to one route."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from random import Random
from typing import Any
from urllib.parse import quote

from schemathesis.core.failures import FailureGroup

from tests.contract.offline import offline
from tests.contract.probe import Probe
from tests.fuzz.campaign import Case, Finding, Target, check_wording
from tests.fuzz.mutations import VALUES
from tests.fuzz.server import attempt, in_process

REQUESTS = 20
# JSON cannot carry the others.
_SENDABLE = [value for value in VALUES if str(value) not in ("nan", "inf")]


@contextmanager
def target() -> Iterator[Target]:
    with in_process():
        with offline():
            probe = Probe()
        yield Target(partial(_make, probe), case_seconds=60)


def _make(probe: Probe, random: Random) -> Case:
    name = random.choice(list(probe.operations))
    requests = probe.generated_cases(name, REQUESTS // 2, random)
    requests += [_with_an_odd_value(probe, name, random) for _ in range(REQUESTS - len(requests))]
    written = "\n".join(ascii([each.path_parameters, each.query, each.headers, each.body]) for each in requests)
    return Case(f"{name}.txt", written.encode(), partial(_check, probe, name, requests))


def _with_an_odd_value(probe: Probe, name: str, random: Random) -> Any:
    request, operation = probe.sound_case(name), probe.operations[name]
    value = random.choice(_SENDABLE)
    text = str(value).encode(errors="replace").decode()
    places: list[Any] = [(request.query, each.name, text) for each in operation.query]
    places += [
        (request.path_parameters, each.name, quote(f"x{text}".replace("/", ""))) for each in operation.path_parameters
    ]
    for field, shape in probe.body_fields(name).items():
        places.append((request.body, field, text if name == "start_import" else [value] if "items" in shape else value))
    if places:
        holder, key, odd = random.choice(places)
        holder[key] = odd
    return request


def _check(probe: Probe, name: str, requests: list[Any]) -> None:
    for request in requests:
        try:
            with attempt():
                response = probe.send(request)
        except FailureGroup as group:
            raise Finding(f"{name}: {' '.join(str(group.exceptions[0]).split())[:200]}") from None
        if response.status_code >= 400:
            check_wording(response.json()["error"]["message"])
